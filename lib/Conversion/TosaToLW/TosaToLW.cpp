//===- TosaToLW.cpp - Converts TOSA to lw ---------------------------------===//

#include "lanewise/Conversion/TosaToLW.h"

#include "Operators.h"
#include "lanewise/Conversion/Attempt.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lanewise::from_tosa {

Tensor OpConverter::refuse(const Twine &reason) {
  return fail("'" + op->getName().getStringRef() +
              "' is not supported: " + reason);
}

Shape OpConverter::getConstant(unsigned operand, StringRef name) {
  Value source = op->getOperand(operand);
  auto shapeType = dyn_cast<tosa::shapeType>(source.getType());
  std::optional<Shape> values = operands[operand].getIntegers();
  if (auto shape = source.getDefiningOp<tosa::ConstShapeOp>())
    values = llvm::to_vector(shape.getValues().getValues<int64_t>());
  if (values)
    return *values;
  refuse("its " + name + " must be a constant");
  return Shape(shapeType ? shapeType.getRank() : 1, 0);
}

int64_t OpConverter::getZeroPoint(unsigned operand) {
  if (lw::isFloat(operands[operand].element()))
    return 0;
  return getConstant(operand, "zero point").front();
}

bool OpConverter::ignoresNaN() const {
  auto mode = op->getAttrOfType<tosa::NanPropagationModeAttr>("nan_mode");
  return mode && mode.getValue() == tosa::NanPropagationMode::IGNORE &&
         lw::isFloat(operands.front().element());
}

namespace {

const std::map<StringRef, const Operator *> &getTable() {
  static const auto table = [] {
    std::map<StringRef, const Operator *> rows;
    for (ArrayRef<Operator> family :
         {getElementwiseOperators(), getStructuredOperators()})
      for (const Operator &row : family)
        rows[row.name] = &row;
    return rows;
  }();
  return table;
}

/// Whether `op` is for this pass. A scalar `tosa.apply_scale` is not:
/// upstream's lowering leaves it in linalg bodies, and it is compiled with
/// those.
bool isTosa(Operation *op) {
  return isa_and_present<tosa::TosaDialect>(op->getDialect()) &&
         !(isa<tosa::ApplyScaleOp>(op) &&
           op->getResult(0).getType().isInteger());
}

/// TOSA's 4-bit weights and 48-bit sums are held in the next wider type.
Type getHoldingType(Type element) {
  auto integer = dyn_cast<IntegerType>(lw::getPlainType(element));
  if (integer && (integer.getWidth() == 4 || integer.getWidth() == 48))
    return IntegerType::get(element.getContext(),
                            integer.getWidth() == 4 ? 8 : 64);
  return lw::getPlainType(element);
}

bool isWidened(Value value) {
  Type element = getElementTypeOrSelf(value);
  return getHoldingType(element) != lw::getPlainType(element);
}

/// Builds the `lw` ops for each TOSA op in order. The TOSA ops are replaced and
/// erased only afterwards.
class Conversion {
public:
  /// With `partial`, an op that has no conversion stays.
  Conversion(bool partial, bool report) : partial(partial), report(report) {}

  LogicalResult run(Operation *root);

private:
  LogicalResult checkTypes(Operation *op);
  Tensor getOperand(OpConverter &converter, Value operand);
  LogicalResult convert(Operation *op);
  void convertOrLeave(Operation *op);
  bool mustStay(Operation *op) const;
  LogicalResult replaceOutsideUses(Value value);

  bool partial, report;
  /// Null where the conversion has failed.
  DenseMap<Value, Value> converted;
};

LogicalResult Conversion::checkTypes(Operation *op) {
  auto refuse = [&] {
    return emitError(op->getLoc())
           << "'" << op->getName() << "' is not supported: ";
  };
  for (Type type : llvm::concat<Type>(llvm::to_vector(op->getOperandTypes()),
                                      llvm::to_vector(op->getResultTypes()))) {
    auto tensor = dyn_cast<TensorType>(type);
    if (!tensor)
      continue;
    if (!tensor.hasStaticShape())
      return refuse() << type
                      << " has open dimensions; pin the inputs with --shape";
    if (failed(lw::verifyTensorType(
            tensor.clone(getHoldingType(tensor.getElementType())), refuse)))
      return failure();
  }
  return success();
}

Tensor Conversion::getOperand(OpConverter &converter, Value operand) {
  if (!isa<TensorType>(operand.getType()))
    return {converter, nullptr};
  if (converted.contains(operand))
    return {converter, converted.lookup(operand)};
  if (isWidened(operand))
    return converter.refuse("4- and 48-bit integers must come from TOSA ops");
  return Tensor(converter, operand)
      .bitcast(getHoldingType(getElementTypeOrSelf(operand)));
}

LogicalResult Conversion::convert(Operation *op) {
  if (isa<tosa::ConstShapeOp, tosa::YieldOp>(op))
    return success();
  for (Value result : op->getResults())
    converted[result] = nullptr;
  auto row = getTable().find(op->getName().stripDialect());
  if (row == getTable().end())
    return emitError(op->getLoc())
           << "'" << op->getName() << "' is not supported";
  if (failed(checkTypes(op)))
    return failure();
  if (llvm::any_of(op->getOperands(), [&](Value operand) {
        return converted.contains(operand) && !converted.lookup(operand);
      }))
    return failure();

  OpConverter converter(op);
  for (Value operand : op->getOperands())
    converter.operands.push_back(getOperand(converter, operand));
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  converter.resultElement = getHoldingType(type.getElementType());
  converter.resultShape = Shape(type.getShape());
  if (!converter.operands.empty() &&
      !(getTypeFamily(converter.operands[0].element()) & row->second->types))
    converter.refuse("it takes " + describeTypeFamilies(row->second->types));
  if (converter.hasFailed())
    return failure();

  Tensor result = row->second->convert(converter);
  if (result.shape() != converter.resultShape ||
      result.element() != converter.resultElement)
    converter.refuse(
        llvm::formatv("its operands do not give a {0}", Type(type)));
  if (converter.hasFailed())
    return failure();
  converted[op->getResult(0)] = result;
  return success();
}

void Conversion::convertOrLeave(Operation *op) {
  Operation *previous = op->getPrevNode();
  std::optional<std::string> obstacle =
      findObstacle(op->getContext(), [&] { return convert(op); });
  if (!obstacle)
    return;
  while (op->getPrevNode() != previous)
    op->getPrevNode()->erase();
  for (Value result : op->getResults())
    converted.erase(result);
  if (report)
    emitRemark(op->getLoc()) << "left '" << op->getName() << "': " << *obstacle;
}

/// Whether a partial conversion must keep `op`. Besides the unconverted ops, it
/// keeps those that give them constants or 4- and 48-bit integers.
bool Conversion::mustStay(Operation *op) const {
  if (isa<tosa::ConstOp, tosa::ConstShapeOp>(op)) {
    if (op->use_empty())
      return false;
    if (llvm::any_of(op->getUsers(), isTosa))
      return true;
  }
  return op->getNumResults() == 0 || !converted.contains(op->getResult(0)) ||
         (isWidened(op->getResult(0)) && !op->use_empty());
}

LogicalResult Conversion::replaceOutsideUses(Value value) {
  if (value.use_empty())
    return success();
  OpConverter converter(value.getDefiningOp());
  if (!converted.contains(value) || isWidened(value))
    converter.refuse("shapes and 4- and 48-bit integers must go to TOSA ops");
  Tensor result = Tensor(converter, converted.lookup(value))
                      .bitcast(getElementTypeOrSelf(value));
  if (converter.hasFailed())
    return failure();
  value.replaceAllUsesWith(result);
  return success();
}

LogicalResult Conversion::run(Operation *root) {
  SmallVector<Operation *> ops;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isTosa(op))
      ops.push_back(op);
  });
  bool isComplete = true;
  for (Operation *op : ops) {
    if (partial)
      convertOrLeave(op);
    else
      isComplete &= succeeded(convert(op));
  }
  if (!isComplete)
    return failure();

  for (Operation *op : llvm::reverse(ops)) {
    if (partial && mustStay(op))
      continue;
    for (Value result : op->getResults())
      if (failed(replaceOutsideUses(result)))
        return failure();
    op->erase();
  }
  // Zero points, multipliers and the like have become attributes.
  root->walk([](lw::ConstantOp constant) {
    if (constant.use_empty())
      constant.erase();
  });
  return success();
}

struct ConvertTosaToLW : PassWrapper<ConvertTosaToLW, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ConvertTosaToLW)

  ConvertTosaToLW() = default;
  /// The pass manager copies the options' values by itself.
  ConvertTosaToLW(const ConvertTosaToLW &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "convert-tosa-to-lw"; }
  StringRef getDescription() const override {
    return "Convert TOSA ops to lw ops";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<lw::LWDialect>();
  }
  void runOnOperation() override {
    if (failed(Conversion(partial, report).run(getOperation())))
      signalPassFailure();
  }

  Option<bool> partial{*this, "partial",
                       llvm::cl::desc("Leave the ops that have no conversion")};
  Option<bool> report{*this, "report",
                      llvm::cl::desc("Remark on each op that stays")};
};

} // namespace
} // namespace lanewise::from_tosa

std::unique_ptr<Pass> lanewise::createConvertTosaToLWPass() {
  return std::make_unique<from_tosa::ConvertTosaToLW>();
}

std::vector<lanewise::SupportedOp> lanewise::getSupportedTosaOps() {
  std::vector<SupportedOp> ops;
  for (const auto &[name, row] : from_tosa::getTable())
    ops.push_back({name, row->types, row->notes});
  return ops;
}
