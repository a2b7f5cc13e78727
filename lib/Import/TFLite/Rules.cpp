//===- Rules.cpp - The table of TFLite ops --------------------------------===//

#include "Node.h"

using namespace mlir;

namespace lanewise::tflite {

static const std::map<schema::Opcode, Rule> &getRules() {
  static const auto rules = [] {
    std::map<schema::Opcode, Rule> byOpcode;
    for (auto *getFamily :
         {getConstantRules, getControlRules, getCustomRules,
          getElementwiseRules, getIndexingRules, getLayerRules, getPartRules,
          getRecurrentRules, getReductionRules, getSelectionRules,
          getShapeRules, getSignalRules})
      for (const Rule &rule : getFamily())
        byOpcode.emplace(rule.opcode, rule);
    return byOpcode;
  }();
  return rules;
}

const Rule *findRule(const ModelFile &file, unsigned node,
                     const ImportOptions &options) {
  auto found = getRules().find(file.getOpcode(node));
  StringRef name = file.getCustomName(node);
  if (found == getRules().end() ||
      (found->first == schema::Opcode::CUSTOM &&
       name != kTransposedConvWithBias && name != kDetection &&
       !options.customOps.contains(name.str())))
    return nullptr;
  return &found->second;
}

Role getRole(const Rule &rule, size_t input) {
  return rule.roles.empty()
             ? Role::Other
             : rule.roles[std::min(input, rule.roles.size() - 1)];
}

bool Rule::hasEffects() const {
  using enum schema::Opcode;
  return llvm::is_contained(
      {ASSIGN_VARIABLE, CALL_ONCE, IF, STABLEHLO_COMPOSITE, WHILE}, opcode);
}

} // namespace lanewise::tflite

std::vector<lanewise::SupportedOp> lanewise::getSupportedTFLiteOps() {
  std::vector<SupportedOp> ops;
  for (const auto &[opcode, rule] : tflite::getRules())
    ops.push_back(
        {tflite::schema::EnumNameOpcode(opcode), rule.types, rule.notes});
  llvm::sort(ops, [](const SupportedOp &a, const SupportedOp &b) {
    return a.name < b.name;
  });
  return ops;
}
