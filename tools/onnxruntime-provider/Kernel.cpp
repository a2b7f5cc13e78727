//===- Kernel.cpp - Runs a compiled part for ONNX Runtime -----------------===//

#include "Kernel.h"

#include "Status.h"
#include "Subgraph.h"

#include <algorithm>

namespace lanewise::ort {

static void check(lanewise_status status) {
  if (status)
    throw std::runtime_error(lanewise_status_message(status));
}

static std::optional<size_t>
findPlace(const std::vector<Ort::ConstValueInfo> &values,
          const std::string &name) {
  for (size_t place = 0; place < values.size(); ++place)
    if (values[place] && values[place].GetName() == name)
      return place;
  return std::nullopt;
}

static Shape getShape(const lanewise_tensor &tensor) {
  return {tensor.shape, tensor.shape + tensor.rank};
}

Kernel::Kernel(Part compiled, Ort::ConstNode fused)
    : OrtNodeComputeInfo{ORT_API_VERSION}, part(std::move(compiled)) {
  for (const std::string &name : part.inputs) {
    std::optional<size_t> place = findPlace(fused.GetInputs(), name);
    if (!place)
      throw std::runtime_error("a part is not given its input '" + name + "'");
    inputPlaces.push_back(*place);
  }
  for (const std::string &name : part.outputs)
    outputPlaces.push_back(findPlace(fused.GetOutputs(), name));

  CreateState = [](OrtNodeComputeInfo *, OrtNodeComputeContext *,
                   void **state) -> OrtStatus * {
    *state = nullptr;
    return nullptr;
  };
  ReleaseState = [](OrtNodeComputeInfo *, void *) {};
  Compute = [](OrtNodeComputeInfo *self, void *, OrtKernelContext *call) {
    return getStatusOf(
        [&] { static_cast<Kernel *>(self)->run(Ort::KernelContext(call)); });
  };
}

Kernel::Tensors Kernel::getInputs(Ort::KernelContext call) const {
  Tensors inputs(inputPlaces.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    Ort::ConstValue value = call.GetInput(inputPlaces[i]);
    std::vector<int64_t> shape = value.GetTensorTypeAndShapeInfo().GetShape();
    lanewise_tensor own;
    check(lanewise_model_describe_input(part.code.model, i, &own));
    check(lanewise_tensor_describe(&inputs[i], lanewise_type(own.type),
                                   shape.size(), shape.data()));
    inputs[i].quantization = own.quantization;
    check(lanewise_tensor_wrap(&inputs[i],
                               const_cast<void *>(value.GetTensorRawData()),
                               value.GetTensorSizeInBytes()));
  }
  return inputs;
}

static bool takesShapes(const Code &code,
                        const std::vector<lanewise_tensor> &inputs) {
  // The inputs are checked before the outputs, which can therefore be blank.
  std::vector<lanewise_tensor> outputs(lanewise_model_output_count(code.model));
  lanewise_context context = lanewise_make_context(nullptr, 0);
  context.any_float_mode = 1;
  return lanewise_validate(code.model, inputs.data(), inputs.size(),
                           outputs.data(), outputs.size(),
                           &context) != LANEWISE_WRONG_SHAPE;
}

/// The usual cause is a size of 0 or 1. So the other sizes that vary stay open
/// if they can, and one variant serves many calls.
Code Kernel::compileVariant(const Tensors &inputs) const {
  std::vector<Shape> exact, open;
  for (size_t i = 0; i < inputs.size(); ++i) {
    lanewise_tensor own;
    check(lanewise_model_describe_input(part.code.model, i, &own));
    exact.push_back(getShape(inputs[i]));
    Shape &shape = open.emplace_back(exact.back());
    for (int32_t axis = 0; axis < inputs[i].rank; ++axis)
      if (shape[axis] > 1 &&
          (own.rank != inputs[i].rank || own.shape[axis] != shape[axis]))
        shape[axis] = -1;
  }
  if (open != exact) {
    try {
      if (Code code = compileForShapes(part.source, open, part.options);
          takesShapes(code, inputs))
        return code;
    } catch (const std::runtime_error &) { // NOLINT(bugprone-empty-catch)
      // The exact shapes may still compile.
    }
  }
  return compileForShapes(part.source, exact, part.options);
}

Code Kernel::chooseCode(const Tensors &inputs) {
  if (part.source.empty() || takesShapes(part.code, inputs))
    return part.code;
  // Each variant holds the weights again.
  constexpr size_t mostVariants = 16;
  std::lock_guard lock(variantMutex);
  auto found = std::ranges::find_if(
      variants, [&](const Code &code) { return takesShapes(code, inputs); });
  if (found != variants.end())
    std::rotate(variants.begin(), found, found + 1);
  else
    variants.push_front(compileVariant(inputs));
  if (variants.size() > mostVariants)
    variants.pop_back();
  return variants.front();
}

/// Shares a kernel among the session's threads.
static void runInParallel(void *call, lanewise_task *task, void *arguments,
                          size_t count) {
  constexpr size_t mostPieces = 32;
  size_t pieces = std::min(count, mostPieces);
  auto runPiece = [&](size_t piece) {
    task(arguments, count * piece / pieces, count * (piece + 1) / pieces);
  };
  Ort::Status status(Ort::GetApi().KernelContext_ParallelFor(
      static_cast<OrtKernelContext *>(call),
      [](void *run, size_t piece) {
        (*static_cast<decltype(runPiece) *>(run))(piece);
      },
      pieces, /*num_batch=*/0, &runPiece));
  // An exception could not pass through the generated code that called this.
  if (!status.IsOK())
    task(arguments, 0, count);
}

void Kernel::invoke(const Code &code, const Tensors &inputs,
                    const Tensors &outputs, Ort::KernelContext call) {
  size_t bytes = 0;
  check(lanewise_call_workspace_bytes(code.model, inputs.data(), outputs.data(),
                                      &bytes));
  std::vector<char> memory;
  if (std::lock_guard lock(workspaceMutex); !idleWorkspaces.empty()) {
    memory = std::move(idleWorkspaces.back());
    idleWorkspaces.pop_back();
  }
  size_t room = std::max(memory.size(), bytes + LANEWISE_WORKSPACE_ALIGNMENT);
  memory.resize(room);
  void *start = memory.data();
  lanewise_context context = lanewise_make_context(
      std::align(LANEWISE_WORKSPACE_ALIGNMENT, bytes, start, room), bytes);
  lanewise_parallel parallel = {runInParallel, call.GetOrtKernelContext()};
  context.parallel = &parallel;
  // A session may ask for subnormals to be flushed.
  context.any_float_mode = 1;
  if (lanewise_invoke(code.model, inputs.data(), inputs.size(), outputs.data(),
                      outputs.size(), &context))
    throw std::runtime_error(context.message);
  std::lock_guard lock(workspaceMutex);
  idleWorkspaces.push_back(std::move(memory));
}

/// The output that counts the entries along an axis, or -1.
static int32_t findCount(const Code &code, size_t output, int32_t axis) {
  return lanewise_artifact_find_count(code.artifact.get(), output, axis);
}

static bool hasCount(const Code &code, size_t output, int32_t rank) {
  for (int32_t axis = 0; axis < rank; ++axis)
    if (findCount(code, output, axis) >= 0)
      return true;
  return false;
}

void Kernel::run(Ort::KernelContext call) {
  Tensors inputs = getInputs(call);
  Code code = chooseCode(inputs);
  Tensors outputs(lanewise_model_output_count(code.model));
  // Memory for outputs that nothing reads, or whose size the data decide.
  std::map<size_t, std::vector<char>> spares;
  for (size_t i = 0; i < outputs.size(); ++i) {
    lanewise_tensor &output = outputs[i];
    check(
        lanewise_model_describe_output(code.model, i, inputs.data(), &output));
    if (i < outputPlaces.size() && outputPlaces[i] &&
        !hasCount(code, i, output.rank)) {
      Ort::UnownedValue value =
          call.GetOutput(*outputPlaces[i], getShape(output));
      check(lanewise_tensor_wrap(&output, value.GetTensorMutableRawData(),
                                 value.GetTensorSizeInBytes()));
      continue;
    }
    size_t bytes = 0;
    check(lanewise_tensor_bytes(&output, &bytes));
    spares[i].resize(bytes);
    check(lanewise_tensor_wrap(&output, spares[i].data(), bytes));
  }
  invoke(code, inputs, outputs, call);
  for (size_t i = 0; i < outputPlaces.size(); ++i) {
    if (!outputPlaces[i] || !spares.contains(i))
      continue;
    lanewise_tensor used = outputs[i];
    for (int32_t axis = 0; axis < used.rank; ++axis)
      if (int32_t count = findCount(code, i, axis); count >= 0)
        used.shape[axis] = *static_cast<int64_t *>(outputs[count].data);
    Ort::UnownedValue value = call.GetOutput(*outputPlaces[i], getShape(used));
    check(lanewise_tensor_copy_out(&used, value.GetTensorMutableRawData(),
                                   value.GetTensorSizeInBytes()));
  }
}

} // namespace lanewise::ort
