//===- Bounds.cpp - How far an inexact op may be off ----------------------===//

#include "Bounds.h"

#include "lanewise/Dialect/LW/LWOps.h"
#include "lanewise/Driver/Verify.h"

#include "llvm/Support/Regex.h"

#include <cfloat>
#include <cmath>

using namespace mlir;

namespace lanewise::search {

static constexpr Allowed anything = {-INFINITY, INFINITY, true};

Allowed Allowed::exactly(long double value) {
  return {value, value, std::isnan(value)};
}

bool Allowed::contains(long double value) const {
  return std::isnan(value) ? nan : low <= value && value <= high;
}

static Allowed near(long double value, long double error) {
  return std::isfinite(value) ? Allowed{value - error, value + error}
                              : Allowed::exactly(value);
}

Bounds::Bounds(StringRef page) {
  llvm::Regex pattern(R"(^\| `([a-z ]+)` \| ([0-9.]+) \| ([-0-9.e]+) \|$)");
  SmallVector<StringRef> cells;
  for (StringRef line : llvm::split(page, '\n'))
    if (pattern.match(line, &cells))
      table[cells[1]] = {std::stod(cells[2].str()), std::stod(cells[3].str())};
}

Bounds Bounds::makeFast() const {
  Bounds looser = *this;
  looser.fast = true;
  looser.table["gelu"].absolute = 2e-6;
  return looser;
}

static std::string getRowName(Operation *op) {
  return op->getName().stripDialect().str() +
         (op->hasAttr("approximate") ? " approximate" : "");
}

/// Whether `op` adds or multiplies many values, in an order of its own.
static bool hasTerms(Operation *op) {
  if (auto pool = dyn_cast<lw::PoolOp>(op))
    return pool.getKind() != lw::PoolKind::Max;
  if (auto reduce = dyn_cast<lw::ReduceOp>(op))
    return reduce.getKind() != lw::ReduceKind::Min &&
           reduce.getKind() != lw::ReduceKind::Max;
  return isa<lw::ConvOp, lw::ConvTransposeOp, lw::MatMulOp, lw::SoftmaxOp,
             lw::L2NormalizeOp>(op);
}

/// How many of them make one result. The op's types may leave that open, so the
/// shapes are those of `operands`.
static int64_t countTerms(Operation *op, ArrayRef<TensorValue> operands) {
  auto getShape = [&](unsigned operand) {
    return operands[operand].type.getShape();
  };
  int64_t bias = op->getNumOperands() > 2;
  return TypeSwitch<Operation *, int64_t>(op)
      .Case([&](lw::PoolOp pool) { return llvm::product_of(pool.getWindow()); })
      .Case([&](lw::ReduceOp reduce) {
        int64_t count = 1;
        for (int64_t axis : reduce.getSortedAxes())
          count *= getShape(0)[axis];
        return count;
      })
      .Case<lw::ConvOp, lw::ConvTransposeOp>([&](auto) {
        return llvm::product_of(getShape(1).drop_front()) + bias;
      })
      .Case([&](lw::MatMulOp) { return getShape(0).back() + bias; })
      .Case<lw::SoftmaxOp, lw::L2NormalizeOp>(
          [&](auto along) { return getShape(0)[along.getPositiveAxis()]; })
      .DefaultUnreachable("the op has no terms");
}

static bool isBilinear(Operation *op) {
  auto resize = dyn_cast<lw::ResizeOp>(op);
  return resize && resize.getKind() == lw::ResizeKind::Bilinear;
}

bool Bounds::hasFloatBound(Operation *op) const {
  return lw::isFloat(op->getResult(0).getType()) &&
         (table.contains(getRowName(op)) || hasTerms(op) ||
          (fast && isBilinear(op)));
}

bool Bounds::isInexact(Operation *op) const {
  // With `fast`, any float may go unrounded into a fused multiply-add.
  Type type = op->getResult(0).getType();
  return fast ? !isa<lw::ConstantOp>(op) &&
                    (lw::isFloat(type) || lw::isQuantized(type))
              : hasFloatBound(op);
}

/// Interprets `op` in f32, whatever its own float type, on changed operands.
static std::vector<long double>
evaluateInF32(Operation *op, ArrayRef<TensorValue> operands,
              function_ref<long double(long double)> change) {
  Type f32 = Float32Type::get(op->getContext());
  auto widen = [&](Type type) {
    return cast<RankedTensorType>(cast<ShapedType>(type).clone(f32));
  };
  Case wide = Case::createEmpty(*op->getContext());
  Operation *copy =
      OpBuilder::atBlockBegin(&wide.getEntry().front()).clone(*op);
  copy->getResult(0).setType(widen(op->getResult(0).getType()));
  for (auto [use, value] : llvm::zip_equal(copy->getOpOperands(), operands))
    use.set(wide.addInput(widen(use.get().getType()),
                          makeTensor(widen(value.type), [&](int64_t index) {
                            return change(getElement(value, index));
                          })));
  TensorValue result = *evaluateOp(copy, wide.inputs);
  std::vector<long double> elements;
  for (int64_t index : llvm::seq(result.type.getNumElements()))
    elements.push_back(getElement(result, index));
  return elements;
}

/// What `terms` roundings can add up to, both here and in the interpreter.
static long double getRelativeError(int64_t terms) {
  return 2 * (long double)terms * 0x1p-24L;
}

/// Where a partial sum may overflow, the order decides what comes of it.
static void boundSums(Operation *op, ArrayRef<TensorValue> operands,
                      int64_t terms, MutableArrayRef<Allowed> results) {
  auto magnitudes = evaluateInF32(op, operands, [](long double value) {
    return std::isfinite(value) ? std::abs(value) : 0;
  });
  // An average divides, and an l2 pool also takes a root.
  long double error = getRelativeError(terms + 2);
  for (auto [result, magnitude] : llvm::zip_equal(results, magnitudes))
    result = magnitude * (1 + error) < FLT_MAX
                 ? near(result.low, error * magnitude + FLT_TRUE_MIN)
                 : anything;
}

/// A partial product may also underflow.
static void boundProducts(Operation *op, ArrayRef<TensorValue> operands,
                          int64_t terms, MutableArrayRef<Allowed> results) {
  auto largest = evaluateInF32(op, operands, [](long double value) {
    return std::isfinite(value) ? std::max(std::abs(value), 1.0L) : 1;
  });
  auto smallest = evaluateInF32(op, operands, [](long double value) {
    return std::isnormal(value) ? std::min(std::abs(value), 1.0L) : 1;
  });
  for (auto [result, high, low] : llvm::zip_equal(results, largest, smallest))
    result =
        high < FLT_MAX / 2 && low > 2 * FLT_MIN
            ? near(result.low, getRelativeError(terms) * std::abs(result.low))
            : anything;
}

static bool suitsWinograd(Operation *op) {
  auto conv = dyn_cast<lw::ConvOp>(op);
  return conv && conv.getType().getRank() == 4 && conv.getGroups() == 1 &&
         conv.getType().getElementType().isF32() &&
         llvm::all_of(conv.getWindowAxes(), [](const lw::WindowAxis &window) {
           return window.size == 3 && window.stride == 1 &&
                  window.dilation == 1;
         });
}

/// Takes the larger tile's bound. The tiles' places are not known here, so the
/// largest input, weight and bias stand for all.
static void boundWinograd(ArrayRef<TensorValue> operands, int64_t terms,
                          MutableArrayRef<Allowed> results) {
  constexpr long double growth = 861;
  std::array<long double, 3> largest = {};
  for (auto [most, operand] : llvm::zip(largest, operands))
    for (int64_t index : llvm::seq(operand.type.getNumElements())) {
      long double value = getElement(operand, index);
      most = std::isnan(value) ? INFINITY : std::max(most, std::abs(value));
    }
  auto [input, weight, bias] = largest;
  long double magnitude = growth * input * weight * terms + bias;
  int64_t channels = terms / 9;
  // A transformed input or weight may itself overflow or underflow.
  long double underflow = growth * terms * (input + weight + 1) * FLT_TRUE_MIN;
  bool isFinite = magnitude < FLT_MAX && growth * (input + weight) < FLT_MAX;
  for (Allowed &result : results)
    result = isFinite
                 ? near(result.low,
                        getRelativeError(channels + 20) * magnitude + underflow)
                 : anything;
}

std::vector<Allowed> Bounds::boundFloats(Operation *op,
                                         ArrayRef<TensorValue> operands) const {
  std::vector<Allowed> results;
  for (long double value : evaluateInF32(op, operands, std::identity()))
    results.push_back(Allowed::exactly(value));

  std::optional<int64_t> terms;
  if (hasTerms(op))
    terms = countTerms(op, operands);
  if (auto reduce = dyn_cast<lw::ReduceOp>(op);
      reduce && reduce.getKind() == lw::ReduceKind::Product) {
    boundProducts(op, operands, *terms, results);
  } else if (fast && suitsWinograd(op)) {
    boundWinograd(operands, *terms, results);
  } else if (isBilinear(op)) {
    // Four corners, each with two weights.
    boundSums(op, operands, 6, results);
  } else if (terms && !isa<lw::SoftmaxOp, lw::L2NormalizeOp>(op)) {
    boundSums(op, operands, *terms, results);
  } else {
    Row row = table.lookup(isa<lw::SoftmaxOp>(op) ? "exp" : getRowName(op));
    // A softmax has an exponential above and below the line, and the sum.
    if (terms)
      row.ulps = 2 * (row.ulps + double(*terms) + 1);
    for (Allowed &result : results) {
      int exponent = std::ilogb(std::max<float>(std::abs(result.low), FLT_MIN));
      // The interpreter's own result is rounded too.
      if (std::isfinite(result.low))
        result = near(result.low,
                      std::ldexp(row.ulps + 0.5, exponent - 23) + row.absolute);
    }
  }

  // Rounding is monotonic, so the ends round as the result does.
  auto ends = RankedTensorType::get(
      2, cast<ShapedType>(op->getResult(0).getType()).getElementType());
  for (Allowed &result : results) {
    TensorValue rounded = makeTensor(
        ends, [&](int64_t end) { return end ? result.high : result.low; });
    result.low = getElement(rounded, 0);
    result.high = getElement(rounded, 1);
  }
  return results;
}

/// Adds the next `f16` at each end.
static void widenByOneStep(Allowed &allowed) {
  auto getStep = [](long double value) {
    return std::ldexp(1.0L,
                      std::ilogb(std::max(std::abs(value), 0x1p-14L)) - 10);
  };
  if (std::isfinite(allowed.low))
    allowed = {allowed.low - getStep(allowed.low),
               allowed.high + getStep(allowed.high)};
}

std::vector<Allowed> Bounds::getAllowed(Operation *op,
                                        ArrayRef<TensorValue> operands,
                                        const TensorValue &reference) const {
  std::vector<Allowed> results;
  if (!hasFloatBound(op)) {
    for (int64_t index : llvm::seq(reference.type.getNumElements()))
      results.push_back(near(getElement(reference, index),
                             lw::isQuantized(reference.type) ? 1 : 0));
    return results;
  }
  results = boundFloats(op, operands);
  if (fast && reference.type.getElementType().isF16() &&
      isa<lw::SigmoidOp, lw::TanhOp>(op))
    llvm::for_each(results, widenByOneStep);
  if (fast && getRowName(op) == "gelu")
    for (auto [index, result] : llvm::enumerate(results))
      if (getElement(operands[0], int64_t(index)) == -INFINITY)
        result = near(0, table.lookup("gelu").absolute);
  return results;
}

} // namespace lanewise::search
