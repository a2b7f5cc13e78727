//===- Elementwise.cpp - Linalg's parallel bodies as lw ops ---------------===//
//
// Most scalar ops have a twin on tensors. Quantization.cpp has the `lw` ops
// that stand for several.
//
//===----------------------------------------------------------------------===//

#include "BodyRaiser.h"

#include "lanewise/Dialect/LW/Constants.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace lanewise::from_linalg {

//===----------------------------------------------------------------------===//
// Operands
//===----------------------------------------------------------------------===//

Tensor BodyRaiser::raiseOperand(OpOperand &operand) {
  if (!isa<TensorType>(operand.get().getType()))
    return raise(operand.get());
  AffineMap map = op.getMatchingIndexingMap(&operand).compose(toLoops);
  Tensor x(builder, operand.get());
  // The ops of `lw` broadcast by themselves.
  if (auto broadcast = operand.get().getDefiningOp<lw::BroadcastOp>();
      broadcast && map.isIdentity())
    return {builder, broadcast.getInput()};
  Shape own = x.shape(), kept, axes, aligned(shape.size(), 1);
  if (!map.isProjectedPermutation(/*allowZeroInResults=*/true))
    return refuse();
  for (auto [index, size] : llvm::zip(map.getResults(), own)) {
    if (auto axis = dyn_cast<AffineDimExpr>(index)) {
      axes.push_back(axis.getPosition());
      kept.push_back(aligned[axes.back()] = size);
    } else if (size != 1) {
      return refuse();
    }
  }
  if (!llvm::is_sorted(axes)) {
    auto order = llvm::to_vector(llvm::seq(std::ssize(axes)));
    llvm::sort(order, [&](int64_t a, int64_t b) { return axes[a] < axes[b]; });
    x = reshapeSource(x, kept).transpose(order);
  }
  // Broadcasting adds leading axes by itself.
  ArrayRef<int64_t> wanted = aligned;
  while (std::ssize(wanted) > x.rank() && wanted.front() == 1)
    wanted = wanted.drop_front();
  return reshapeSource(x, wanted);
}

std::optional<Numbers> BodyRaiser::getNumbers(Value scalar) {
  if (scalar.getType().isInteger(1))
    return std::nullopt;
  if (std::optional<double> number = getSplat(scalar))
    return Numbers{{*number}};
  if (auto narrowed = scalar.getDefiningOp<arith::TruncFOp>();
      narrowed && scalar.getType().isF32() && !narrowed.getRoundingmode())
    if (std::optional<double> number = getSplat(narrowed.getIn()))
      return Numbers{{float(*number)}};
  if (auto widened = scalar.getDefiningOp<arith::ExtSIOp>())
    return getNumbers(widened.getIn());
  if (!llvm::is_contained(op.getRegionInputArgs(), scalar))
    return std::nullopt;
  Value source = op.getMatchingOpOperand(cast<BlockArgument>(scalar))->get();
  if (std::optional<double> number = getSplat(source))
    return Numbers{{*number}};

  Tensor x = raise(scalar);
  Shape own = x.shape();
  const int64_t *longest = llvm::max_element(own);
  if (!x || own.empty() || *longest != x.size())
    return std::nullopt;
  Numbers numbers{{}, std::ssize(shape) - (own.end() - longest)};
  if (auto reshape = Value(x).getDefiningOp<lw::ReshapeOp>())
    x = {builder, reshape.getInput()};
  if (auto floats = x.getFloats())
    llvm::append_range(numbers.values, *floats);
  else if (auto integers = x.getIntegers();
           integers && llvm::all_of(*integers, llvm::isInt<32>))
    numbers.values = llvm::to_vector_of<double>(*integers);
  else
    return std::nullopt;
  if (llvm::all_equal(numbers.values))
    numbers.values.truncate(1);
  return numbers;
}

std::optional<double> BodyRaiser::getNumber(Value scalar) {
  std::optional<Numbers> numbers = getNumbers(scalar);
  if (!numbers || numbers->values.size() != 1 || std::isnan(numbers->values[0]))
    return std::nullopt;
  return numbers->values[0];
}

//===----------------------------------------------------------------------===//
// Single ops
//===----------------------------------------------------------------------===//

/// A bound on the magnitude of all elements, which is infinite if one of them
/// may be infinite or NaN.
static double boundMagnitude(Value value, int depth = 12) {
  Operation *op = value ? value.getDefiningOp() : nullptr;
  if (!op || depth == 0 || !isa<TensorType>(value.getType()) ||
      !getElementTypeOrSelf(value).isF32())
    return HUGE_VAL;
  auto bound = [&](unsigned operand) {
    return operand < op->getNumOperands()
               ? boundMagnitude(op->getOperand(operand), depth - 1)
               : 0;
  };
  double most = 0;
  if (auto constant = lw::ConstantBytes::get(value)) {
    for (int64_t i : llvm::seq(
             getSplat(value) ? 1 : lw::getTensorType(value).getNumElements()))
      most += std::abs(constant->getFloat(value.getType(), i));
  } else if (isa<lw::DequantizeOp>(op)) {
    auto stored = lw::getTensorType(op->getOperand(0));
    std::optional<unsigned> axis = lw::getQuantizedAxis(stored);
    for (int64_t i : llvm::seq(axis ? stored.getDimSize(*axis) : 1))
      most += lw::getScale(stored, i) * double(lw::getMagnitude(stored, i));
  } else if (isa<lw::ConvOp, lw::ConvTransposeOp, lw::MatMulOp>(op)) {
    most = bound(0) * bound(1) *
               double(lw::getTensorType(op->getOperand(1)).getNumElements()) +
           bound(2);
  } else if (isa<lw::AddOp, lw::SubOp>(op)) {
    most = bound(0) + bound(1);
  } else if (isa<lw::BroadcastOp, lw::ReshapeOp, lw::TransposeOp>(op)) {
    most = bound(0);
  } else if (auto clamp = dyn_cast<lw::ClampOp>(op)) {
    most = std::max({bound(0), clamp.getLowerBound(), -clamp.getUpperBound()});
  } else {
    most = HUGE_VAL;
  }
  return most < std::numeric_limits<float>::max() / 2 ? most : HUGE_VAL;
}

Tensor BodyRaiser::raiseComparison(arith::CmpFOp test) {
  using enum arith::CmpFPredicate;
  Tensor lhs = raise(test.getLhs()), rhs = raise(test.getRhs());
  for (auto [ordered, opposite, predicate] :
       {std::tuple{OEQ, UNE, lw::Predicate::Eq},
        {OGT, ULE, lw::Predicate::Gt},
        {OGE, ULT, lw::Predicate::Ge},
        {OLT, UGE, lw::Predicate::Lt},
        {OLE, UGT, lw::Predicate::Le}}) {
    if (test.getPredicate() == ordered)
      return lhs.compare(predicate, rhs);
    if (test.getPredicate() == opposite)
      return lhs.compare(predicate, rhs).apply<lw::NotOp>();
  }
  return refuse();
}

/// A choice of the greater or lesser of a value and a constant is a clamp,
/// unless it would drop a NaN.
Tensor BodyRaiser::raiseSelect(arith::SelectOp select) {
  using enum arith::CmpFPredicate;
  Value onTrue = select.getTrueValue(), onFalse = select.getFalseValue();
  if (auto test = select.getCondition().getDefiningOp<arith::CmpFOp>();
      test &&
      std::ranges::is_permutation(std::array{test.getLhs(), test.getRhs()},
                                  std::array{onTrue, onFalse})) {
    arith::CmpFPredicate predicate = test.getPredicate();
    bool isGreater = llvm::is_contained({OGT, OGE, UGT, UGE}, predicate),
         isLess = llvm::is_contained({OLT, OLE, ULT, ULE}, predicate),
         isUnordered = llvm::is_contained({UGT, UGE, ULT, ULE}, predicate);
    Value variable = getNumber(onTrue) ? onFalse : onTrue;
    std::optional<double> bound =
        getNumber(variable == onTrue ? onFalse : onTrue);
    if (Tensor x = raise(variable); bound && (isGreater || isLess) &&
                                    (isUnordered == (variable == onTrue) ||
                                     std::isfinite(boundMagnitude(x))))
      return isGreater == (test.getLhs() == onTrue)
                 ? x.clamp(bound, std::nullopt)
                 : x.clamp(std::nullopt, bound);
  }
  Tensor condition = raise(select.getCondition()), first = raise(onTrue);
  return condition.select(first, raise(onFalse));
}

/// Reads a whole tensor with its axes in any order, and some of them backward.
Tensor BodyRaiser::raiseReversal(tensor::ExtractOp extract) {
  RankedTensorType type = extract.getTensor().getType();
  Shape axes, starts(shape.size(), 0), strides(shape.size(), 1);
  if (!toLoops.isIdentity() || !type.hasStaticShape() ||
      failed(lw::verifyTensorType(type, [&] { return op.emitError(); })))
    return refuse();
  for (auto [index, size] : llvm::zip(extract.getIndices(), type.getShape())) {
    auto difference = index.getDefiningOp<arith::SubIOp>();
    bool isBackward =
        difference && getConstantIntValue(difference.getLhs()) == size - 1;
    auto loop = (isBackward ? difference.getRhs() : index)
                    .getDefiningOp<linalg::IndexOp>();
    if (!loop || shape[loop.getDim()] != size)
      return refuse();
    axes.push_back(int64_t(loop.getDim()));
    if (isBackward && size > 1) {
      starts[axes.back()] = size - 1;
      strides[axes.back()] = -1;
    }
  }
  if (axes.size() != shape.size() || !isPermutationVector(axes))
    return refuse();
  return Tensor(builder, extract.getTensor())
      .transpose(invertPermutationVector(axes))
      .sliceAxes(starts, shape, strides);
}

/// `1 / (exp(-x) + 1)`.
Tensor BodyRaiser::raiseSigmoid(arith::DivFOp quotient) {
  auto sum = quotient.getRhs().getDefiningOp<arith::AddFOp>();
  if (!sum || getSplat(quotient.getLhs()) != 1)
    return {};
  for (auto [term, one] :
       {std::pair(sum.getLhs(), sum.getRhs()), {sum.getRhs(), sum.getLhs()}})
    if (auto power = term.getDefiningOp<math::ExpOp>();
        power && getSplat(one) == 1)
      if (auto negated = power.getOperand().getDefiningOp<arith::NegFOp>())
        return raise(negated.getOperand()).apply<lw::SigmoidOp>();
  return {};
}

Tensor BodyRaiser::raiseBinary(Operation *scalar) {
  if (Clamped clamped = peelBounds(scalar->getResult(0));
      clamped.inner != scalar->getResult(0) &&
      !clamped.inner.getType().isInteger(64))
    return raise(clamped.inner)
        .clamp(std::isinf(clamped.low) && clamped.low < 0
                   ? std::nullopt
                   : std::optional(clamped.low),
               std::isinf(clamped.high) && clamped.high > 0
                   ? std::nullopt
                   : std::optional(clamped.high));
  Tensor lhs = raise(scalar->getOperand(0)), rhs = raise(scalar->getOperand(1));
  return llvm::TypeSwitch<Operation *, Tensor>(scalar)
      .Case<arith::AddFOp, arith::AddIOp>([&](auto) { return lhs + rhs; })
      .Case<arith::SubFOp, arith::SubIOp>([&](auto) { return lhs - rhs; })
      .Case<arith::MulFOp, arith::MulIOp>([&](auto) { return lhs * rhs; })
      .Case([&](arith::DivFOp) { return lhs / rhs; })
      .Case<arith::MaximumFOp, arith::MaxSIOp>(
          [&](auto) { return lhs.apply<lw::MaxOp>(rhs); })
      .Case<arith::MinimumFOp, arith::MinSIOp>(
          [&](auto) { return lhs.apply<lw::MinOp>(rhs); })
      .Default([&](Operation *) { return refuse(); });
}

Tensor BodyRaiser::raiseOp(Operation *scalar) {
  Type type = scalar->getResult(0).getType();
  auto input = [&] { return raise(scalar->getOperand(0)); };
  auto orElse = [&](Tensor first, function_ref<Tensor()> second) {
    return first ? first : second();
  };
  return llvm::TypeSwitch<Operation *, Tensor>(scalar)
      .Case([&](arith::CmpFOp test) { return raiseComparison(test); })
      .Case([&](arith::SelectOp select) { return raiseSelect(select); })
      .Case([&](tensor::ExtractOp extract) { return raiseReversal(extract); })
      .Case<arith::FPToSIOp, arith::FPToUIOp>(
          [&](auto) { return raiseQuantize(scalar); })
      .Case([&](arith::MulFOp product) {
        return orElse(raiseDequantize(product),
                      [&] { return raiseBinary(scalar); });
      })
      .Case([&](arith::DivFOp quotient) {
        return orElse(raiseSigmoid(quotient),
                      [&] { return raiseBinary(scalar); });
      })
      .Case([&](tosa::ApplyScaleOp scaling) {
        return raiseRescale(scaling, type);
      })
      .Case([&](arith::TruncIOp truncation) {
        if (type.isInteger(1))
          return refuse();
        return orElse(raiseRescale(truncation.getIn(), type),
                      [&] { return input().cast(type); });
      })
      .Case<arith::ExtSIOp, arith::SIToFPOp>([&](auto) {
        return scalar->getOperand(0).getType().isInteger(1)
                   ? refuse()
                   : input().cast(type);
      })
      .Case([&](arith::ExtUIOp extension) {
        return extension.getIn().getType().isInteger(1)
                   ? refuse()
                   : raiseNarrow(extension).cast(type);
      })
      .Case([&](arith::NegFOp) { return input().apply<lw::NegOp>(); })
      .Case([&](math::AbsFOp) { return input().apply<lw::AbsOp>(); })
      .Case([&](math::ErfOp) { return input().apply<lw::ErfOp>(); })
      .Case([&](math::ExpOp) { return input().apply<lw::ExpOp>(); })
      .Case([&](math::LogOp) { return input().apply<lw::LogOp>(); })
      .Case([&](math::RsqrtOp) { return input().apply<lw::RsqrtOp>(); })
      .Case([&](math::SqrtOp) { return input().apply<lw::SqrtOp>(); })
      .Case([&](math::TanhOp) { return input().apply<lw::TanhOp>(); })
      .Default([&](Operation *) {
        return scalar->getNumOperands() == 2 && !type.isInteger(1)
                   ? raiseBinary(scalar)
                   : refuse();
      });
}

Tensor BodyRaiser::raise(Value scalar) {
  Type type = scalar.getType();
  if (builder.hasFailed() || !isRaisable(type))
    return refuse();
  if (Value known = raised.lookup(scalar))
    return {builder, known};
  Tensor result;
  if (llvm::is_contained(op.getBlock()->getArguments(), scalar))
    result =
        raiseOperand(*op.getMatchingOpOperand(cast<BlockArgument>(scalar)));
  else if (std::optional<Numbers> number = getNumbers(scalar);
           number && number->values.size() == 1)
    result = builder.numbers({}, type, number->values);
  else if (scalar.getParentBlock() == op.getBlock())
    result = raiseOp(scalar.getDefiningOp());
  if (!result)
    return refuse();
  raised[scalar] = result;
  return result;
}

Tensor raiseElementwise(GraphBuilder &builder, linalg::LinalgOp op) {
  // Each op of the body is one level of recursion.
  constexpr size_t maxOps = 100;
  OpOperand *init = op.getDpsInitOperand(0);
  AffineMap written = op.getMatchingIndexingMap(init);
  if (!written.isPermutation() ||
      op.getBlock()->getOperations().size() > maxOps || !isMemoryEffectFree(op))
    return {};
  return BodyRaiser(builder, op,
                    written.isIdentity() ? written
                                         : inversePermutation(written))
      .raise(op.getBlock()->back().getOperand(0))
      .broadcast(op.getShape(init));
}

} // namespace lanewise::from_linalg
