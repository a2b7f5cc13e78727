//===- MutateGraph.cpp - Changes the ops, types and attributes of lw text -===//
//
// A graph is written in the generic form, which parses even if it is invalid.
//
//===----------------------------------------------------------------------===//

#include "Mutate.h"
#include "Targets.h"

#include "lanewise/Dialect/LW/LWOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;

namespace lanewise::fuzz {
namespace {

constexpr size_t kMaxOps = 6;

RankedTensorType getType(Value value) {
  return cast<RankedTensorType>(value.getType());
}

class Mutator {
public:
  Mutator(func::FuncOp function, Random &random)
      : function(function), body(function.front()),
        builder(body.getTerminator()), random(random) {}

  void change();
  void borrow(Operation &op);
  /// Makes the shapes and the signature follow from what was changed.
  void repair();

private:
  void changeAttribute(Operation *op);
  Attribute changeValue(Attribute old);
  bool trySet(Operation *op, StringAttr name, Attribute value);
  void changeKind(Operation *op);
  void changeOperands(Operation *op);
  void changeSize(ArrayRef<Value> values);
  void changeShape(Value value);
  void changeElements(ArrayRef<Value> values, Type old);
  void makeConstant(Value value);

  int64_t drawSize(int64_t old);
  Type drawElement(RankedTensorType old);
  Type drawQuantized(RankedTensorType old);
  ElementsAttr drawContents(RankedTensorType type);
  SmallVector<Value> getValuesBefore(Operation *end);
  InFlightDiagnostic ignore() { return emitError(function.getLoc()); }

  func::FuncOp function;
  Block &body;
  OpBuilder builder;
  Random &random;
};

SmallVector<Value> Mutator::getValuesBefore(Operation *end) {
  SmallVector<Value> values(body.getArguments());
  for (Operation &op : llvm::make_range(body.begin(), end->getIterator()))
    values.push_back(op.getResult(0));
  return values;
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

int64_t Mutator::drawSize(int64_t old) {
  int64_t size = random.changeInteger(old);
  return size < 0 ? ShapedType::kDynamic : size;
}

Type Mutator::drawQuantized(RankedTensorType old) {
  using quant::QuantizedType;
  auto like = dyn_cast<QuantizedType>(old.getElementType());
  bool keepsStorage = like && !random.oneIn(3);
  bool isSigned = keepsStorage ? like.isSigned() : !random.oneIn(3);
  unsigned bits = keepsStorage ? like.getStorageTypeIntegralWidth()
                               : random.pick({8, 8, 8, 16, 16, 32});
  int64_t min = QuantizedType::getDefaultMinimumForInteger(isSigned, bits),
          max = QuantizedType::getDefaultMaximumForInteger(isSigned, bits);
  auto drawZeroPoint = [&] {
    return random.pick<int64_t>({0, 0, min, max, random.changeInteger(0)});
  };
  // The quant dialect itself takes no other scale.
  auto drawScale = [&] {
    float scale = std::abs(random.changeFloat(0.05F));
    return std::isfinite(scale) && scale > 0 ? scale : 1;
  };
  int64_t low = min, high = max;
  if (random.oneIn(8)) {
    low = random.between(min, max - 1);
    high = random.between(low + 1, max);
  }
  Type storage = builder.getIntegerType(bits);
  Type expressed =
      random.oneIn(16) ? builder.getF16Type() : builder.getF32Type();
  auto error = [&] { return ignore(); };
  if (old.getRank() == 0 || !random.oneIn(6))
    return quant::UniformQuantizedType::getChecked(error, isSigned, storage,
                                                   expressed, drawScale(),
                                                   drawZeroPoint(), low, high);
  auto axis = int32_t(random.below(old.getRank()));
  SmallVector<double> scales(std::clamp<int64_t>(old.getDimSize(axis), 1, 40));
  SmallVector<int64_t> zeroPoints(scales.size(), drawZeroPoint());
  std::ranges::generate(scales, drawScale);
  return quant::UniformQuantizedPerAxisType::getChecked(
      error, isSigned, storage, expressed, scales, zeroPoints, axis, low, high);
}

Type Mutator::drawElement(RankedTensorType old) {
  if (random.oneIn(3) || (lw::isQuantized(old) && random.oneIn(2)))
    if (Type quantized = drawQuantized(old))
      return quantized;
  if (random.oneIn(24))
    return random.pick<Type>({builder.getF64Type(), builder.getIndexType(),
                              builder.getI4Type(),
                              builder.getIntegerType(8, /*isSigned=*/true)});
  if (random.oneIn(3))
    return random.oneIn(2) ? builder.getF32Type() : builder.getF16Type();
  return random.oneIn(3)
             ? builder.getIntegerType(random.pick({8, 16, 32}), false)
             : builder.getIntegerType(random.pick({1, 8, 16, 32, 64}));
}

/// Changes one size wherever `values` have it.
void Mutator::changeSize(ArrayRef<Value> values) {
  ArrayRef<int64_t> sizes = getType(random.pick(values)).getShape();
  int64_t from = sizes.empty() ? 1 : random.pick(sizes), to = drawSize(from);
  for (Value value : values) {
    lw::Shape shape(getType(value).getShape());
    llvm::replace(shape, from, to);
    value.setType(getType(value).clone(shape));
  }
}

void Mutator::changeShape(Value value) {
  lw::Shape shape(getType(value).getShape());
  random.changeList(shape, [&](int64_t old) { return drawSize(old); });
  value.setType(getType(value).clone(shape));
}

void Mutator::changeElements(ArrayRef<Value> values, Type old) {
  Type element = drawElement(cast<RankedTensorType>(old));
  for (Value value : values)
    if (getElementTypeOrSelf(value) == getElementTypeOrSelf(old))
      value.setType(getType(value).clone(element));
}

/// A splat if it is large; null if `type` can have no constant.
ElementsAttr Mutator::drawContents(RankedTensorType type) {
  if (!type.hasStaticShape() ||
      failed(lw::verifyTensorType(type, [&] { return ignore(); })))
    return nullptr;
  bool isSplat = type.getNumElements() > 600 || random.oneIn(4);
  int64_t count = isSplat ? std::min<int64_t>(type.getNumElements(), 1)
                          : type.getNumElements();
  RankedTensorType storage = type.clone(lw::getStorageType(type));
  Type element = storage.getElementType();
  SmallVector<Attribute> values(count);
  std::ranges::generate(values, [&]() -> Attribute {
    if (lw::isFloat(type))
      return builder.getFloatAttr(element, random.changeFloat(1));
    int64_t number =
        std::clamp(random.changeInteger(0), lw::getStorageMin(type),
                   lw::getStorageMax(type));
    return IntegerAttr::get(element,
                            APInt(64, number).trunc(lw::getStorageBits(type)));
  });
  return DenseElementsAttr::get(storage, values);
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

/// The parser refuses an attribute of the wrong kind, so no op can hold one.
bool Mutator::trySet(Operation *op, StringAttr name, Attribute value) {
  NamedAttrList trial;
  trial.set(name, value);
  if (failed(
          op->getName().verifyInherentAttrs(trial, [&] { return ignore(); })))
    return false;
  op->setAttr(name, value);
  return true;
}

Attribute Mutator::changeValue(Attribute old) {
  return llvm::TypeSwitch<Attribute, Attribute>(old)
      .Case([&](IntegerAttr number) {
        unsigned bits = number.getValue().getBitWidth();
        int64_t value = bits < 64 && !random.oneIn(8)
                            ? random.between(0, 5) // An enumerator.
                            : random.changeInteger(number.getInt());
        return IntegerAttr::get(number.getType(), APInt(64, value).trunc(bits));
      })
      .Case([&](FloatAttr number) {
        return builder.getFloatAttr(number.getType(), random.changeFloat(-1));
      })
      .Case<DenseI64ArrayAttr, DenseI32ArrayAttr>([&](auto list) {
        auto values = llvm::to_vector(list.asArrayRef());
        random.changeIntegers(values);
        return decltype(list)::get(list.getContext(), values);
      })
      .Default(old);
}

void Mutator::changeAttribute(Operation *op) {
  ArrayRef<StringAttr> names = op->getName().getAttributeNames();
  if (names.empty() || isa<lw::ConstantOp>(op))
    return changeShape(op->getResult(0));
  StringAttr name = random.pick(names);
  if (Attribute old = op->getAttr(name)) {
    if (isa<UnitAttr>(old) || (isa<DenseArrayAttr>(old) && random.oneIn(10)))
      op->removeAttr(name);
    else
      trySet(op, name, changeValue(old));
    return;
  }

  // Nothing tells what kind an absent attribute has, so each is tried.
  lw::Shape ones(random.between(1, 6), 1);
  for (Attribute value : std::initializer_list<Attribute>{
           builder.getUnitAttr(), builder.getI64IntegerAttr(0),
           builder.getI32IntegerAttr(1), builder.getF32FloatAttr(1),
           builder.getF64FloatAttr(1), builder.getDenseI64ArrayAttr(ones),
           builder.getDenseI32ArrayAttr(1)})
    if (trySet(op, name, value))
      return;
}

void Mutator::changeKind(Operation *op) {
  // The seeds have no index and no region to give an op.
  RegisteredOperationName kind = random.pick(llvm::filter_to_vector(
      op->getContext()->getRegisteredOperations(),
      [](RegisteredOperationName name) {
        return name.hasInterface<lw::GraphOp>() && !name.hasTrait<lw::Sized>();
      }));
  OperationState state(op->getLoc(), kind);
  state.addOperands(op->getOperands());
  state.addTypes(op->getResultTypes());
  Operation *other = OpBuilder(op).create(state);
  for (StringAttr name : other->getName().getAttributeNames()) {
    if (Attribute kept = op->getAttr(name))
      trySet(other, name, kept);
    else
      changeAttribute(other);
  }
  op->replaceAllUsesWith(other);
  op->erase();
}

void Mutator::changeOperands(Operation *op) {
  SmallVector<Value> operands = op->getOperands(),
                     earlier = getValuesBefore(op);
  random.changeList(operands, [&](Value old) -> Value {
    if (!earlier.empty() && random.oneIn(2))
      return random.pick(earlier);
    Type type =
        old ? old.getType() : RankedTensorType::get({}, builder.getF32Type());
    return body.addArgument(type, op->getLoc());
  });
  op->setOperands(operands);
}

void Mutator::makeConstant(Value value) {
  if (ElementsAttr contents = drawContents(getType(value))) {
    auto atStart = OpBuilder::atBlockBegin(&body);
    value.replaceAllUsesWith(lw::ConstantOp::create(atStart, value.getLoc(),
                                                    value.getType(), contents));
  }
}

void Mutator::change() {
  SmallVector<Value> values = getValuesBefore(body.getTerminator());
  Value value = random.pick(values);
  Operation *op = &random.pick(body.without_terminator());
  switch (random.below(16)) {
  case 0:
  case 1:
  case 2:
    return changeSize(values);
  case 3:
  case 4:
    return changeShape(value);
  case 5:
  case 6:
    return changeElements(values, value.getType());
  case 7:
  case 8:
    return changeElements(value, value.getType());
  case 9:
    return changeKind(op);
  case 10:
    return changeOperands(random.oneIn(4) ? body.getTerminator() : op);
  case 11:
    return makeConstant(value);
  default:
    return changeAttribute(op);
  }
}

/// Appends a copy of `op`, whose first operand becomes a value of the graph.
void Mutator::borrow(Operation &op) {
  Value joint = random.pick(getValuesBefore(body.getTerminator()));
  Operation *copy = builder.clone(op);
  auto adapt = [&](Value value) {
    return op.getNumOperands() != 0 &&
                   getElementTypeOrSelf(value) ==
                       getElementTypeOrSelf(op.getOperand(0))
               ? getType(value).clone(getElementTypeOrSelf(joint))
               : getType(value);
  };
  for (OpOperand &operand : copy->getOpOperands())
    operand.set(operand.getOperandNumber() == 0 ||
                        operand.get().getType() == op.getOperand(0).getType()
                    ? joint
                    : body.addArgument(adapt(operand.get()), op.getLoc()));
  copy->getResult(0).setType(adapt(op.getResult(0)));
  body.getTerminator()->setOperands(copy->getResults());
}

void Mutator::repair() {
  Operation *terminator = body.getTerminator();
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
    if (&op != terminator && op.use_empty() && !random.oneIn(8))
      op.erase();
  body.eraseArguments([&](BlockArgument argument) {
    return argument.use_empty() && !random.oneIn(8);
  });

  // An op can infer its shape only once all else about its operands is right.
  bool onlyShapeIsWrong = false;
  ScopedDiagnosticHandler handler(
      function.getContext(), [&](Diagnostic &error) {
        onlyShapeIsWrong = StringRef(error.str()).contains("op gives shape");
      });
  for (auto op : body.getOps<lw::GraphOp>()) {
    if (succeeded(verify(op)))
      continue;
    Value result = op->getResult(0);
    if (auto constant = dyn_cast<lw::ConstantOp>(*op)) {
      if (ElementsAttr contents = drawContents(getType(result)))
        constant.setValueAttr(contents);
    } else if (onlyShapeIsWrong && !random.oneIn(16)) {
      result.setType(getType(result).clone(*op.inferShape()));
    }
  }
  function.setType(builder.getFunctionType(body.getArgumentTypes(),
                                           terminator->getOperandTypes()));
}

/// Null unless the text is one function that has an op.
func::FuncOp parse(StringRef text, Block &owner, MLIRContext &context) {
  if (failed(parseSourceString(
          text, &owner, ParserConfig(&context, /*verifyAfterParse=*/false))) ||
      owner.empty())
    return nullptr;
  auto function = dyn_cast<func::FuncOp>(owner.back());
  return function && !function.front().without_terminator().empty() ? function
                                                                    : nullptr;
}

} // namespace

std::string mutateGraph(StringRef file, StringRef donor, Random &random) {
  MLIRContext &context = getContext();
  ScopedDiagnosticHandler quiet(&context, [](Diagnostic &) {});
  Block owner;
  func::FuncOp function = parse(file, owner, context);
  if (!function)
    return file.str();
  Mutator mutator(function, random);
  bool grows =
      function.front().getOperations().size() <= kMaxOps && random.oneIn(8);
  if (func::FuncOp other = grows ? parse(donor, owner, context) : nullptr)
    mutator.borrow(random.pick(other.front().without_terminator()));
  else
    mutator.change();
  mutator.repair();

  std::string text;
  llvm::raw_string_ostream out(text);
  function.print(out, OpPrintingFlags().printGenericOpForm());
  return text;
}

} // namespace lanewise::fuzz
