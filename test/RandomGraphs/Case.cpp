//===- Case.cpp - A graph together with its inputs ------------------------===//

#include "Case.h"

#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Dialect/LW/Types.h"

#include "mlir/Parser/Parser.h"

using namespace mlir;

namespace lanewise::search {

static constexpr StringLiteral valueAttrName = "test.value";

Case Case::createEmpty(MLIRContext &context) {
  OpBuilder builder(&context);
  Location loc = builder.getUnknownLoc();
  Case empty = {ModuleOp::create(loc), {}};
  builder.setInsertionPointToStart(empty.module->getBody());
  auto entry = func::FuncOp::create(builder, loc, "main",
                                    builder.getFunctionType({}, {}));
  builder.setInsertionPointToStart(entry.addEntryBlock());
  func::ReturnOp::create(builder, loc);
  return empty;
}

FailureOr<Case> Case::read(StringRef path, MLIRContext &context) {
  Case result = {parseSourceFile<ModuleOp>(path, &context), {}};
  if (!result.module)
    return failure();
  func::FuncOp entry = result.getEntry();
  if (!entry)
    return result.module->emitError("a case needs a function @main");
  for (auto [index, type] : llvm::enumerate(entry.getArgumentTypes())) {
    auto value = dyn_cast_or_null<ElementsAttr>(
        entry.removeArgAttr(index, valueAttrName));
    auto constant = value ? lw::ConstantBytes::get(value) : std::nullopt;
    if (!constant)
      return entry.emitError()
             << "argument " << index << " has no " << valueAttrName;
    result.inputs.push_back(
        {cast<RankedTensorType>(type).clone(value.getShapedType().getShape()),
         constant->bytes().vec()});
  }
  return result;
}

void Case::print(raw_ostream &out) const {
  Case copy = clone();
  for (auto [index, input] : llvm::enumerate(inputs))
    copy.getEntry().setArgAttr(index, valueAttrName,
                               lw::getStorageAttr(input.type, input.bytes));
  copy.module->print(out);
}

func::FuncOp Case::getEntry() const {
  return module.get().lookupSymbol<func::FuncOp>("main");
}

SmallVector<Operation *> Case::getOps() const {
  return llvm::to_vector(
      llvm::make_pointer_range(getEntry().front().without_terminator()));
}

SmallVector<Value> Case::getResults() const {
  return getEntry().front().getTerminator()->getOperands();
}

Value Case::addInput(Type type, TensorValue value) {
  inputs.push_back(std::move(value));
  Value argument = getEntry().front().addArgument(type, module->getLoc());
  setResults(getResults());
  return argument;
}

void Case::setResults(ValueRange results) {
  Block &body = getEntry().front();
  body.getTerminator()->setOperands(results);
  getEntry().setType(FunctionType::get(
      module->getContext(), body.getArgumentTypes(), results.getTypes()));
}

void Case::prune() {
  SmallVector<Operation *> ops = getOps();
  for (Operation *op : llvm::reverse(ops))
    if (op->use_empty())
      op->erase();
  Block &body = getEntry().front();
  for (unsigned index : llvm::reverse(llvm::seq(body.getNumArguments()))) {
    if (body.getArgument(index).use_empty()) {
      body.eraseArgument(index);
      inputs.erase(inputs.begin() + index);
    }
  }
  setResults(getResults());
}

FailureOr<TensorValue> evaluateOp(Operation *op,
                                  ArrayRef<TensorValue> operands) {
  Case alone = Case::createEmpty(*op->getContext());
  Operation *copy =
      OpBuilder::atBlockBegin(&alone.getEntry().front()).clone(*op);
  for (auto [use, value] : llvm::zip_equal(copy->getOpOperands(), operands))
    use.set(alone.addInput(use.get().getType(), value));
  alone.setResults(copy->getResults());
  auto results = interpret(alone.getEntry(), alone.inputs);
  if (failed(results))
    return failure();
  return std::move(results->front());
}

TensorValue makeTensor(RankedTensorType type,
                       function_ref<long double(int64_t)> getStored) {
  TensorValue value = {type, std::vector<char>(lw::getByteSize(type))};
  unsigned width = lw::getElementBytes(type);
  auto floats = dyn_cast<FloatType>(type.getElementType());
  for (int64_t index : llvm::seq(type.getNumElements())) {
    uint64_t bits;
    if (floats) {
      APFloat real(static_cast<double>(getStored(index)));
      bool inexact;
      real.convert(floats.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                   &inexact);
      bits = real.bitcastToAPInt().getZExtValue();
    } else {
      bits = int64_t(getStored(index));
    }
    std::memcpy(&value.bytes[index * width], &bits, width);
  }
  return value;
}

} // namespace lanewise::search
