//===- Options.cpp - What the code generator is asked for -----------------===//

#include "lanewise/Codegen/Options.h"

#include "lanewise/Codegen/Machine.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Operation.h"

using namespace mlir;
using namespace lanewise;

using Flag = std::pair<StringLiteral, bool CodegenOptions::*>;

static constexpr Flag flags[] = {
    {"fast", &CodegenOptions::fast},
    {"fusion", &CodegenOptions::fusion},
    {"threads", &CodegenOptions::threads},
    {"profile", &CodegenOptions::profile},
    {"in_place", &CodegenOptions::inPlace},
    {"half_precision", &CodegenOptions::halfPrecision}};

/// A module without `lwk.machine` may have these, and `cpu`, among its options.
static constexpr Flag features[] = {
    {"neon", &CodegenOptions::neon},
    {"in_order", &CodegenOptions::inOrder},
    {"dot_product", &CodegenOptions::dotProduct},
    {"half_float", &CodegenOptions::halfFloat},
    {"int8_matrix", &CodegenOptions::int8Matrix},
    {"host_fma", &CodegenOptions::hostFMA}};

template <typename Attr>
static Attr findEnclosing(Operation *op, StringRef name) {
  for (; op; op = op->getParentOp())
    if (auto attr = op->getAttrOfType<Attr>(name))
      return attr;
  return nullptr;
}

CodegenOptions CodegenOptions::lookup(Operation *op) {
  CodegenOptions options;
  if (auto fields = findEnclosing<DictionaryAttr>(op, attrName)) {
    if (auto cpu = fields.getAs<StringAttr>("cpu"))
      options.cpu = cpu.str();
    for (auto [name, member] : llvm::concat<const Flag>(flags, features))
      if (auto value = fields.getAs<BoolAttr>(name))
        options.*member = value.getValue();
  }
  if (auto machine =
          findEnclosing<lwk::MachineAttr>(op, lwk::machineAttrName)) {
    options.cpu = machine.getCpu();
    options.neon = machine.getNeon();
    options.inOrder = machine.getInOrder();
    options.dotProduct = machine.getDotProduct();
    options.halfFloat = machine.getHalfFloat();
    options.int8Matrix = machine.getInt8Matrix();
    options.hostFMA = machine.getHostFma();
  }
  return options;
}

lwk::MachineAttr CodegenOptions::describeMachine(MLIRContext *context) const {
  context->getOrLoadDialect<lwk::KernelDialect>();
  return fillInCosts(lwk::MachineAttr::get(
      context, cpu, neon, inOrder, neon && dotProduct, neon && halfFloat,
      neon && int8Matrix, hostFMA, /*issue=*/nullptr, /*memory=*/nullptr));
}

void CodegenOptions::attachTo(Operation *module) const {
  Builder builder(module);
  NamedAttrList fields;
  for (auto [name, member] : flags)
    fields.set(name, builder.getBoolAttr(this->*member));
  module->setAttr(attrName, fields.getDictionary(module->getContext()));
  module->setAttr(lwk::machineAttrName, describeMachine(module->getContext()));
}
