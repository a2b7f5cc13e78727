//===- SavedCode.cpp - A compiled part as an EPContext node ---------------===//
//
// The node's `ep_cache_context` is a Prefix, the object and the part's source.
// Its inputs and outputs are in the order of the code's.
//
//===----------------------------------------------------------------------===//

#include "SavedCode.h"

#include "lanewise/runtime.h"

#include <climits>
#include <cstring>
#include <zlib.h>

namespace lanewise::ort {

namespace {
struct Prefix {
  /// Of all that follows the prefix.
  uint32_t checksum;
  uint32_t objectBytes;
};
} // namespace

static uint32_t getChecksum(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef *>(bytes.data()),
                 bytes.size());
}

Ort::Node savePart(const Part &part, const std::string &name) {
  size_t size = 0;
  const void *object =
      lanewise_artifact_object(part.code.artifact.get(), &size);
  std::string context(static_cast<const char *>(object), size);
  context += part.source;
  Prefix prefix = {getChecksum(context), uint32_t(size)};
  context.insert(0, reinterpret_cast<const char *>(&prefix), sizeof prefix);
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
  return {"EPContext", "com.microsoft", name,
          part.inputs, part.outputs,    attributes};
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
  if (getChecksum(rest) != prefix.checksum || prefix.objectBytes > rest.size())
    throw damaged();
  Part part = {getNames(node.GetInputs()), getNames(node.GetOutputs()),
               Compiler({}).load(rest.substr(0, prefix.objectBytes)),
               std::string(rest.substr(prefix.objectBytes))};
  if (part.inputs.size() != lanewise_model_input_count(part.code.model) ||
      part.outputs.size() > lanewise_model_output_count(part.code.model))
    throw damaged();
  return part;
}

} // namespace lanewise::ort
