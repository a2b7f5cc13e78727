//===- Partition.h - Ops that leave a function together ---------*- C++ -*-===//

#ifndef LANEWISE_LIB_OFFLOAD_PARTITION_H
#define LANEWISE_LIB_OFFLOAD_PARTITION_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/SetVector.h"

namespace lanewise {

/// Whether `op` makes a constant, a size or a blank tensor. A partition copies
/// such ops from wherever they are.
bool isCheapToCopy(mlir::Operation *op);

/// Ops of one block, with nothing between them but ops that are cheap to copy.
class Partition {
public:
  explicit Partition(llvm::ArrayRef<mlir::Operation *> members);

  /// Whether each input is a number or a ranked tensor of numbers.
  bool hasPlainInputs() const;

  /// Adds a function `@main` that computes the outputs from the inputs.
  void outlineInto(mlir::ModuleOp module) const;

  /// Replaces the members by a call of `compiled`, which is that module in the
  /// LLVM dialect. Its symbols move into `symbols`, and begin with `name`.
  void replaceByCall(mlir::ModuleOp compiled, llvm::StringRef name,
                     mlir::SymbolTable &symbols);

private:
  void add(mlir::Operation *op);
  bool isUsedElsewhere(mlir::Value value) const;

  llvm::SetVector<mlir::Operation *> members;
  /// The members and what they copy, definitions first.
  llvm::SetVector<mlir::Operation *> ops;
  /// Those of `ops` that the call makes needless.
  llvm::DenseSet<mlir::Operation *> replaced;
  llvm::SetVector<mlir::Value> inputs;
  llvm::SmallVector<mlir::Value> outputs;
};

} // namespace lanewise

#endif // LANEWISE_LIB_OFFLOAD_PARTITION_H
