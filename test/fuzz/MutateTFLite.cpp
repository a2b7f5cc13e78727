//===- MutateTFLite.cpp - Changes the tensors and ops of a .tflite file ---===//

#include "Mutate.h"

#include "TFLite_generated.h"
#include "llvm/ADT/STLForwardCompat.h"
#include "llvm/Support/Alignment.h"

namespace lanewise::fuzz {
namespace {
using namespace schema;

/// The generated code needs 64-bit elements aligned, but the verifier only
/// checks the 32-bit length before them.
bool hasAlignedZeroPoints(const Model &model) {
  auto allOf = [](const auto *tables, auto holds) {
    return !tables || std::all_of(tables->begin(), tables->end(), holds);
  };
  return allOf(model.subgraphs(), [&](const Subgraph *subgraph) {
    return allOf(subgraph->tensors(), [](const Tensor *tensor) {
      const Quantization *parameters = tensor->quantization();
      return !parameters || !parameters->zero_points() ||
             parameters->zero_points()->size() == 0 ||
             llvm::isAddrAligned(llvm::Align::Of<int64_t>(),
                                 parameters->zero_points()->Data());
    });
  });
}

std::unique_ptr<ModelT> unpack(llvm::StringRef file) {
  flatbuffers::Verifier verifier(file.bytes_begin(), file.size());
  if (!VerifyModelBuffer(verifier) ||
      !hasAlignedZeroPoints(*GetModel(file.data())))
    return nullptr;
  std::unique_ptr<ModelT> model = UnPackModel(file.data());
  if (model->subgraphs.empty() || model->subgraphs[0]->tensors.empty() ||
      model->subgraphs[0]->operators.empty() || model->operator_codes.empty())
    return nullptr;
  // The schema lacks the kinds of options that have no fields.
  for (auto &subgraph : model->subgraphs)
    for (auto &op : subgraph->operators)
      if (!op->options.value)
        op->options.Reset();
  // A changed byte may name a scheme that is not there.
  for (auto &subgraph : model->subgraphs)
    for (auto &tensor : subgraph->tensors)
      if (tensor->quantization && !tensor->quantization->scheme.value)
        tensor->quantization->scheme.Reset();
  return model;
}

size_t getElementBytes(ElementType type) {
  switch (type) {
  case ElementType::INT64:
    return 8;
  case ElementType::FLOAT32:
  case ElementType::INT32:
    return 4;
  case ElementType::FLOAT16:
  case ElementType::INT16:
    return 2;
  default:
    return 1;
  }
}

class Mutator {
public:
  Mutator(ModelT &model, Random &random)
      : model(model), graph(*model.subgraphs[0]), random(random) {}

  void change();
  void append(ModelT &donor);

private:
  void changeTensor(TensorT &tensor);
  void changeQuantization(TensorT &tensor);
  void changeData(TensorT &tensor);
  void changeIndices(std::vector<int32_t> &indices);
  void changeSignature();
  void makeConstant();
  void fitData(TensorT &tensor);

  ElementType drawType() { return ElementType(random.below(10)); }
  int32_t drawTensor() { return int32_t(random.below(graph.tensors.size())); }
  std::vector<uint8_t> *findData(const TensorT &tensor) {
    return tensor.buffer != 0 && tensor.buffer < model.buffers.size()
               ? &model.buffers[tensor.buffer]->data
               : nullptr;
  }

  ModelT &model;
  SubgraphT &graph;
  Random &random;
};

void Mutator::fitData(TensorT &tensor) {
  if (std::vector<uint8_t> *data = findData(tensor))
    random.fitData(*data, tensor.shape, getElementBytes(tensor.type));
}

void Mutator::changeQuantization(TensorT &tensor) {
  if (!tensor.quantization) {
    tensor.quantization = std::make_unique<QuantizationT>();
    tensor.quantization->scales = {0.5};
    return;
  }
  QuantizationT &parameters = *tensor.quantization;
  switch (random.below(5)) {
  case 0:
    tensor.quantization.reset();
    return;
  case 1:
    return random.changeIntegers(parameters.zero_points);
  case 2:
    parameters.axis = int32_t(random.changeInteger(parameters.axis));
    if (size_t(parameters.axis) < tensor.shape.size()) {
      size_t count = std::clamp(tensor.shape[parameters.axis], 0, 64);
      parameters.scales.resize(count, 0.25);
      parameters.zero_points.resize(count);
    }
    return;
  default:
    return random.changeList(
        parameters.scales, [&](float old) { return random.changeFloat(old); });
  }
}

void Mutator::changeData(TensorT &tensor) {
  std::vector<uint8_t> *data = findData(tensor);
  if (!data)
    return random.changeIntegers(tensor.shape);
  if (tensor.type == ElementType::FLOAT32)
    return random.changeElement<float>(*data);
  if (tensor.type == ElementType::INT64)
    return random.changeElement<int64_t>(*data);
  random.changeElement<int32_t>(*data);
}

void Mutator::changeTensor(TensorT &tensor) {
  switch (random.below(12)) {
  case 0:
  case 1:
  case 2:
    random.changeIntegers(tensor.shape);
    return fitData(tensor);
  case 3:
    tensor.type = drawType();
    return fitData(tensor);
  case 4:
  case 5:
    return changeQuantization(tensor);
  case 6:
    tensor.shape_signature = tensor.shape;
    return random.changeIntegers(tensor.shape_signature);
  case 7:
    tensor.name = random.pick(graph.tensors)->name;
    return;
  default:
    return changeData(tensor);
  }
}

void Mutator::changeIndices(std::vector<int32_t> &indices) {
  random.changeList(
      indices, [&](int32_t) { return random.oneIn(8) ? -1 : drawTensor(); });
}

void Mutator::changeSignature() {
  if (model.signatures.empty() || random.oneIn(8))
    model.signatures.push_back(std::make_unique<SignatureT>());
  SignatureT &signature = *random.pick(model.signatures);
  auto &port = (random.oneIn(2) ? signature.inputs : signature.outputs)
                   .emplace_back(std::make_unique<NamedTensorT>());
  port->name = random.pick(graph.tensors)->name;
  port->tensor = drawTensor();
}

/// Ops on constants run in the interpreter as they are imported.
void Mutator::makeConstant() {
  if (graph.inputs.empty() ||
      size_t(graph.inputs.back()) >= graph.tensors.size())
    return;
  TensorT &tensor = *graph.tensors[graph.inputs.back()];
  graph.inputs.pop_back();
  tensor.buffer = model.buffers.size();
  auto &buffer = model.buffers.emplace_back(std::make_unique<BufferT>());
  std::generate_n(std::back_inserter(buffer->data), 24,
                  [&] { return uint8_t(random.changeInteger(0)); });
  fitData(tensor);
}

void Mutator::change() {
  OperatorT &op = *random.pick(graph.operators);
  auto fit = [&](TensorT &changed) { fitData(changed); };
  switch (random.below(20)) {
  case 0:
  case 1:
    return changeIndices(op.inputs);
  case 2:
    return changeIndices(
        *random.pick({&op.outputs, &graph.inputs, &graph.outputs}));
  case 3:
  case 4: {
    OperatorCodeT &code = *random.pick(model.operator_codes);
    code.narrow_code = 0;
    code.code = Opcode(random.below(llvm::to_underlying(Opcode::SIGN) + 2));
    return op.options.Reset();
  }
  case 5:
    return changeTypeEverywhere(graph.tensors, drawType(), random, fit);
  case 6:
  case 7:
    return changeSizeEverywhere(graph.tensors, random, fit);
  case 8:
    return makeConstant();
  case 9:
    return changeSignature();
  default:
    return changeTensor(*random.pick(graph.tensors));
  }
}

/// The donor's first input becomes one of the model's own tensors.
void Mutator::append(ModelT &donor) {
  SubgraphT &added = *donor.subgraphs[0];
  if (added.inputs.empty() || graph.tensors.size() > 24)
    return;
  int32_t joint = added.inputs.front(), own = drawTensor();
  auto renumber = [&](std::vector<int32_t> &indices) {
    for (int32_t &index : indices)
      if (size_t(index) < added.tensors.size())
        index = index == joint ? own : index + int32_t(graph.tensors.size());
  };
  added.inputs.erase(added.inputs.begin());
  renumber(added.inputs);
  renumber(added.outputs);
  for (auto &op : added.operators) {
    renumber(op->inputs);
    renumber(op->outputs);
    op->code_index += model.operator_codes.size();
  }
  for (auto &tensor : added.tensors)
    tensor->buffer += tensor->buffer ? model.buffers.size() : 0;
  moveToEnd(donor.buffers, model.buffers);
  moveToEnd(donor.operator_codes, model.operator_codes);
  moveToEnd(added.tensors, graph.tensors);
  moveToEnd(added.operators, graph.operators);
  moveToEnd(added.inputs, graph.inputs);
  moveToEnd(added.outputs, graph.outputs);
}

/// Changes a field where it lies, so that one function serves every table.
void changeOption(uint8_t *file, Random &random) {
  const auto &ops = *GetModel(file)->subgraphs()->Get(0)->operators();
  const Operator &op = *ops.Get(random.below(ops.size()));
  const flatbuffers::TypeTable &kinds = *OptionsTypeTable();
  const int64_t *kind = std::find(kinds.values, kinds.values + kinds.num_elems,
                                  llvm::to_underlying(op.options_type()));
  if (!op.options())
    return;
  const flatbuffers::TypeTable &fields =
      *kinds.type_refs[kinds.type_codes[kind - kinds.values].sequence_ref]();
  size_t field = random.below(fields.num_elems);
  const uint8_t *found =
      static_cast<const flatbuffers::Table *>(op.options())
          ->GetAddressOf(flatbuffers::FieldIndexToOffset(field));
  if (!found)
    return;
  llvm::MutableArrayRef bytes(file + (found - file), 4);
  flatbuffers::TypeCode type = fields.type_codes[field];
  if (type.is_repeating) {
    uint8_t *list = bytes.data() + flatbuffers::ReadScalar<uint32_t>(found);
    bytes = {list + 4, size_t{4} * flatbuffers::ReadScalar<uint32_t>(list)};
  }
  if (type.base_type == flatbuffers::ET_FLOAT)
    random.changeElement<float>(bytes);
  else if (type.base_type == flatbuffers::ET_INT)
    random.changeElement<int32_t>(bytes);
  else
    bytes[0] = random.below(random.oneIn(2) ? 2 : 7);
}

} // namespace

std::string mutateTFLite(llvm::StringRef file, llvm::StringRef donor,
                         Random &random) {
  std::unique_ptr<ModelT> model = unpack(file);
  if (!model)
    return file.str();
  Mutator mutator(*model, random);
  bool changesOption = random.oneIn(4);
  if (auto other = random.oneIn(12) ? unpack(donor) : nullptr)
    mutator.append(*other);
  else if (!changesOption)
    mutator.change();

  flatbuffers::FlatBufferBuilder builder;
  builder.ForceDefaults(true);
  FinishModelBuffer(builder, Model::Pack(builder, model.get()));
  uint8_t *bytes = builder.GetBufferPointer();
  if (changesOption)
    changeOption(bytes, random);
  return {bytes, bytes + builder.GetSize()};
}

} // namespace lanewise::fuzz
