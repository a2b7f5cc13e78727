//===- Options.cpp - What the code generator is asked for -----------------===//

#include "lanewise/Codegen/Options.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/Operation.h"

using namespace mlir;
using namespace lanewise;

static constexpr std::pair<StringLiteral, bool CodegenOptions::*> switches[] = {
    {"neon", &CodegenOptions::neon},
    {"in_order", &CodegenOptions::inOrder},
    {"dot_product", &CodegenOptions::dotProduct},
    {"half_float", &CodegenOptions::halfFloat},
    {"fast", &CodegenOptions::fast},
    {"fusion", &CodegenOptions::fusion},
    {"threads", &CodegenOptions::threads},
    {"profile", &CodegenOptions::profile},
    {"in_place", &CodegenOptions::inPlace},
    {"host_fma", &CodegenOptions::hostFMA}};

CodegenOptions CodegenOptions::lookup(Operation *op) {
  CodegenOptions options;
  DictionaryAttr fields;
  for (; op && !fields; op = op->getParentOp())
    fields = op->getAttrOfType<DictionaryAttr>(attrName);
  if (!fields)
    return options;
  if (auto cpu = fields.getAs<StringAttr>("cpu"))
    options.cpu = cpu.str();
  for (auto [name, member] : switches)
    if (auto value = fields.getAs<BoolAttr>(name))
      options.*member = value.getValue();
  return options;
}

void CodegenOptions::attachTo(Operation *module) const {
  Builder builder(module);
  NamedAttrList fields;
  fields.set("cpu", builder.getStringAttr(cpu));
  for (auto [name, member] : switches)
    fields.set(name, builder.getBoolAttr(this->*member));
  module->setAttr(attrName, fields.getDictionary(module->getContext()));
}
