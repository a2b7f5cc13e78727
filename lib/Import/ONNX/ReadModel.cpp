//===- ReadModel.cpp - From protobuf to plain graphs ----------------------===//

#include "Model.h"

#include "lanewise/Import/SourceGraph.h"
#include "lanewise/Limits.h"

#include <onnx/onnx_pb.h>

#include <ranges>

using namespace mlir;
using namespace lanewise;
using namespace lanewise::onnx;
namespace pb = ::onnx;

namespace {

/// Fields that Debian's ONNX classes predate. Protobuf keeps them as unknown
/// fields.
constexpr int kNodeOverloadField = 8;
constexpr int kFunctionDefaultsField = 11;
constexpr int kFunctionOverloadField = 13;

/// A limit on inlining: each call copies a function's body, and lengthens the
/// names in it.
constexpr size_t kMaxInlinedBytes = size_t{1} << 28;

std::vector<std::string> getNewerField(const google::protobuf::Message &message,
                                       int number) {
  // If the classes do know the field, serialize the message and parse it again
  // as unknown fields.
  google::protobuf::UnknownFieldSet all;
  const google::protobuf::UnknownFieldSet &fields =
      message.GetDescriptor()->FindFieldByNumber(number) &&
              all.ParseFromString(message.SerializeAsString())
          ? all
          : message.GetReflection()->GetUnknownFields(message);
  std::vector<std::string> values;
  for (int i = 0; i < fields.field_count(); ++i) {
    const google::protobuf::UnknownField &field = fields.field(i);
    if (field.number() == number &&
        field.type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED)
      values.emplace_back(field.length_delimited());
  }
  return values;
}

bool isDefaultDomain(StringRef domain) {
  return domain.empty() || domain == "ai.onnx";
}

std::string qualify(StringRef domain, StringRef name,
                    ArrayRef<std::string> overload) {
  std::string result =
      isDefaultDomain(domain) ? name.str() : (domain + "." + name).str();
  if (!overload.empty() && !overload.back().empty())
    result += ":" + overload.back();
  return result;
}

/// Of several imports of one domain, the highest binds.
template <typename Proto>
std::optional<int64_t> getDefaultOpset(const Proto &proto) {
  std::optional<int64_t> highest;
  for (const pb::OperatorSetIdProto &opset : proto.opset_import())
    if (isDefaultDomain(opset.domain()) && highest < opset.version())
      highest = opset.version();
  return highest;
}

/// Exporters fill in inputs that the node's mode does not read. These need no
/// type that `lw` has, and no value at compile time.
void dropUnreadInputs(Node &node) {
  if (node.inputs.size() < 2)
    return;
  auto mode = node.attributes.find("coordinate_transformation_mode");
  bool crops = mode != node.attributes.end() &&
               std::holds_alternative<std::string>(mode->second) &&
               std::get<std::string>(mode->second) == "tf_crop_and_resize";
  bool mayTrain = node.inputs.size() > 2 && !node.inputs[2].empty();
  if ((node.type == "Resize" && node.opset >= 11 && !crops) ||
      (node.type == "Dropout" && !mayTrain))
    node.inputs[1].clear();
}

AttributeValue readAttribute(const pb::AttributeProto &attribute) {
  switch (attribute.type()) {
  case pb::AttributeProto::INT:
    return attribute.i();
  case pb::AttributeProto::FLOAT:
    return attribute.f();
  case pb::AttributeProto::STRING:
    return attribute.s();
  case pb::AttributeProto::INTS:
    return llvm::to_vector_of<int64_t>(attribute.ints());
  case pb::AttributeProto::FLOATS:
    return llvm::to_vector_of<float>(attribute.floats());
  case pb::AttributeProto::STRINGS:
    return std::vector<std::string>(attribute.strings().begin(),
                                    attribute.strings().end());
  case pb::AttributeProto::TENSOR:
    return StoredTensor{&attribute.t(), attribute.t().data_type()};
  default:
    return std::monostate();
  }
}

std::optional<Declaration> readDeclaration(const pb::TypeProto &type) {
  switch (type.value_case()) {
  case pb::TypeProto::VALUE_NOT_SET:
    return std::nullopt;
  case pb::TypeProto::kTensorType:
    break;
  case pb::TypeProto::kSequenceType:
    return Declaration{"sequence"};
  case pb::TypeProto::kMapType:
    return Declaration{"map"};
  case pb::TypeProto::kOptionalType:
    return Declaration{"optional"};
  case pb::TypeProto::kSparseTensorType:
    return Declaration{"sparse tensor"};
  default:
    return Declaration{"opaque"};
  }
  Declaration declaration{"", type.tensor_type().elem_type()};
  if (!type.tensor_type().has_shape())
    return declaration;
  SmallVector<int64_t> &shape = declaration.shape.emplace();
  // Some exporters write -1 for an open dimension.
  for (const auto &dim : type.tensor_type().shape().dim()) {
    shape.push_back(dim.has_dim_value() && dim.dim_value() >= 0
                        ? dim.dim_value()
                        : ShapedType::kDynamic);
    // Others give all open dimensions one placeholder.
    bool isName = !llvm::is_contained({"?", "None", "-1"}, dim.dim_param());
    declaration.sizeNames.push_back(isName ? dim.dim_param() : "");
  }
  return declaration;
}

/// The model's graph, a graph inside a node, or one call of a local function.
struct Scope {
  std::string rename(const std::string &name) const {
    auto bound = operands.find(name);
    if (bound != operands.end())
      return bound->second;
    if (outer)
      return outer->rename(name);
    return name.empty() ? name : prefix + name;
  }

  /// About how many bytes a node of a function takes, once it is inlined.
  size_t measureCopy(const pb::NodeProto &node) const;

  int64_t opset = 0;
  int64_t depth = 0;
  /// Makes the names of the function's own tensors and nodes unique.
  std::string prefix;
  /// Renamed tensors: the caller's names for a function's inputs, or new names
  /// for an inner graph's tensors.
  std::map<std::string, std::string> operands;
  Attributes attributes;
  /// For an inner graph, the scope of the node that holds it.
  const Scope *outer = nullptr;
};

/// About how many bytes a copy of an attribute takes. A tensor is shared, and
/// counts as 0.
size_t measure(const AttributeValue &value) {
  return std::visit(
      [](const auto &held) -> size_t {
        if constexpr (std::ranges::range<decltype(held)>)
          return held.size() * sizeof(held[0]);
        return 0;
      },
      value);
}

size_t Scope::measureCopy(const pb::NodeProto &node) const {
  if (depth == 0)
    return 0;
  size_t bytes = prefix.size() + node.name().size() + node.domain().size() +
                 node.op_type().size();
  for (const auto *names : {&node.input(), &node.output()})
    for (const std::string &name : *names) {
      auto bound = operands.find(name);
      bytes += sizeof(std::string) + name.size() +
               (bound == operands.end() ? prefix : bound->second).size();
    }
  for (const pb::AttributeProto &attribute : node.attribute()) {
    auto given = attributes.find(attribute.ref_attr_name());
    bytes += sizeof(AttributeValue) + attribute.name().size() +
             measure(given == attributes.end() ? readAttribute(attribute)
                                               : given->second);
  }
  return bytes;
}

class ModelReader {
public:
  ModelReader(std::shared_ptr<pb::ModelProto> proto, Location location)
      : proto(std::move(proto)), location(location) {}

  FailureOr<Model> read();

private:
  struct Function {
    const pb::FunctionProto *proto;
    Attributes defaults;
  };

  LogicalResult readFunctions();
  void readValues(const pb::GraphProto &source, const Scope &scope,
                  Graph &graph);
  FailureOr<AttributeValue> readInnerGraph(const pb::GraphProto &source,
                                           const Scope &outer);
  template <typename Body>
  LogicalResult readNodes(const Body &body, const Scope &scope, Graph &graph);
  LogicalResult readAttributes(const pb::NodeProto &source, const Scope &scope,
                               Node &node);
  LogicalResult inlineCall(const Node &call, const Function &function,
                           const Scope &caller, Graph &graph);
  void storeDoubleConstants(Graph &graph);

  std::shared_ptr<pb::ModelProto> proto;
  Location location;
  Model model;
  std::map<std::string, Function> functions;
  llvm::StringMap<unsigned> callsByName;
  size_t visitedNodes = 0, innerGraphs = 0, inlinedBytes = 0;
};

LogicalResult ModelReader::readFunctions() {
  for (const pb::FunctionProto &function : proto->functions()) {
    Function entry{&function, {}};
    for (const std::string &bytes :
         getNewerField(function, kFunctionDefaultsField)) {
      auto attribute = std::make_shared<pb::AttributeProto>();
      if (!attribute->ParseFromString(bytes))
        return emitDamagedFile("ONNX", location);
      entry.defaults[attribute->name()] = readAttribute(*attribute);
      model.messages.push_back(attribute);
    }
    functions[qualify(function.domain(), function.name(),
                      getNewerField(function, kFunctionOverloadField))] =
        std::move(entry);
  }
  return success();
}

void ModelReader::readValues(const pb::GraphProto &source, const Scope &scope,
                             Graph &graph) {
  for (const pb::TensorProto &tensor : source.initializer())
    model.initializers[scope.rename(tensor.name())] = {&tensor,
                                                       tensor.data_type()};
  for (const auto *values :
       {&source.input(), &source.output(), &source.value_info()})
    for (const pb::ValueInfoProto &value : *values)
      if (std::optional<Declaration> type = readDeclaration(value.type()))
        model.declarations.try_emplace(scope.rename(value.name()), *type);
  for (const pb::ValueInfoProto &input : source.input())
    if (std::string name = scope.rename(input.name());
        !model.initializers.contains(name))
      graph.inputs.push_back(name);
  for (const pb::ValueInfoProto &output : source.output())
    graph.outputs.push_back(scope.rename(output.name()));
}

FailureOr<AttributeValue>
ModelReader::readInnerGraph(const pb::GraphProto &source, const Scope &outer) {
  if (outer.depth == lw::kMaxNesting)
    return emitError(location)
           << "graphs and calls nest more than " << lw::kMaxNesting << " deep";
  Scope scope{outer.opset, outer.depth + 1,  outer.prefix,
              {},          outer.attributes, &outer};
  std::string suffix = " of inner graph " + std::to_string(++innerGraphs);
  auto define = [&](const std::string &name) {
    if (!name.empty())
      scope.operands[name] = name + suffix;
    inlinedBytes += 2 * (sizeof(std::string) + name.size());
  };
  for (const pb::ValueInfoProto &input : source.input())
    define(input.name());
  for (const pb::TensorProto &tensor : source.initializer())
    define(tensor.name());
  for (const pb::NodeProto &node : source.node())
    llvm::for_each(node.output(), define);

  auto graph = std::make_shared<Graph>();
  readValues(source, scope, *graph);
  if (failed(readNodes(source, scope, *graph)) ||
      failed(sortNodes(*graph, model, location)))
    return failure();
  storeDoubleConstants(*graph);
  return AttributeValue(std::move(graph));
}

LogicalResult ModelReader::readAttributes(const pb::NodeProto &source,
                                          const Scope &scope, Node &node) {
  for (const pb::AttributeProto &attribute : source.attribute()) {
    FailureOr<AttributeValue> value;
    if (attribute.ref_attr_name().empty())
      value = attribute.type() == pb::AttributeProto::GRAPH
                  ? readInnerGraph(attribute.g(), scope)
                  : readAttribute(attribute);
    else if (auto given = scope.attributes.find(attribute.ref_attr_name());
             given != scope.attributes.end())
      value = given->second;
    else
      continue;
    if (failed(value))
      return failure();
    if (const auto *graph = std::get_if<std::shared_ptr<const Graph>>(&*value))
      llvm::append_range(node.captures, (*graph)->captures);
    node.attributes[attribute.name()] = std::move(*value);
  }
  return success();
}

template <typename Body>
LogicalResult ModelReader::readNodes(const Body &body, const Scope &scope,
                                     Graph &graph) {
  if (scope.opset > kNewestOpset)
    return emitError(location)
           << "opset " << scope.opset << " is not supported; the newest is "
           << kNewestOpset;
  for (const pb::NodeProto &source : body.node()) {
    if (failed(checkFileCount(++visitedNodes, lw::kMaxOps, "ops", location)))
      return failure();
    inlinedBytes += scope.measureCopy(source);
    if (inlinedBytes > kMaxInlinedBytes)
      return emitError(location)
             << "the model's functions take more than "
             << (kMaxInlinedBytes >> 20) << " MiB once they are inlined";
    Node node;
    node.type = qualify(source.domain(), source.op_type(),
                        getNewerField(source, kNodeOverloadField));
    node.opset = scope.opset;
    for (const std::string &input : source.input())
      node.inputs.push_back(scope.rename(input));
    for (const std::string &output : source.output())
      node.outputs.push_back(scope.rename(output));
    // Drop unnamed outputs at the end. A Split keeps them, since their number
    // decides the size of each part.
    while (node.type != "Split" && !node.outputs.empty() &&
           node.outputs.back().empty())
      node.outputs.pop_back();
    auto named = llvm::find_if(
        node.outputs, [](const std::string &name) { return !name.empty(); });
    node.name = source.name().empty() && named != node.outputs.end()
                    ? *named
                    : scope.prefix + source.name();
    if (failed(readAttributes(source, scope, node)))
      return failure();

    dropUnreadInputs(node);
    auto function = functions.find(node.type);
    if (function == functions.end())
      graph.nodes.push_back(std::move(node));
    else if (failed(inlineCall(node, function->second, scope, graph)))
      return failure();
  }
  return success();
}

LogicalResult ModelReader::inlineCall(const Node &call,
                                      const Function &function,
                                      const Scope &caller, Graph &graph) {
  const pb::FunctionProto &body = *function.proto;
  if (caller.depth == lw::kMaxNesting)
    return emitError(location) << "function " << quoteName(call.type)
                               << " is recursive, or calls nest more than "
                               << lw::kMaxNesting << " deep";
  if (std::ssize(call.inputs) > body.input_size() ||
      std::ssize(call.outputs) > body.output_size())
    return emitError(location)
           << "node " << quoteName(call.name)
           << " has more operands than function " << quoteName(call.type);

  Scope scope{getDefaultOpset(body).value_or(caller.opset), caller.depth + 1};
  unsigned earlierCalls = callsByName[call.name]++;
  scope.prefix = call.name +
                 (earlierCalls ? "#" + std::to_string(earlierCalls) : "") + "/";
  for (auto [i, name] : llvm::enumerate(body.input()))
    scope.operands[name] = i < call.inputs.size() ? call.inputs[i] : "";
  scope.attributes = function.defaults;
  for (const auto &[name, value] : call.attributes) {
    if (!function.defaults.contains(name) &&
        !llvm::is_contained(body.attribute(), name))
      return emitError(location) << "function " << quoteName(call.type)
                                 << " has no attribute " << quoteName(name);
    scope.attributes[name] = value;
  }
  if (failed(readNodes(body, scope, graph)))
    return failure();

  // Connect the outputs through Identity nodes, since a function may return one
  // of its inputs, or one tensor twice.
  for (auto [inner, outer] : llvm::zip(body.output(), call.outputs))
    if (!outer.empty())
      graph.nodes.push_back(
          {call.name, "Identity", scope.opset, {scope.rename(inner)}, {outer}});
  return success();
}

/// Turns Constant nodes of doubles into initializers, whose exact values are
/// kept.
void ModelReader::storeDoubleConstants(Graph &graph) {
  llvm::erase_if(graph.nodes, [&](const Node &node) {
    auto value = node.attributes.find("value");
    if (node.type != "Constant" || node.outputs.size() != 1 ||
        value == node.attributes.end())
      return false;
    const auto *tensor = std::get_if<StoredTensor>(&value->second);
    return tensor && tensor->holdsDoubles() &&
           model.initializers.emplace(node.outputs.front(), *tensor).second;
  });
}

FailureOr<Model> ModelReader::read() {
  const pb::GraphProto &graph = proto->graph();
  if (graph.output().empty())
    return emitError(location) << "the graph has no outputs";
  if (failed(checkFileCount(graph.output_size(), lw::kMaxPorts, "outputs",
                            location)))
    return failure();
  if (!graph.sparse_initializer().empty())
    return emitError(location)
           << "sparse initializer "
           << quoteName(graph.sparse_initializer(0).values().name())
           << " is not supported";
  readValues(graph, {}, model);
  if (failed(checkFileCount(model.inputs.size(), lw::kMaxPorts, "inputs",
                            location)) ||
      failed(readFunctions()) ||
      failed(readNodes(graph, {getDefaultOpset(*proto).value_or(kNewestOpset)},
                       model)) ||
      failed(sortNodes(model, model, location)))
    return failure();
  storeDoubleConstants(model);
  model.messages.push_back(proto);
  return std::move(model);
}

} // namespace

FailureOr<Model> lanewise::onnx::readModel(llvm::MemoryBufferRef file,
                                           Location location) {
  if (failed(checkIsDownloaded(file, location)))
    return failure();
  if (file.getBufferSize() > size_t(std::numeric_limits<int>::max()))
    return emitError(location) << "an ONNX file holds at most 2 GiB; save the "
                                  "weights as external data";
  auto proto = std::make_shared<pb::ModelProto>();
  // A file that is truncated between two fields still parses. The operator sets
  // come after the graph, so their absence reveals that.
  if (!proto->ParseFromArray(file.getBufferStart(),
                             int(file.getBufferSize())) ||
      !proto->has_graph() || proto->opset_import().empty())
    return emitDamagedFile("ONNX", location);

  FailureOr<Model> model = ModelReader(std::move(proto), location).read();
  if (failed(model))
    return failure();
  model->path = file.getBufferIdentifier();
  model->storedBytes =
      int64_t(file.getBufferSize()) + measureExternalData(*model);
  return model;
}
