//===- ScalarOps.cpp - Fixed-point ops of kernel bodies -------------------===//

#include "lanewise/Dialect/Kernel/ScalarOps.h"

#include "lanewise/Dialect/Kernel/ScalarSemantics.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace lanewise::lwk;

#include "lanewise/Dialect/Kernel/ScalarOpsEnums.cpp.inc"

#define GET_OP_CLASSES
#include "lanewise/Dialect/Kernel/ScalarOps.cpp.inc"

void KernelDialect::registerScalarOps() {
  addOperations<
#define GET_OP_LIST
#include "lanewise/Dialect/Kernel/ScalarOps.cpp.inc"
      >();
}

static unsigned getWidth(Value value) {
  return getElementTypeOrSelf(value).getIntOrFloatBitWidth();
}

//===----------------------------------------------------------------------===//
// Verifiers
//===----------------------------------------------------------------------===//

LogicalResult RescaleOp::verify() {
  if (getRounding() == RescaleRounding::Double && getWidth(getInput()) != 32)
    return emitOpError() << "rounds twice only on i32, not on " << getType();
  return success();
}

LogicalResult MatrixDotOp::verify() {
  int64_t columns = getLhs().getType().getNumElements();
  if (columns % 2 || getType().getNumElements() != 2 * columns)
    return emitOpError(
        "needs an even number of columns, and two sums for each");
  return success();
}

LogicalResult NarrowOp::verify() {
  if (getWidth(getResult()) >= getWidth(getInput()))
    return emitOpError() << "result " << getType() << " is not narrower than "
                         << getInput().getType();
  return success();
}

LogicalResult JoinOp::verify() {
  if (getWidth(getResult()) != 2 * getWidth(getHigh()))
    return emitOpError() << "result " << getType()
                         << " is not twice as wide as " << getHigh().getType();
  return success();
}

LogicalResult LookupOp::verify() {
  auto table = dyn_cast<DenseElementsAttr>(getTable());
  Type element = getElementTypeOrSelf(getType());
  if (!table || table.getType().getRank() != 1 || table.empty() ||
      table.getElementType() != element)
    return emitOpError() << "needs a dense list of one or more " << element
                         << ", not " << getTable().getType();
  return success();
}

//===----------------------------------------------------------------------===//
// Folders
//===----------------------------------------------------------------------===//

/// Applies `compute` to each lane of constant operands.
static OpFoldResult
foldLanes(Type type, ArrayRef<Attribute> operands,
          function_ref<Attribute(ArrayRef<Attribute>)> compute) {
  if (!llvm::all_of(
          operands,
          llvm::IsaAndPresentPred<IntegerAttr, FloatAttr, DenseElementsAttr>))
    return {};
  auto shaped = dyn_cast<ShapedType>(type);
  if (!shaped)
    return compute(operands);
  bool splat = llvm::all_of(operands, llvm::IsaPred<SplatElementsAttr>);
  SmallVector<Attribute> results(splat ? 1 : shaped.getNumElements());
  for (size_t lane = 0; lane < results.size(); ++lane)
    results[lane] = compute(llvm::map_to_vector(operands, [&](Attribute all) {
      return cast<DenseElementsAttr>(all).getValues<Attribute>()[lane];
    }));
  return DenseElementsAttr::get(shaped, results);
}

static OpFoldResult
foldIntegers(Type type, ArrayRef<Attribute> operands,
             function_ref<int64_t(ArrayRef<int64_t>, unsigned)> compute) {
  Type element = getElementTypeOrSelf(type);
  return foldLanes(type, operands, [&](ArrayRef<Attribute> lane) {
    auto values = llvm::map_to_vector(
        lane, [](Attribute x) { return cast<IntegerAttr>(x).getInt(); });
    return IntegerAttr::get(element,
                            compute(values, element.getIntOrFloatBitWidth()));
  });
}

OpFoldResult RescaleOp::fold(FoldAdaptor adaptor) {
  return foldIntegers(
      getType(), adaptor.getOperands(), [&](auto x, unsigned width) {
        return getRounding() == RescaleRounding::Double
                   ? scalar::rescaleDouble(x[0], x[1], x[2])
                   : scalar::rescaleSingle(x[0], x[1], x[2], width);
      });
}

OpFoldResult NarrowOp::fold(FoldAdaptor adaptor) {
  return foldIntegers(getType(), adaptor.getOperands(),
                      [&](auto x, unsigned width) {
                        return scalar::narrow(x[0], width, getIsUnsigned());
                      });
}

OpFoldResult LookupOp::fold(FoldAdaptor adaptor) {
  auto table = cast<DenseElementsAttr>(getTable());
  return foldLanes(
      getType(), adaptor.getOperands(), [&](auto lane) -> Attribute {
        APInt index = cast<IntegerAttr>(lane[0]).getValue();
        if (index.uge(table.size()))
          return Builder(getContext()).getZeroAttr(table.getElementType());
        return table.getValues<Attribute>()[index.getZExtValue()];
      });
}

OpFoldResult DivRoundOp::fold(FoldAdaptor adaptor) {
  if (matchPattern(adaptor.getRhs(), m_One()))
    return getLhs();
  return foldIntegers(getType(), adaptor.getOperands(), [](auto x, unsigned) {
    return scalar::divRound(x[0], x[1]);
  });
}

OpFoldResult RoundOp::fold(FoldAdaptor adaptor) {
  return foldLanes(getType(), adaptor.getOperands(), [&](auto lane) {
    double x = cast<FloatAttr>(lane[0]).getValueAsDouble();
    return IntegerAttr::get(getElementTypeOrSelf(getType()),
                            scalar::roundToInt32(x, getTies() == Ties::Even));
  });
}

OpFoldResult MulHighOp::fold(FoldAdaptor adaptor) {
  return foldIntegers(
      getType(), adaptor.getOperands(), [&](auto x, unsigned width) {
        return scalar::mulHigh(x[0], x[1], width, getRounding());
      });
}

OpFoldResult ShiftRoundOp::fold(FoldAdaptor adaptor) {
  if (matchPattern(adaptor.getRhs(), m_Zero()))
    return getLhs();
  return foldIntegers(getType(), adaptor.getOperands(), [](auto x, unsigned) {
    return scalar::shiftRound(x[0], x[1]);
  });
}

OpFoldResult ShiftSatOp::fold(FoldAdaptor adaptor) {
  if (matchPattern(adaptor.getRhs(), m_Zero()))
    return getLhs();
  return foldIntegers(getType(), adaptor.getOperands(),
                      [](auto x, unsigned width) {
                        return scalar::shiftSat(x[0], x[1], width);
                      });
}

OpFoldResult JoinOp::fold(FoldAdaptor adaptor) {
  return foldIntegers(
      getType(), adaptor.getOperands(),
      [](auto x, unsigned width) { return scalar::join(x[0], x[1], width); });
}

/// Folds an op with an `unsigned` flag, whose function is `compute`.
template <typename Op>
static OpFoldResult foldSignedOrUnsigned(Op op, ArrayRef<Attribute> operands,
                                         decltype(scalar::addSat) compute) {
  return foldIntegers(op.getType(), operands, [&](auto x, unsigned width) {
    return compute(x[0], x[1], width, op.getIsUnsigned());
  });
}

OpFoldResult AddSatOp::fold(FoldAdaptor adaptor) {
  if (matchPattern(adaptor.getRhs(), m_Zero()))
    return getLhs();
  return foldSignedOrUnsigned(*this, adaptor.getOperands(), scalar::addSat);
}

OpFoldResult SubSatOp::fold(FoldAdaptor adaptor) {
  if (matchPattern(adaptor.getRhs(), m_Zero()))
    return getLhs();
  return foldSignedOrUnsigned(*this, adaptor.getOperands(), scalar::subSat);
}

OpFoldResult AbsDiffOp::fold(FoldAdaptor adaptor) {
  return foldSignedOrUnsigned(*this, adaptor.getOperands(), scalar::absDiff);
}

OpFoldResult Dot4Op::fold(FoldAdaptor adaptor) {
  return foldIntegers(getType(), adaptor.getOperands(), [&](auto x, unsigned) {
    return scalar::dot4(x[0], x[1], x[2], getSigns() == ByteSigns::Unsigned,
                        getSigns() != ByteSigns::Signed);
  });
}
