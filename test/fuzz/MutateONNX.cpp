//===- MutateONNX.cpp - Changes the tensors and nodes of an .onnx file ----===//

#include "Mutate.h"

#include "lanewise/Import/Import.h"

#include <onnx/onnx_pb.h>

namespace lanewise::fuzz {
namespace {
using namespace ::onnx;

template <typename T>
using Messages = google::protobuf::RepeatedPtrField<T>;

bool parse(llvm::StringRef file, ModelProto &model) {
  return model.ParseFromArray(file.data(), int(file.size())) &&
         !model.graph().node().empty();
}

size_t getElementBytes(int type) {
  switch (type) {
  case TensorProto::INT64:
    return 8;
  case TensorProto::FLOAT:
  case TensorProto::INT32:
  case TensorProto::UINT32:
    return 4;
  case TensorProto::FLOAT16:
  case TensorProto::INT16:
  case TensorProto::UINT16:
    return 2;
  default:
    return 1;
  }
}

class Mutator {
public:
  Mutator(ModelProto &model, Random &random)
      : model(model), graph(*model.mutable_graph()), random(random) {}

  void change();
  void borrowFrom(const ModelProto &donor);

private:
  void changeNode(NodeProto &node);
  void changeAttribute(AttributeProto &attribute);
  void changeTensor(TensorProto &tensor);
  void changeInput(TypeProto::Tensor &type);
  void changeAllTypes();
  void changeAllSizes();
  void makeConstant();
  void keepOnly(const NodeProto &node);

  template <typename Field, typename Change>
  void changeList(Field &field, Change change) {
    std::vector<typename Field::value_type> list(field.begin(), field.end());
    random.changeList(list, change);
    field = Field(list.begin(), list.end());
  }
  template <typename Field>
  void changeIntegers(Field &field) {
    changeList(field, [&](int64_t old) { return random.changeInteger(old); });
  }
  void fitData(TensorProto &tensor) {
    random.fitData(*tensor.mutable_raw_data(), tensor.dims(),
                   getElementBytes(tensor.data_type()));
  }
  int drawType() { return random.pick({1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12}); }
  std::string drawName();

  ModelProto &model;
  GraphProto &graph;
  Random &random;
};

TypeProto::Tensor &getType(ValueInfoProto &value) {
  return *value.mutable_type()->mutable_tensor_type();
}

std::string Mutator::drawName() {
  std::vector<std::string> names = {""};
  for (const ValueInfoProto &input : graph.input())
    names.push_back(input.name());
  for (const TensorProto &tensor : graph.initializer())
    names.push_back(tensor.name());
  if (random.oneIn(2))
    llvm::append_range(names, random.pick(graph.node()).output());
  return random.pick(names);
}

void Mutator::changeTensor(TensorProto &tensor) {
  std::string &data = *tensor.mutable_raw_data();
  switch (random.below(8)) {
  case 0:
  case 1:
    changeIntegers(*tensor.mutable_dims());
    return fitData(tensor);
  case 2:
    tensor.set_data_type(drawType());
    return fitData(tensor);
  default:
    if (tensor.data_type() == TensorProto::FLOAT)
      return random.changeElement<float>(data);
    if (tensor.data_type() == TensorProto::INT64)
      return random.changeElement<int64_t>(data);
    return random.changeElement<int32_t>(data);
  }
}

void Mutator::changeInput(TypeProto::Tensor &type) {
  if (random.oneIn(4))
    return type.set_elem_type(drawType());
  changeList(*type.mutable_shape()->mutable_dim(), [&](auto size) {
    size.set_dim_value(random.changeInteger(size.dim_value()));
    return size;
  });
}

void Mutator::changeAttribute(AttributeProto &attribute) {
  if (random.oneIn(16))
    return attribute.set_type(AttributeProto::AttributeType(random.below(9)));
  switch (attribute.type()) {
  case AttributeProto::INT:
    return attribute.set_i(random.changeInteger(attribute.i()));
  case AttributeProto::FLOAT:
    return attribute.set_f(random.changeFloat(attribute.f()));
  case AttributeProto::INTS:
    return changeIntegers(*attribute.mutable_ints());
  case AttributeProto::FLOATS:
    return changeList(*attribute.mutable_floats(),
                      [&](float old) { return random.changeFloat(old); });
  case AttributeProto::TENSOR:
    return changeTensor(*attribute.mutable_t());
  default:
    return;
  }
}

void Mutator::changeNode(NodeProto &node) {
  static const std::vector<SupportedOp> ops = getSupportedONNXOps();
  Messages<AttributeProto> &attributes = *node.mutable_attribute();
  switch (random.below(attributes.empty() ? 4 : 10)) {
  case 0:
    return node.set_op_type(random.pick(ops).name.str());
  case 1:
  case 2:
    return changeList(*node.mutable_input(),
                      [&](const std::string &) { return drawName(); });
  case 3:
    node.add_output("o" + std::to_string(random.below(1000)));
    return graph.add_output()->set_name(*node.output().rbegin());
  case 4:
    return attributes.DeleteSubrange(int(random.below(attributes.size())), 1);
  default:
    return changeAttribute(random.pick(attributes));
  }
}

/// All at once, so that they still agree.
void Mutator::changeAllTypes() {
  int from = getType(random.pick(*graph.mutable_input())).elem_type(),
      to = drawType();
  for (ValueInfoProto &input : *graph.mutable_input())
    if (getType(input).elem_type() == from)
      getType(input).set_elem_type(to);
  for (TensorProto &tensor : *graph.mutable_initializer())
    if (tensor.data_type() == from) {
      tensor.set_data_type(to);
      fitData(tensor);
    }
}

void Mutator::changeAllSizes() {
  const auto &sizes =
      getType(random.pick(*graph.mutable_input())).shape().dim();
  int64_t from = sizes.empty() ? 1 : random.pick(sizes).dim_value(),
          to = random.changeInteger(from);
  for (ValueInfoProto &input : *graph.mutable_input())
    for (auto &size : *getType(input).mutable_shape()->mutable_dim())
      if (size.dim_value() == from)
        size.set_dim_value(to);
  for (TensorProto &tensor : *graph.mutable_initializer()) {
    llvm::replace(*tensor.mutable_dims(), from, to);
    fitData(tensor);
  }
}

/// Nodes on constants run in the interpreter as they are imported.
void Mutator::makeConstant() {
  ValueInfoProto &input = random.pick(*graph.mutable_input());
  TensorProto &tensor = *graph.add_initializer();
  tensor.set_name(input.name());
  tensor.set_data_type(getType(input).elem_type());
  for (const auto &size : getType(input).shape().dim())
    tensor.add_dims(size.dim_value());
  std::generate_n(std::back_inserter(*tensor.mutable_raw_data()), 24,
                  [&] { return char(random.changeInteger(0)); });
  fitData(tensor);
}

/// Nodes that no output needs are not imported, and so do no harm.
void Mutator::keepOnly(const NodeProto &node) {
  graph.clear_output();
  for (const std::string &name : node.output())
    graph.add_output()->set_name(name);
}

void Mutator::change() {
  size_t choice = random.below(24);
  if (choice < 6 && !graph.initializer().empty())
    return changeTensor(random.pick(*graph.mutable_initializer()));
  if (choice < 10 && !graph.input().empty())
    return changeInput(getType(random.pick(*graph.mutable_input())));
  if (choice == 10 && !graph.input().empty())
    return changeAllTypes();
  if (choice == 11 && !graph.input().empty())
    return changeAllSizes();
  if (choice == 12 && !graph.input().empty())
    return makeConstant();
  if (choice == 13 && !model.opset_import().empty())
    return model.mutable_opset_import(0)->set_version(random.between(0, 30));
  if (choice == 14)
    return keepOnly(random.pick(graph.node()));
  Messages<NodeProto> *nodes = graph.mutable_node();
  if (!model.functions().empty() && random.oneIn(2))
    nodes = random.pick(*model.mutable_functions()).mutable_node();
  if (!nodes->empty())
    changeNode(random.pick(*nodes));
}

/// Takes an attribute, or else a node, whose first operand becomes one of the
/// model's own tensors.
void Mutator::borrowFrom(const ModelProto &donor) {
  NodeProto node = random.pick(donor.graph().node());
  NodeProto &own = random.pick(*graph.mutable_node());
  if (node.op_type() == own.op_type() && !node.attribute().empty()) {
    *own.add_attribute() = random.pick(node.attribute());
    return;
  }
  if (node.input().empty() || own.output().empty() || graph.node_size() > 12)
    return;
  std::string suffix = "_" + std::to_string(graph.node_size());
  auto copy = [&](const auto &from, auto &to) {
    for (const auto &value : from)
      if (llvm::is_contained(llvm::drop_begin(node.input()), value.name())) {
        *to.Add() = value;
        to.rbegin()->set_name(value.name() + suffix);
      }
  };
  copy(donor.graph().input(), *graph.mutable_input());
  copy(donor.graph().initializer(), *graph.mutable_initializer());
  for (auto *names : {node.mutable_input(), node.mutable_output()})
    for (std::string &name : *names)
      name += name.empty() ? "" : suffix;
  node.set_input(0, own.output(0));
  keepOnly(node);
  *graph.add_node() = node;
}

} // namespace

std::string mutateONNX(llvm::StringRef file, llvm::StringRef donor,
                       Random &random) {
  ModelProto model, other;
  if (!parse(file, model))
    return file.str();
  Mutator mutator(model, random);
  if (random.oneIn(8) && parse(donor, other))
    mutator.borrowFrom(other);
  else
    mutator.change();
  return model.SerializeAsString();
}

} // namespace lanewise::fuzz
