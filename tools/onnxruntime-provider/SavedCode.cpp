//===- SavedCode.cpp - A compiled part as an EPContext node ---------------===//
//
// The node's `ep_cache_context` is a Prefix, the object, the part's options and
// its source. The node's first inputs and outputs are those of the code.
//
//===----------------------------------------------------------------------===//

#include "SavedCode.h"

#include "lanewise/runtime.h"

#include <climits>
#include <cstring>
#include <sstream>
#include <zlib.h>

namespace lanewise::ort {

namespace {
struct Prefix {
  /// Of all that follows this field.
  uint32_t checksum;
  uint32_t inputCount, objectBytes, optionBytes;
};
} // namespace

static uint32_t getChecksum(std::string_view context) {
  context.remove_prefix(sizeof Prefix::checksum);
  return crc32_z(0, reinterpret_cast<const Bytef *>(context.data()),
                 context.size());
}

/// Leaves out the CPU: code that is compiled later is for the machine it is on.
static std::string writeOptions(const Options &options) {
  std::ostringstream text;
  for (const auto &[name, value] : options)
    if (name != "cpu")
      text << name << ' ' << value << ' ';
  return text.str();
}

static Options readOptions(const std::string &text) {
  Options options;
  std::istringstream words(text);
  for (std::string name, value; words >> name >> value;)
    options.emplace_back(name, value);
  return options;
}

Ort::Node savePart(const Part &part, const std::string &name,
                   const std::vector<std::string> &initializers) {
  std::vector<std::string> inputs = part.inputs;
  inputs.insert(inputs.end(), initializers.begin(), initializers.end());
  size_t size = 0;
  const void *object =
      lanewise_artifact_object(part.code.artifact.get(), &size);
  std::string options = writeOptions(part.options);
  Prefix prefix = {0, uint32_t(inputs.size()), uint32_t(size),
                   uint32_t(options.size())};
  std::string context(reinterpret_cast<const char *>(&prefix), sizeof prefix);
  context.append(static_cast<const char *>(object), size)
      .append(options)
      .append(part.source);
  prefix.checksum = getChecksum(context);
  std::memcpy(context.data(), &prefix, sizeof prefix);
  if (context.size() > INT_MAX)
    throw std::runtime_error("the code is over 2 GiB, and cannot be saved");

  std::vector<Ort::OpAttr> attributes;
  auto addText = [&](const char *key, std::string_view text) {
    attributes.emplace_back(key, text.data(), text.size(), ORT_OP_ATTR_STRING);
  };
  addText("source", providerName);
  addText("ep_sdk_version", lanewise_compiler_version());
  addText("ep_cache_context", context);
  int64_t isEmbedded = 1;
  attributes.emplace_back("embed_mode", &isEmbedded, 1, ORT_OP_ATTR_INT);
  return {"EPContext", "com.microsoft", name, inputs, part.outputs, attributes};
}

/// Empty if the node has no such text.
static std::string readText(Ort::ConstNode node, const std::string &key) {
  Ort::ConstOpAttr attribute;
  std::string text;
  return node.GetAttributeByName(key, attribute).IsOK() && attribute &&
                 attribute.GetValue(text).IsOK()
             ? text
             : "";
}

bool holdsSavedCode(Ort::ConstNode node) {
  return node.GetOperatorType() == "EPContext" &&
         readText(node, "source") == providerName;
}

static std::vector<std::string>
getNames(const std::vector<Ort::ConstValueInfo> &values) {
  std::vector<std::string> names;
  for (Ort::ConstValueInfo value : values)
    names.push_back(value ? value.GetName() : "");
  return names;
}

Part restorePart(Ort::ConstNode node) {
  auto damaged = [&] {
    return std::runtime_error("the saved code of node '" + node.GetName() +
                              "' is damaged");
  };
  std::string context = readText(node, "ep_cache_context");
  Prefix prefix;
  if (context.size() < sizeof prefix)
    throw damaged();
  std::memcpy(&prefix, context.data(), sizeof prefix);
  std::string_view rest = std::string_view(context).substr(sizeof prefix);
  size_t sourceStart = size_t(prefix.objectBytes) + prefix.optionBytes;
  if (getChecksum(context) != prefix.checksum || sourceStart > rest.size())
    throw damaged();
  Part part = {getNames(node.GetInputs()), getNames(node.GetOutputs()),
               Compiler({}).load(rest.substr(0, prefix.objectBytes)),
               std::string(rest.substr(sourceStart)),
               readOptions(std::string(
                   rest.substr(prefix.objectBytes, prefix.optionBytes)))};
  if (part.inputs.size() != prefix.inputCount ||
      part.outputs.size() > lanewise_model_output_count(part.code.model))
    throw damaged();
  part.inputs.resize(lanewise_model_input_count(part.code.model));
  return part;
}

} // namespace lanewise::ort
