//===- ReadModel.cpp - From protobuf to one flat graph --------------------===//

#include "Model.h"

#include "lanewise/Import/SourceGraph.h"
#include "lanewise/Limits.h"
#include "llvm/ADT/StringSet.h"

#include <onnx/onnx_pb.h>

#include <queue>
#include <ranges>

using namespace mlir;
using namespace lanewise;
using namespace lanewise::onnx;
namespace pb = ::onnx;

namespace {

/// Fields that are younger than Debian's classes, which keep them as bytes.
constexpr int kNodeOverloadField = 8;
constexpr int kFunctionDefaultsField = 11;
constexpr int kFunctionOverloadField = 13;

/// Each call copies a function's body, and lengthens the names in it.
constexpr size_t kMaxInlinedBytes = size_t{1} << 28;

std::vector<std::string> getNewerField(const google::protobuf::Message &message,
                                       int number) {
  // Newer classes know the field, and so must give it back as bytes first.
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
  for (const auto &dim : type.tensor_type().shape().dim())
    shape.push_back(dim.has_dim_value() && dim.dim_value() >= 0
                        ? dim.dim_value()
                        : ShapedType::kDynamic);
  return declaration;
}

/// The graph, or one call of a local function.
struct Scope {
  std::string rename(const std::string &name) const {
    auto bound = operands.find(name);
    if (bound != operands.end())
      return bound->second;
    return name.empty() ? name : prefix + name;
  }

  /// About how many bytes a node of a function takes, once it is inlined.
  size_t measureCopy(const pb::NodeProto &node) const;

  int64_t opset = 0;
  int64_t depth = 0;
  /// Makes the names of the function's own tensors and nodes unique.
  std::string prefix;
  /// The caller's names for the function's inputs.
  std::map<std::string, std::string> operands;
  Attributes attributes;
};

/// A tensor is not copied, so it takes none.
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
  void readValues(const pb::GraphProto &graph);
  template <typename Body>
  LogicalResult readNodes(const Body &body, const Scope &scope);
  LogicalResult inlineCall(const Node &call, const Function &function,
                           const Scope &caller);
  LogicalResult sortNodes();
  void storeDoubleConstants();

  std::shared_ptr<pb::ModelProto> proto;
  Location location;
  Model model;
  std::map<std::string, Function> functions;
  llvm::StringMap<unsigned> callsByName;
  size_t visitedNodes = 0, inlinedBytes = 0;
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

void ModelReader::readValues(const pb::GraphProto &graph) {
  for (const pb::TensorProto &tensor : graph.initializer())
    model.initializers[tensor.name()] = {&tensor, tensor.data_type()};
  for (const auto *values :
       {&graph.input(), &graph.output(), &graph.value_info()})
    for (const pb::ValueInfoProto &value : *values)
      if (std::optional<Declaration> type = readDeclaration(value.type()))
        model.declarations.try_emplace(value.name(), *type);
  for (const pb::ValueInfoProto &input : graph.input())
    if (!model.initializers.contains(input.name()))
      model.inputs.push_back(input.name());
  for (const pb::ValueInfoProto &output : graph.output())
    model.outputs.push_back(output.name());
}

template <typename Body>
LogicalResult ModelReader::readNodes(const Body &body, const Scope &scope) {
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
    // How many outputs a Split has decides the size of each, named or not.
    while (node.type != "Split" && !node.outputs.empty() &&
           node.outputs.back().empty())
      node.outputs.pop_back();
    auto named = llvm::find_if(
        node.outputs, [](const std::string &name) { return !name.empty(); });
    node.name = source.name().empty() && named != node.outputs.end()
                    ? *named
                    : scope.prefix + source.name();
    for (const pb::AttributeProto &attribute : source.attribute()) {
      if (attribute.ref_attr_name().empty())
        node.attributes[attribute.name()] = readAttribute(attribute);
      else if (auto given = scope.attributes.find(attribute.ref_attr_name());
               given != scope.attributes.end())
        node.attributes[attribute.name()] = given->second;
    }

    dropUnreadInputs(node);
    auto function = functions.find(node.type);
    if (function == functions.end())
      model.nodes.push_back(std::move(node));
    else if (failed(inlineCall(node, function->second, scope)))
      return failure();
  }
  return success();
}

LogicalResult ModelReader::inlineCall(const Node &call,
                                      const Function &function,
                                      const Scope &caller) {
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
  if (failed(readNodes(body, scope)))
    return failure();

  // A function may return one of its inputs, or one tensor twice.
  for (auto [inner, outer] : llvm::zip(body.output(), call.outputs))
    if (!outer.empty())
      model.nodes.push_back(
          {call.name, "Identity", scope.opset, {scope.rename(inner)}, {outer}});
  return success();
}

/// ONNX asks for sorted nodes, but graph editors append theirs at the end.
LogicalResult ModelReader::sortNodes() {
  llvm::StringSet<> written;
  auto write = [&](const std::string &name) -> LogicalResult {
    if (name.empty() || written.insert(name).second)
      return success();
    return emitError(location)
           << "tensor " << quoteName(name) << " is defined twice";
  };
  for (const auto &[name, tensor] : model.initializers)
    written.insert(name);
  for (const std::string &input : model.inputs)
    if (failed(write(input)))
      return failure();

  llvm::StringMap<SmallVector<size_t>> readers;
  std::vector<size_t> awaited(model.nodes.size());
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
  for (auto [i, node] : llvm::enumerate(model.nodes)) {
    for (const std::string &input : node.inputs) {
      if (input.empty() || written.contains(input))
        continue;
      readers[input].push_back(i);
      ++awaited[i];
    }
    if (awaited[i] == 0)
      ready.push(i);
  }

  std::vector<Node> sorted;
  while (!ready.empty()) {
    sorted.push_back(std::move(model.nodes[ready.top()]));
    ready.pop();
    for (const std::string &output : sorted.back().outputs) {
      if (failed(write(output)))
        return failure();
      for (size_t reader : readers.lookup(output))
        if (--awaited[reader] == 0)
          ready.push(reader);
    }
  }

  for (auto [node, count] : llvm::zip(model.nodes, awaited))
    if (count != 0)
      for (const std::string &input : node.inputs)
        if (!input.empty() && !written.contains(input))
          return emitError(location)
                 << "node " << quoteName(node.name) << " reads tensor "
                 << quoteName(input)
                 << ", which is undefined or part of a cycle";
  for (const std::string &output : model.outputs)
    if (output.empty() || !written.contains(output))
      return emitError(location)
             << "output " << quoteName(output) << " is undefined";
  model.nodes = std::move(sorted);
  return success();
}

/// No tensor of the graph can hold doubles, but some ops take them as
/// parameters. As initializers, they are read by those ops.
void ModelReader::storeDoubleConstants() {
  llvm::erase_if(model.nodes, [&](const Node &node) {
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
  readValues(graph);
  if (failed(checkFileCount(model.inputs.size(), lw::kMaxPorts, "inputs",
                            location)) ||
      failed(readFunctions()) ||
      failed(
          readNodes(graph, {getDefaultOpset(*proto).value_or(kNewestOpset)})) ||
      failed(sortNodes()))
    return failure();
  storeDoubleConstants();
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
  // A file that is cut between two fields parses, but the operator sets come
  // after the graph.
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
