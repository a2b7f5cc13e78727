//===- CustomOps.cpp - The rule for TFLite's custom ops -------------------===//

#include "Node.h"

using namespace mlir;

namespace lanewise::tflite {

static Tensors convertCustom(Node &n) {
  auto bound =
      n.importOptions.customOps.find(n.file.getCustomName(n.number).str());
  if (bound == n.importOptions.customOps.end())
    return n.file.getCustomName(n.number) == kDetection
               ? convertDetection(n)
               : Tensors{convertTransposedConvWithBias(n)};
  const SourceGraph::Node &node = n.file.graph.nodes[n.number];
  Tensors given = n.inputs;
  llvm::erase_if(given, [](Tensor input) { return !input; });
  for (auto [tensor, input] : llvm::zip(node.inputs, given))
    if (input.shape() != n.file.getStoredShape(tensor))
      return {n.fail("only the file knows the shapes of its outputs, so its "
                     "inputs must keep theirs")};
  SmallVector<Type> types;
  for (unsigned tensor : node.outputs) {
    FailureOr<RankedTensorType> type = n.file.getType(tensor, n.getLoc());
    if (failed(type))
      return {n.abandon()};
    types.push_back(*type);
  }
  return n.call(bound->second, given, types, n.file.getCustomOptions(n.number));
}

std::vector<Rule> getCustomRules() {
  using enum schema::Opcode;
  using enum Role;
  // clang-format off
  return {
    {CUSTOM, convertCustom, AnyType, {Optional}, {},
     "`TFLite_Detection_PostProcess`, MediaPipe's `Convolution2DTransposeBias`, and those that `--custom-op` binds", Last::Repeated},
  };
  // clang-format on
}

} // namespace lanewise::tflite
