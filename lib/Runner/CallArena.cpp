//===- CallArena.cpp - The memory of one guarded call ---------------------===//

#include "lanewise/Runner/CallArena.h"

#include "lanewise/Target/Target.h"

#include "llvm/Support/Process.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

using namespace llvm;

namespace lanewise {

/// The byte that fills all memory without data. It reads as NaN in f16 and as a
/// huge f32, so that a stray read spoils the result.
static constexpr char poison = '\xfd';

Error CallArena::resolveSizes(const ModelInterface &interface,
                              ArrayRef<TensorValue> inputs) {
  std::vector<lanewise_input_dimension> sources = interface.getSizeSources();
  for (auto [input, axis] : sources)
    sizes.push_back(inputs[input].type.getDimSize(axis));
  for (auto [port, shape, value] : zip_equal(
           interface.signature.inputs, interface.entry.inputShapes, inputs)) {
    auto expected = evaluateShape(shape, sizes);
    if (value.type.getShape() != ArrayRef(expected))
      return createStringError("input '" + port.name + "' has shape " +
                               formatShape(value.type.getShape()) +
                               ", but its dimensions must agree with the "
                               "others': expected " +
                               formatShape(expected));
  }
  for (const SizeCondition &condition : interface.entry.conditions)
    if (!condition.holds(sizes))
      return createStringError("the inputs' sizes break the condition " +
                               condition.format(interface.getSizeNames()));
  return Error::success();
}

void CallArena::addBuffer(const Twine &label, uint64_t size, uint64_t alignment,
                          GuardSide guard, bool writable) {
  uint64_t page = sys::Process::getPageSizeEstimate();
  uint64_t slack = guard == GuardSide::Misaligned ? alignment : 0;
  uint64_t pagesOffset = std::max(bytes, page),
           pagesBytes = alignTo(slack + size, page);
  if (guard == GuardSide::End)
    slack = alignDown(pagesBytes - size, alignment);
  buffers.push_back({label.str(), pagesOffset + slack, size, pagesOffset,
                     pagesBytes, PROT_READ | (writable ? PROT_WRITE : 0)});
  bytes = SaturatingAdd(pagesOffset, pagesBytes, page);
}

void CallArena::addTensor(const Twine &label, mlir::RankedTensorType type,
                          int64_t elementBytes, int64_t paddedAxes,
                          GuardSide guard) {
  SmallVector<int64_t> strides(type.getRank());
  int64_t span = 1;
  for (int64_t axis : reverse(seq(type.getRank()))) {
    // The gaps differ, so that code which takes the wrong stride is caught.
    int64_t gap = axis < paddedAxes ? 1 + (axis + std::ssize(types)) % 5 : 0;
    strides[axis] = span + gap;
    span += strides[axis] * std::max<int64_t>(type.getDimSize(axis) - 1, 0);
  }
  addBuffer(label, type.getNumElements() ? span * elementBytes : 0,
            elementBytes, guard, /*writable=*/types.size() >= inputCount);
  buffers.back().strides = strides;
  types.push_back(type);
}

/// Chooses an input for each output that may overwrite one, using no input
/// twice. Keys and values are port numbers: the inputs first, then the outputs.
static DenseMap<size_t, size_t> chooseAliases(const EntryInfo &entry) {
  DenseMap<size_t, size_t> chosen;
  for (auto [output, inputs] : enumerate(entry.aliases))
    for (int64_t input : inputs)
      if (!is_contained(make_second_range(chosen), size_t(input)))
        chosen.try_emplace(entry.inputShapes.size() + output, input);
  return chosen;
}

Error CallArena::layOut(const CompiledModel &model,
                        ArrayRef<TensorValue> inputs, GuardSide guard,
                        bool views) {
  const auto &[name, signature, entry] = model.interface;
  inputCount = inputs.size();
  DenseMap<size_t, size_t> aliases;
  SmallVector<int64_t> paddedAxes(inputCount + signature.outputs.size());
  if (views) {
    aliases = chooseAliases(entry);
    copy(entry.stridedAxes, paddedAxes.begin());
    for (auto [output, input] : aliases)
      paddedAxes[input] = std::min(paddedAxes[input], paddedAxes[output]);
  }
  for (auto [port, value] : zip_equal(signature.inputs, inputs))
    addTensor("input '" + port.name + "'", value.type, port.getStorage().bytes,
              paddedAxes[types.size()], guard);
  for (auto [port, extents] :
       zip_equal(signature.outputs, entry.outputShapes)) {
    auto shape = evaluateShape(extents, sizes);
    if (!getTensorBytes(shape, port.getStorage().bytes))
      return createStringError("output '" + port.name + "' is too large");
    if (auto alias = aliases.find(types.size()); alias != aliases.end()) {
      buffers[alias->second].protection |= PROT_WRITE;
      buffers.push_back(Buffer(buffers[alias->second]));
      types.push_back(port.type.clone(shape));
      continue;
    }
    addTensor("output '" + port.name + "'", port.type.clone(shape),
              port.getStorage().bytes, paddedAxes[types.size()], guard);
  }

  if (entry.hasState())
    addBuffer("the state", entry.stateBytes, LANEWISE_STATE_ALIGNMENT, guard,
              /*writable=*/true);
  int64_t workspace = model.interface.getWorkspaceBytes(sizes);
  if (workspace > maxTensorBytes)
    return createStringError("the workspace is too large");
  addBuffer("the workspace", workspace, LANEWISE_WORKSPACE_ALIGNMENT, guard,
            /*writable=*/true);
  uint64_t argumentBytes = 8 * (buffers.size() + sizes.size());
  addBuffer("the stack", alignTo(model.object.stackBytes, 16) + argumentBytes,
            16, GuardSide::Start, /*writable=*/true);
  return Error::success();
}

Error CallArena::map() {
  // Pages are allocated only when touched, so mmap would accept a size that the
  // machine cannot hold.
  uint64_t machineBytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (bytes > machineBytes)
    return createStringError("the tensors need " + Twine(bytes) +
                             " bytes, more memory than this machine has");
  file = memfd_create("lanewise-tensors", 0);
  void *mapping =
      file < 0 || ftruncate(file, bytes)
          ? MAP_FAILED
          : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (mapping == MAP_FAILED)
    return createStringError(
        "cannot map " + Twine(bytes) +
        " bytes for the tensors: " + errnoAsErrorCode().message());
  base = static_cast<char *>(mapping);
  return Error::success();
}

/// Calls `visit` with the offset and the bytes of each dense part of a tensor,
/// in order.
static void forEachRow(const CallArena::Buffer &buffer, ArrayRef<int64_t> shape,
                       function_ref<void(uint64_t, uint64_t)> visit) {
  if (!buffer.bytes)
    return;
  int64_t span = 1, length = 1;
  for (auto [size, stride] : zip_equal(shape, buffer.strides))
    span += (size - 1) * stride;
  uint64_t elementBytes = buffer.bytes / span;
  for (; !shape.empty() && buffer.strides[shape.size() - 1] == length;
       shape = shape.drop_back())
    length *= shape.back();
  for (int64_t row : seq(product_of(shape))) {
    int64_t start = 0;
    for (size_t axis : reverse(seq(shape.size()))) {
      start += row % shape[axis] * buffer.strides[axis];
      row /= shape[axis];
    }
    visit(buffer.offset + start * elementBytes, length * elementBytes);
  }
}

Expected<std::unique_ptr<CallArena>>
CallArena::create(const CompiledModel &model, ArrayRef<TensorValue> inputs,
                  GuardSide guard, ArrayRef<char> state, bool views) {
  std::unique_ptr<CallArena> arena(new CallArena);
  if (Error error = arena->resolveSizes(model.interface, inputs))
    return error;
  if (Error error = arena->layOut(model, inputs, guard, views))
    return error;
  if (Error error = arena->map())
    return error;
  for (const Buffer &buffer : arena->buffers)
    std::fill_n(arena->base + buffer.pagesOffset, buffer.pagesBytes, poison);
  for (auto [value, buffer] : zip_first(inputs, arena->buffers)) {
    const char *next = value.bytes.data();
    forEachRow(buffer, value.type.getShape(),
               [&](uint64_t offset, uint64_t length) {
                 std::copy_n(next, length, arena->base + offset);
                 next += length;
               });
  }
  if (const Buffer *buffer = arena->getState()) {
    char *start = arena->base + buffer->offset;
    copy(state, start);
    if (state.empty())
      for (const auto &[offset, length, pattern] :
           model.interface.getStateRuns())
        for (int64_t filled = 0; filled < length; filled += std::ssize(pattern))
          copy(pattern, start + offset + filled);
  }
  return arena;
}

CallArena::~CallArena() {
  if (base)
    munmap(base, bytes);
  if (file >= 0)
    close(file);
}

Expected<std::vector<TensorValue>> CallArena::readOutputs() const {
  auto isUntouched = [&](uint64_t begin, uint64_t end) {
    return StringRef(base + begin, end - begin).find_first_not_of(poison) ==
           StringRef::npos;
  };
  for (const Buffer &buffer : buffers)
    if (!isUntouched(buffer.pagesOffset, buffer.offset) ||
        !isUntouched(buffer.offset + buffer.bytes,
                     buffer.pagesOffset + buffer.pagesBytes))
      return createStringError("the compiled model wrote outside " +
                               buffer.label);
  std::vector<TensorValue> outputs;
  for (auto [type, buffer] :
       drop_begin(zip_first(types, buffers), inputCount)) {
    std::vector<char> &dense = outputs.emplace_back(type).bytes;
    uint64_t end = buffer.offset;
    bool keepsGaps = true;
    forEachRow(buffer, type.getShape(), [&](uint64_t offset, uint64_t length) {
      keepsGaps &= isUntouched(end, offset);
      end = offset + length;
      dense.insert(dense.end(), base + offset, base + end);
    });
    if (!keepsGaps)
      return createStringError("the compiled model wrote between the rows of " +
                               buffer.label);
  }
  return outputs;
}

static Expected<std::vector<TensorValue>> runOnce(const CompiledModel &model,
                                                  const Target &target,
                                                  ArrayRef<TensorValue> inputs,
                                                  const RunOptions &options,
                                                  GuardSide guard) {
  auto arena = CallArena::create(model, inputs, guard,
                                 options.state ? ArrayRef(*options.state)
                                               : ArrayRef<char>(),
                                 options.views);
  if (!arena)
    return arena.takeError();
  // LLVM's PreventCoreFiles allows one byte, which QEMU would write to a file.
  rlimit noCoreFile = {0, 0};
  setrlimit(RLIMIT_CORE, &noCoreFile);
  if (Error error = target.isHost()
                        ? callOnHost(model, **arena)
                        : callOnAArch64(model, target, **arena, options))
    return error;
  if (const CallArena::Buffer *state = (*arena)->getState();
      state && options.state) {
    const char *start = (*arena)->getBase() + state->offset;
    options.state->assign(start, start + state->bytes);
  }
  return (*arena)->readOutputs();
}

Expected<std::vector<TensorValue>> runCompiled(const CompiledModel &model,
                                               const Target &target,
                                               ArrayRef<TensorValue> inputs,
                                               const RunOptions &options) {
  if (ArrayRef<std::string> functions = model.interface.entry.customFunctions;
      !functions.empty())
    return createStringError("only a program that defines '" +
                             functions.front() +
                             "' can run the model's custom ops");
  if (options.guard != GuardSide::Both)
    return runOnce(model, target, inputs, options, options.guard);
  // Both calls start from the same state.
  RunOptions trial = options;
  std::vector<char> state =
      options.state ? *options.state : std::vector<char>();
  trial.state = &state;
  auto first = runOnce(model, target, inputs, trial, GuardSide::End);
  if (!first)
    return first;
  auto second = runOnce(model, target, inputs, options, GuardSide::Start);
  if (!second)
    return second;
  for (auto [port, a, b] :
       zip_equal(model.interface.signature.outputs, *first, *second))
    if (a.bytes != b.bytes)
      return createStringError("output '" + port.name +
                               "' depends on where the buffers lie");
  return first;
}

} // namespace lanewise
