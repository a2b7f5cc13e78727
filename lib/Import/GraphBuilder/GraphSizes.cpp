//===- GraphSizes.cpp - The open sizes of a graph under construction ------===//

#include "lanewise/Import/GraphSizes.h"

#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Dialect/LW/LWOps.h"
#include "lanewise/Dialect/LW/ResultAxes.h"
#include "lanewise/Dialect/LW/Values.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace lanewise::lw {

Shape toShape(ArrayRef<Size> sizes) {
  Shape shape;
  for (const Size &size : sizes)
    shape.push_back(size.getConstant().value_or(ShapedType::kDynamic));
  return shape;
}

OpBuilder GraphSizes::getPrologue() {
  if (!prologueEnd) {
    auto builder = OpBuilder::atBlockBegin(&entry);
    prologueEnd =
        arith::ConstantIndexOp::create(builder, builder.getUnknownLoc(), 0);
  }
  return OpBuilder(prologueEnd);
}

void GraphSizes::addInput(Value argument, StringRef name,
                          const std::map<unsigned, Interval> &bounds) {
  Sizes sizes;
  for (auto [axis, extent] : llvm::enumerate(getShape(argument))) {
    if (ShapedType::isStatic(extent)) {
      sizes.push_back(extent);
      continue;
    }
    OpBuilder prologue = getPrologue();
    sizes.push_back(facts.bindSymbol(
        tensor::DimOp::create(prologue, argument.getLoc(), argument, axis)));
    names.push_back((name + ".shape[" + Twine(axis) + "]").str());
    // This cannot fail: the symbol is new, and has no other conditions.
    if (auto range = bounds.find(axis); range != bounds.end())
      (void)(facts.requireNonNegative(sizes.back() - range->second.low) &&
             facts.requireNonNegative(range->second.high - sizes.back()));
  }
  setSizes(argument, sizes);
}

Size GraphSizes::addCount(OpBuilder &builder, Value index, const Size &limit) {
  if (facts.provesEqual(limit, 0))
    return 0;
  Size count =
      *facts.read(createCount(builder, index.getLoc(), index, build(limit)));
  names.resize(facts.countSymbols(), "count" + std::to_string(names.size()));
  return count;
}

Sizes GraphSizes::getSizes(Value tensor) const {
  if (getTensorType(tensor).hasStaticShape())
    return llvm::to_vector_of<Size, 4>(getShape(tensor));
  return llvm::map_to_vector<4>(shapes.at(tensor), [&](const Size &size) {
    return facts.simplify(size);
  });
}

Value GraphSizes::build(const Size &size) {
  OpBuilder prologue = getPrologue();
  return facts.buildValue(prologue, size);
}

void GraphSizes::finish() {
  for (auto [symbol, name] : llvm::enumerate(names))
    if (Interval range = facts.getRange(symbol); range.low == range.high)
      emitWarning(entry.getParentOp()->getLoc())
          << name << " does not stay open, since the model's ops need it to be "
          << range.low;
  for (const SizeCondition &condition : facts.listConditions()) {
    OpBuilder prologue = getPrologue();
    facts.buildAssertion(prologue, condition, names);
  }
  if (prologueEnd)
    std::exchange(prologueEnd, nullptr)->erase();
}

/// Makes each `?` static that has turned out to be a number.
Value GraphSizes::tightenType(OpBuilder &builder, Value tensor,
                              const Sizes &sizes) {
  Shape shape = toShape(sizes);
  if (getShape(tensor) == ArrayRef(shape))
    return tensor;
  SmallVector<Value> open;
  for (const Size &size : sizes)
    if (!size.getConstant())
      open.push_back(build(size));
  Value tight = DynamicReshapeOp::create(builder, tensor.getLoc(),
                                         getTensorType(tensor).clone(shape),
                                         tensor, open);
  if (!open.empty())
    setSizes(tight, sizes);
  return tight;
}

//===----------------------------------------------------------------------===//
// Operands that must agree
//===----------------------------------------------------------------------===//

namespace {
/// Two sizes that must be equal.
struct Agreement {
  Size first, second;
};
} // namespace

/// The pairs of sizes that `op` needs to be equal. `sizes` are those of its
/// tensor operands. Wrong ranks are left for the verifier to report.
static SmallVector<Agreement, 0> listAgreements(Operation *op,
                                                ArrayRef<Sizes> sizes) {
  SmallVector<Agreement, 0> all;
  auto align = [&](ArrayRef<Size> a, ArrayRef<Size> b) {
    for (auto [x, y] : llvm::zip(llvm::reverse(a), llvm::reverse(b)))
      if (x != 1 && y != 1)
        all.push_back({x, y});
  };
  auto match = [&](ArrayRef<Size> a, ArrayRef<Size> b, int64_t count,
                   int64_t except = -1) {
    for (auto [axis, x, y] : llvm::zip(llvm::seq(count), a, b))
      if (axis != except)
        all.push_back({x, y});
  };
  ArrayRef<Size> input = sizes.front();
  auto rank = std::ssize(input);
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](StackOp) {
        for (const Sizes &other : sizes)
          match(input, other, rank);
      })
      .Case([&](ConcatOp op) {
        for (const Sizes &other : sizes)
          match(input, other, rank,
                op.getAxis() < 0 ? op.getAxis() + rank : op.getAxis());
      })
      .Case<GatherOp, GatherNdOp>([&](auto op) {
        match(input, sizes[1], std::clamp<int64_t>(op.getBatchDims(), 0, rank));
      })
      .Case<ConvOp, ConvTransposeOp>([&](auto op) {
        if (rank > 2 && rank == std::ssize(sizes[1])) {
          unsigned axis = getChannelAxis(op.getLayout(), rank);
          all.push_back({input[axis], sizes[1][axis] * op.getGroups()});
        }
      })
      .Case([&](MatMulOp op) {
        ArrayRef<Size> rhs = sizes[1];
        if (rank < 2 || rhs.size() < 2)
          return;
        all.push_back(
            {input.back(), rhs.end()[op.getTransposeRhs() ? -1 : -2]});
        align(input.drop_back(2), rhs.drop_back(2));
      })
      .Default([&](Operation *) {
        if (op->hasTrait<Pointwise>())
          for (auto [index, one] : llvm::enumerate(sizes))
            for (const Sizes &other : sizes.take_front(index))
              align(other, one);
      });
  return all;
}

LogicalResult GraphSizes::reconcile(Operation *op) {
  auto tensors =
      llvm::make_filter_range(op->getOpOperands(), [](OpOperand &operand) {
        return isa<TensorType>(operand.get().getType());
      });
  if (llvm::all_of(tensors, [](OpOperand &operand) {
        return getTensorType(operand.get()).hasStaticShape();
      }))
    return success();
  auto sizes = llvm::map_to_vector<0>(
      tensors, [&](OpOperand &operand) { return getSizes(operand.get()); });
  for (const auto &[first, second] : listAgreements(op, sizes)) {
    if (first.getConstant() && second.getConstant())
      continue;
    if (!facts.requireEqual(first, second))
      return emitError(op->getLoc())
             << "needs the sizes " << format(first) << " and " << format(second)
             << " to be equal, which "
             << (facts.dependsOnData(first - second) ? "depends on the data"
                                                     : "they never are");
    // `simplify` replaces only symbols by numbers. Do the same here for a whole
    // formula that must equal a number.
    for (Sizes &own : sizes)
      if (first.getConstant())
        llvm::replace(own, second, first);
      else if (second.getConstant())
        llvm::replace(own, first, second);
  }
  // These ops are given their result type, which was chosen to fit the
  // operand's type, so that must not change.
  if (isa<BroadcastOp, ReshapeOp, ResizeOp, SliceOp>(op))
    return success();
  OpBuilder builder(op);
  for (auto [operand, own] : llvm::zip(tensors, sizes)) {
    for (Size &size : own)
      size = facts.simplify(size);
    operand.set(tightenType(builder, operand.get(), own));
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Results
//===----------------------------------------------------------------------===//

/// The sizes of `op`'s result. Returns none if a window can never fit its axis.
Sizes GraphSizes::inferSizes(Operation *op) {
  ArrayRef<int64_t> shape = getShape(op->getResult(0));
  Sizes sizes = llvm::to_vector_of<Size, 4>(shape);
  auto takeInOrder = [&](ArrayRef<Size> open) {
    for (auto [size, extent] : llvm::zip(sizes, shape))
      if (ShapedType::isDynamic(extent))
        size = open.consume_front();
  };
  if (op->hasTrait<Sized>()) {
    takeInOrder(llvm::map_to_vector<4>(
        op->getOperands().take_back(llvm::count(shape, ShapedType::kDynamic)),
        [&](Value size) { return *facts.read(size); }));
    return sizes;
  }

  Sizes input = getSizes(op->getOperand(0));
  auto alignOpenAxes = [&](Value operand, size_t skipped) {
    Sizes own = getSizes(operand);
    for (auto [size, extent, other] : llvm::drop_begin(
             llvm::zip(llvm::reverse(sizes), llvm::reverse(getShape(operand)),
                       llvm::reverse(own)),
             skipped))
      if (ShapedType::isDynamic(extent))
        size = other;
  };
  bool isPossible = true;
  auto slide = [&](ArrayRef<WindowAxis> windows, auto formula) {
    sizes = input;
    for (const WindowAxis &window : windows) {
      if (ShapedType::isStatic(shape[window.axis]))
        continue;
      sizes[window.axis] = formula(window, input[window.axis]);
      isPossible &= facts.requireNonNegative(input[window.axis] - 1) &&
                    facts.requireNonNegative(sizes[window.axis] - 1);
    }
  };
  auto count = [](SizeRounding rounding) {
    return [=](const WindowAxis &window, const Size &size) {
      return window.countOpen(size, rounding);
    };
  };
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](ReshapeOp op) {
        ArrayRef<int64_t> from = getShape(op.getInput());
        Sizes open;
        for (auto [size, extent] : llvm::zip(input, from))
          if (ShapedType::isDynamic(extent))
            open.push_back(size);
        if (!differOnlyInUnitAxes(from, shape))
          open.front() = open.front() * (multiplyStaticSizes(from) /
                                         multiplyStaticSizes(shape));
        takeInOrder(open);
      })
      .Case([&](StackOp op) {
        sizes = input;
        sizes.insert(sizes.begin() + op.getPositiveAxis(), op.getNumOperands());
      })
      .Case([&](ConcatOp op) {
        sizes = input;
        unsigned axis = op.getPositiveAxis();
        for (Value part : op.getInputs().drop_front())
          sizes[axis] = sizes[axis] + getSizes(part)[axis];
      })
      .Case([&](PadOp op) {
        for (auto [axis, size] : llvm::enumerate(sizes))
          size = input[axis] + op.getPads()[axis] +
                 op.getPads()[shape.size() + axis];
      })
      .Case([&](PoolOp op) {
        slide(op.getWindowAxes(), count(op.getRounding()));
      })
      .Case([&](ConvOp op) {
        slide(op.getWindowAxes(), count(SizeRounding::Floor));
      })
      .Case([&](ConvTransposeOp op) {
        slide(op.getWindowAxes(),
              [](const WindowAxis &window, const Size &size) {
                return window.spread(size);
              });
      })
      .Case([&](MatMulOp op) {
        alignOpenAxes(op.getRhs(), 2);
        alignOpenAxes(op.getLhs(), 1);
        sizes.back() =
            getSizes(op.getRhs()).end()[op.getTransposeRhs() ? -2 : -1];
      })
      .Default([&](Operation *) {
        if (std::optional<Sizes> picked = pickResultSizes<Sizes>(
                op, [&](unsigned i) { return getSizes(op->getOperand(i)); })) {
          sizes = std::move(*picked);
          return;
        }
        // Go backward, so that the first operand's formula wins where several
        // operands have one.
        for (Value operand : llvm::reverse(op->getOperands().take_front(
                 op->hasTrait<Pointwise>() ? op->getNumOperands() : 1)))
          alignOpenAxes(operand, 0);
      });
  for (auto [size, extent] : llvm::zip_equal(sizes, shape))
    if (ShapedType::isStatic(extent))
      size = extent;
  return isPossible ? sizes : Sizes();
}

Value GraphSizes::learn(OpBuilder &builder, Value result) {
  Operation *op = result.getDefiningOp();
  RankedTensorType type = getTensorType(result);
  if (!type.hasStaticShape()) {
    Sizes sizes = inferSizes(op);
    if (sizes.empty() || !llvm::all_of(sizes, std::mem_fn(&Size::isValid))) {
      emitError(op->getLoc(),
                sizes.empty()
                    ? "has an empty result at all sizes that the model takes"
                    : "has a size that is too large or too intricate");
      return nullptr;
    }
    setSizes(result, sizes);
    return tightenType(builder, result, getSizes(result));
  }

  std::optional<Numbers> elements =
      type.getNumElements() <= maxElements ? inferNumbers(op) : std::nullopt;
  if (!elements)
    return result;
  SmallVector<char> bytes;
  for (SymbolicNumber &element : *elements) {
    element.numerator = facts.simplify(element.numerator);
    if (!element.numerator.isValid())
      return result;
    if (std::optional<int64_t> known = element.numerator.getConstant())
      for (unsigned byte : llvm::seq(getElementBytes(type)))
        bytes.push_back(char(*known >> (8 * byte)));
  }
  if (!isFloat(type) && std::ssize(bytes) == getByteSize(type))
    return createConstant(builder, op->getLoc(), type, bytes);
  numbers[result] = std::move(*elements);
  return result;
}

} // namespace lanewise::lw
