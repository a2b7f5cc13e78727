//===- ImportedFunction.cpp - The function that importers fill ------------===//

#include "lanewise/Import/ImportedFunction.h"

using namespace mlir;

namespace lanewise {

ImportedFunction::ImportedFunction(OpBuilder &builder, Location file)
    : module(ModuleOp::create(file)) {
  builder.setInsertionPointToEnd(module->getBody());
  function = func::FuncOp::create(builder, file, "main",
                                  builder.getFunctionType({}, {}));
  builder.setInsertionPointToEnd(function.addEntryBlock());
}

DictionaryAttr ImportedFunction::getNameAttr(StringRef name) {
  Builder builder(function.getContext());
  return builder.getDictionaryAttr(
      builder.getNamedAttr("lw.name", builder.getStringAttr(name)));
}

Value ImportedFunction::addInput(StringRef name, Type type, Location loc) {
  inputNames.push_back(getNameAttr(name));
  return getBody().addArgument(type, loc);
}

void ImportedFunction::addOutput(StringRef name, Value value) {
  outputNames.push_back(getNameAttr(name));
  outputs.push_back(value);
}

OwningOpRef<ModuleOp> ImportedFunction::finish() {
  auto builder = OpBuilder::atBlockEnd(&getBody());
  func::ReturnOp::create(builder, function.getLoc(), outputs);
  function.setType(builder.getFunctionType(getBody().getArgumentTypes(),
                                           ValueRange(outputs).getTypes()));
  function.setAllArgAttrs(inputNames);
  function.setAllResultAttrs(outputNames);
  return std::move(module);
}

} // namespace lanewise
