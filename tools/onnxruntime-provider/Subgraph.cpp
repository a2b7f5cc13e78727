//===- Subgraph.cpp - Some nodes of a graph as an ONNX model --------------===//

#include "Subgraph.h"

#include <cassert>
#include <set>

#define ORT_EP_UTILS_ORT_GRAPH_TO_PROTO_IMPL
#include "core/providers/utils/ort_graph_to_proto.h"

namespace lanewise::ort {

static bool isTensorOfNumbers(Ort::ConstValueInfo value) {
  Ort::ConstTypeInfo type = value.TypeInfo();
  return type && type.GetONNXType() == ONNX_TYPE_TENSOR &&
         type.GetTensorTypeAndShapeInfo().GetElementType() !=
             ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING;
}

/// Whether OrtGraphToProto takes the attribute.
static bool canBeWritten(Ort::ConstOpAttr attribute) {
  if (attribute.GetType() != ORT_OP_ATTR_TENSOR)
    return attribute.GetType() != ORT_OP_ATTR_UNDEFINED;
  Ort::Value tensor;
  if (!attribute.GetTensorAttributeAsOrtValue(tensor).IsOK())
    return false;
  auto type = tensor.GetTensorTypeAndShapeInfo().GetElementType();
  return type <= ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT64 &&
         type != ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING &&
         type != ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16;
}

std::vector<Ort::ConstValueInfo> getOperands(Ort::ConstNode node) {
  std::vector<Ort::ConstValueInfo> values = node.GetInputs();
  std::ranges::copy(node.GetImplicitInputs(), std::back_inserter(values));
  return values;
}

std::string Subgraph::findObstacle(Ort::ConstNode node) {
  if (std::string owner = node.GetEpName(); !owner.empty())
    return owner + " has taken it";
  for (const auto &[attribute, body] : node.GetSubgraphs())
    for (Ort::ConstNode inner : body.GetNodes())
      if (std::string reason = findObstacle(inner); !reason.empty())
        return "in its body, " + reason;
  for (const auto &values : {getOperands(node), node.GetOutputs()})
    for (Ort::ConstValueInfo value : values) {
      if (!value)
        continue;
      if (!isTensorOfNumbers(value))
        return "'" + value.GetName() + "' is no tensor of numbers";
      // The compiler takes some doubles, but not as a part's inputs or outputs.
      if (value.TypeInfo().GetTensorTypeAndShapeInfo().GetElementType() ==
          ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE)
        return "'" + value.GetName() + "' holds doubles";
    }
  for (Ort::ConstOpAttr attribute : node.GetAttributes())
    if (!canBeWritten(attribute))
      return "its attribute '" + attribute.GetName() + "' cannot be read";
  return "";
}

Subgraph::Subgraph(Ort::ConstGraph graph,
                   const std::vector<Ort::ConstNode> &nodes,
                   std::vector<std::string> results)
    : outputs(std::move(results)) {
  Ort::Graph view = graph.GetGraphView(nodes);
  onnx::ModelProto model;
  Ort::ThrowOnError(OrtEpUtils::OrtGraphToProto(*view, model));
  onnx::GraphProto &proto = *model.mutable_graph();
  int place = 0;
  for (Ort::ConstNode node : view.GetNodes())
    proto.mutable_node(place++)->set_name(std::to_string(node.GetId()));

  // The view's inputs include constants, and its outputs include results that
  // nothing reads. So only their types are kept.
  proto.mutable_value_info()->MergeFrom(proto.input());
  proto.mutable_value_info()->MergeFrom(proto.output());
  proto.clear_input();
  proto.clear_output();
  for (const std::string &name : outputs)
    proto.add_output()->set_name(name);
  std::set<std::string> known;
  for (Ort::ConstNode node : nodes) {
    for (Ort::ConstValueInfo value : getOperands(node)) {
      if (!value || value.IsConstantInitializer() ||
          !known.insert(value.GetName()).second)
        continue;
      proto.add_input()->set_name(inputs.emplace_back(value.GetName()));
      shapes.push_back(value.TypeInfo().GetTensorTypeAndShapeInfo().GetShape());
      shapesMayVary |=
          std::ranges::count(shapes.back(), -1) ||
          !(value.IsRequiredGraphInput() || value.IsOptionalGraphInput());
    }
    for (Ort::ConstValueInfo value : node.GetOutputs())
      if (value)
        known.insert(value.GetName());
  }
  // The caller may give another value to an input that has an initializer.
  auto &constants = *proto.mutable_initializer();
  constants.erase(std::remove_if(constants.begin(), constants.end(),
                                 [&](const onnx::TensorProto &tensor) {
                                   return known.contains(tensor.name());
                                 }),
                  constants.end());
  if (!model.SerializeToString(&bytes))
    throw std::runtime_error("the nodes and their weights are over 2 GiB");
}

Code compileForShapes(std::string_view bytes, const std::vector<Shape> &shapes,
                      const Options &options) {
  onnx::ModelProto model;
  if (!model.ParseFromArray(bytes.data(), bytes.size()))
    throw std::runtime_error("a part's nodes cannot be read");
  for (onnx::ValueInfoProto &info :
       *model.mutable_graph()->mutable_value_info())
    info.mutable_type()->mutable_tensor_type()->clear_shape();
  Compiler compiler(options);
  for (int i = 0; i < model.graph().input_size(); ++i)
    compiler.setShape(model.graph().input(i).name(), shapes.at(i));
  return compiler.compile(model.SerializeAsString());
}

} // namespace lanewise::ort
