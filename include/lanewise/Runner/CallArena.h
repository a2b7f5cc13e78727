//===- CallArena.h - The memory of one guarded call -------------*- C++ -*-===//

#ifndef LANEWISE_RUNNER_CALLARENA_H
#define LANEWISE_RUNNER_CALLARENA_H

#include "lanewise/Runner/Runner.h"

namespace lanewise {

/// Every buffer of a call, in one file that a child process inherits and maps.
/// Each buffer has pages of its own, with an unused page on either side.
class CallArena {
public:
  /// Offsets are from the start of the file.
  struct Buffer {
    std::string label;
    uint64_t offset;
    uint64_t bytes;
    uint64_t pagesOffset;
    uint64_t pagesBytes;
    /// `PROT_READ`, and perhaps `PROT_WRITE`.
    int protection;
    /// In elements. Only a tensor has them.
    llvm::SmallVector<int64_t> strides = {};
  };

  /// Copies the inputs and the state in, and poisons all else. An empty `state`
  /// stands for a fresh one. `views` is that of `RunOptions`.
  static llvm::Expected<std::unique_ptr<CallArena>>
  create(const CompiledModel &model, llvm::ArrayRef<TensorValue> inputs,
         GuardSide guard, llvm::ArrayRef<char> state = {}, bool views = false);
  CallArena(const CallArena &) = delete;
  ~CallArena();

  int getFile() const { return file; }
  uint64_t getBytes() const { return bytes; }
  /// Where this process has the file mapped, all of it writable.
  char *getBase() const { return base; }

  /// The inputs, the outputs, any state, the workspace and the stack.
  llvm::ArrayRef<Buffer> getBuffers() const { return buffers; }
  llvm::ArrayRef<Buffer> getTensors() const {
    return getBuffers().take_front(types.size());
  }
  /// Null if the model has none.
  const Buffer *getState() const {
    return buffers.size() > types.size() + 2 ? &buffers[types.size()] : nullptr;
  }
  const Buffer &getWorkspace() const { return buffers.end()[-2]; }
  /// The stated bound, and above it a word for each of the entry's arguments.
  const Buffer &getStack() const { return buffers.back(); }

  llvm::ArrayRef<mlir::RankedTensorType> getTensorTypes() const {
    return types;
  }
  /// The entry's trailing arguments.
  llvm::ArrayRef<int64_t> getSizes() const { return sizes; }

  /// Fails if the call wrote beside a buffer, where no page could guard it.
  llvm::Expected<std::vector<TensorValue>> readOutputs() const;

private:
  CallArena() = default;
  llvm::Error resolveSizes(const ModelInterface &interface,
                           llvm::ArrayRef<TensorValue> inputs);
  llvm::Error layOut(const CompiledModel &model,
                     llvm::ArrayRef<TensorValue> inputs, GuardSide guard,
                     bool views);
  void addTensor(const llvm::Twine &label, mlir::RankedTensorType type,
                 int64_t elementBytes, int64_t paddedAxes, GuardSide guard);
  void addBuffer(const llvm::Twine &label, uint64_t size, uint64_t alignment,
                 GuardSide guard, bool writable);
  llvm::Error map();

  size_t inputCount = 0;
  std::vector<int64_t> sizes;
  std::vector<mlir::RankedTensorType> types;
  std::vector<Buffer> buffers;
  uint64_t bytes = 0;
  int file = -1;
  char *base = nullptr;
};

/// Each calls the model on `arena` in a child process.
llvm::Error callOnHost(const CompiledModel &model, const CallArena &arena);
llvm::Error callOnAArch64(const CompiledModel &model, const Target &target,
                          const CallArena &arena, const RunOptions &options);

} // namespace lanewise

#endif // LANEWISE_RUNNER_CALLARENA_H
