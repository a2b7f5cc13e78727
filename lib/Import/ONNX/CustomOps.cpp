//===- CustomOps.cpp - Nodes that a user's C function computes ------------===//

#include "CustomOps.h"

#include "lanewise/Import/SourceGraph.h"
#include "llvm/Support/JSON.h"

using namespace mlir;

namespace lanewise::onnx {

std::optional<StringRef> findCustomFunction(const Node &node,
                                            const ImportOptions &options) {
  for (StringRef name :
       {StringRef(node.type), StringRef(node.type).rsplit('.').second})
    if (auto found = options.customOps.find(name.str());
        found != options.customOps.end())
      return found->second;
  return std::nullopt;
}

/// The node's attributes as a JSON object.
static std::string formatAttributes(const Node &node, NodeBuilder &n) {
  auto toText = [](const std::string &text) {
    return llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text);
  };
  llvm::json::Object object;
  for (const auto &[name, attribute] : node.attributes) {
    llvm::json::Value &value = object[toText(name)];
    std::visit(
        llvm::makeVisitor(
            [&](int64_t number) { value = number; },
            [&](float number) { value = number; },
            [&](const std::string &text) { value = toText(text); },
            [&](const Shape &numbers) { value = llvm::json::Array(numbers); },
            [&](const SmallVector<float> &numbers) {
              value = llvm::json::Array(numbers);
            },
            [&](const std::vector<std::string> &texts) {
              value = llvm::json::Array(llvm::map_range(texts, toText));
            },
            [&](const auto &) {
              n.refuse("attribute " + quoteName(name) +
                       " holds neither numbers nor text");
            }),
        attribute);
  }
  return llvm::formatv("{0}", llvm::json::Value(std::move(object)));
}

Tensor callCustomFunction(StringRef function, const Node &node,
                          const Model &model,
                          const llvm::StringMap<Size> &namedSizes,
                          NodeBuilder &n) {
  SmallVector<Type> types;
  for (const std::string &output : node.outputs) {
    auto declared = model.declarations.find(output);
    Type element =
        declared == model.declarations.end()
            ? nullptr
            : getElementType(declared->second.elementType, *n.getContext());
    auto refuse = [&] {
      return n.refuse("its output " + quoteName(output) +
                      " needs a type and a shape in the graph's value_info");
    };
    if (!element || !declared->second.shape)
      return refuse();
    Shape shape = *declared->second.shape;
    for (auto [size, name] : llvm::zip(shape, declared->second.sizeNames)) {
      if (ShapedType::isStatic(size))
        continue;
      if (!namedSizes.contains(name))
        return refuse();
      size = n.getFixed(namedSizes.at(name));
    }
    types.push_back(n.getTensorType(shape, element));
  }
  Tensors given = n.inputs;
  llvm::erase_if(given, [](Tensor input) { return !input; });
  return n.giveAll(n.call(function, given, types, formatAttributes(node, n)));
}

} // namespace lanewise::onnx
