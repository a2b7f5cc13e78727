//===- Reduction.cpp - The reduction of one tile --------------------------===//
//
// A tap is one point of the reduction, and a term is a value that its body
// yields there. The plan picks one of two layouts for
//
//   %sum = lwk.reduce add over [64] { yield x[i, k] }
//
// Usually each lane is a point of the nest, and the taps come one by one:
//
//   for k:         %sum = %sum + x[i .. +4, k]
//
// With `partials`, the lanes run along the reduction. Each point has a vector
// of partial results, and those are joined at the end:
//
//   for k step 4:  %p0 = %p0 + x[i, k .. +4]
//                  %p1 = %p1 + x[i + 1, k .. +4]    // and %p2, %p3
//   %sum = [add(%p0), add(%p1), add(%p2), add(%p3)]
//
//===----------------------------------------------------------------------===//

#include "Reduction.h"

#include "Loops.h"
#include "RowPairs.h"
#include "TermCombiner.h"
#include "lanewise/Codegen/Kernels/Contraction.h"
#include "lanewise/Codegen/Kernels/Sizes.h"
#include "lanewise/Codegen/Options.h"
#include "lanewise/Dialect/Kernel/ScalarOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace lanewise;

namespace {

/// Keeps one accumulator for each term and each owner. An owner is a group of
/// the tile or, with partials, a single point.
class ReductionEmitter {
public:
  ReductionEmitter(CodeBuilder &code, lwk::ReduceOp reduce, const Plan &plan,
                   ArrayRef<Group> owners, ArrayRef<Value> terms,
                   std::optional<RowPairs> pairs)
      : code(code), reduce(reduce), plan(plan), owners(owners), terms(terms),
        pairs(std::move(pairs)),
        rank(cast<lwk::NestOp>(reduce->getParentOp()).getRank()),
        options(CodegenOptions::lookup(reduce)),
        combiner(code, reduce.getCombiner()) {}

  /// Emits the reduction's loops, and returns the accumulators. They begin at
  /// `starts`, where a null stands for the identity.
  Carried run(const Cursor &cursor, Carried starts);
  Value joinPartials(ArrayRef<Value> accumulators, size_t term, int64_t lanes);

private:
  Carried emitLevel(unsigned level, const Cursor &cursor, Carried values);
  Carried emitBlock(const Cursor &cursor, Carried values);
  SmallVector<int64_t> getCombiningOrder(const Cursor &cursor,
                                         LinearForm &slide) const;
  Value getIdentity(Type type);
  Value combine(Value a, Value b) { return combiner.combine(a, b); }
  Value addNeighbours(Value narrow, Operation *extension);
  Value addWidening(Value accumulator, Value narrow, Operation *extension);
  int64_t getLanes(size_t accumulator) const;
  Value accumulate(Value accumulator, Value term, BodyEmitter &body,
                   size_t group);

  CodeBuilder &code;
  lwk::ReduceOp reduce;
  const Plan &plan;
  ArrayRef<Group> owners;
  ArrayRef<Value> terms;
  std::optional<RowPairs> pairs;
  unsigned rank;
  CodegenOptions options;
  TermCombiner combiner;
};

} // namespace

Value ReductionEmitter::getIdentity(Type type) {
  return code.constant(
      lwk::getIdentity(reduce.getCombiner(), getElementTypeOrSelf(type)));
}

/// The extension of `term`, if partial sums can take it by adding neighbouring
/// lanes as they widen. That keeps a sum of bytes in one register.
static Operation *getPairedExtension(lwk::ReduceOp reduce, const Plan &plan,
                                     Value term) {
  Operation *op = term.getDefiningOp();
  if (reduce.getCombiner() != lwk::Combiner::Add ||
      !isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(op))
    return nullptr;
  Type narrow = op->getOperand(0).getType();
  return !narrow.isInteger(1) &&
                 plan.partials * getByteWidth(narrow) >= registerBytes
             ? op
             : nullptr;
}

/// The lanes of the accumulator with this number.
int64_t ReductionEmitter::getLanes(size_t accumulator) const {
  Value term = terms[accumulator % terms.size()];
  if (Operation *extension = getPairedExtension(reduce, plan, term))
    return plan.partials * getByteWidth(extension->getOperand(0).getType()) /
           getByteWidth(term.getType());
  return owners[accumulator / terms.size()].lanes;
}

/// Adds neighbouring lanes, doubling their width, until they are as wide as the
/// result of `extension`.
Value ReductionEmitter::addNeighbours(Value narrow, Operation *extension) {
  int64_t width = getByteWidth(narrow.getType());
  if (width == getByteWidth(extension->getResult(0).getType()))
    return narrow;
  int64_t lanes = getNumLanes(narrow) / 2;
  Type type =
      VectorType::get(lanes, code.getBuilder().getIntegerType(16 * width));
  auto take = [&](int64_t phase) {
    Value half = takeEvery(code, narrow, phase, 2, lanes);
    return isa<arith::ExtUIOp>(extension)
               ? code.make<arith::ExtUIOp>(type, half)
               : code.make<arith::ExtSIOp>(type, half);
  };
  Value even = take(0);
  return addNeighbours(code.make<arith::AddIOp>(even, take(1)), extension);
}

Value ReductionEmitter::addWidening(Value accumulator, Value narrow,
                                    Operation *extension) {
  if (!options.dotProduct || getByteWidth(narrow.getType()) != 1 ||
      !extension->getResult(0).getType().isInteger(32))
    return combine(accumulator, addNeighbours(narrow, extension));
  // A dot product with ones adds four bytes in one step.
  int64_t lanes = getNumLanes(narrow) / 4;
  auto words = VectorType::get(lanes, code.getBuilder().getI32Type());
  return code.make<lwk::Dot4Op>(
      code.broadcast(accumulator, lanes),
      code.constant(DenseElementsAttr::get(words, 0x01010101)),
      code.make<vector::BitCastOp>(words, narrow),
      isa<arith::ExtUIOp>(extension) ? lwk::ByteSigns::Unsigned
                                     : lwk::ByteSigns::Signed);
}

Value ReductionEmitter::accumulate(Value accumulator, Value term,
                                   BodyEmitter &body, size_t group) {
  Operation *op = term.getDefiningOp();
  auto dot = dyn_cast_or_null<lwk::Dot4Op>(op);
  if (reduce.getCombiner() != lwk::Combiner::Add ||
      !(dot || isFusedProduct(term, options.halfPrecision)))
    return combine(accumulator, body.emit(term, group));
  if (dot)
    accumulator = accumulate(accumulator, dot.getAccumulator(), body, group);
  Value lhs = body.emitVector(op->getOperand(dot ? 1 : 0), group);
  Value rhs = body.emitVector(op->getOperand(dot ? 2 : 1), group);
  accumulator = code.broadcast(accumulator, getNumLanes(lhs));
  return dot ? code.make<lwk::Dot4Op>(accumulator, lhs, rhs, dot.getSigns())
             : code.make<vector::FMAOp>(lhs, rhs, accumulator);
}

/// Orders the reduction's dimensions so that the one along which the tile's
/// windows overlap most is outermost. The windows then share their results over
/// the other dimensions. Sets `slide` to the number of taps by which a point's
/// window is ahead of the first point's.
SmallVector<int64_t>
ReductionEmitter::getCombiningOrder(const Cursor &cursor,
                                    LinearForm &slide) const {
  auto order = llvm::to_vector(llvm::seq<int64_t>(rank, cursor.origin.size()));
  int64_t best = 1, outer = order.front();
  for (Access access : getAccesses(reduce)) {
    LinearForm offset = access.getOffset();
    for (int64_t dim : order) {
      for (unsigned slides = 0; slides < rank; ++slides) {
        int64_t tap = offset.dims[dim], step = offset.dims[slides];
        if (tap && step && step % tap == 0 &&
            std::abs(step / tap) < cursor.lengths[dim] &&
            !llvm::is_contained(plan.across, slides) &&
            cursor.lengths[slides] > best) {
          std::tie(best, outer) = std::pair(cursor.lengths[slides], dim);
          slide = LinearForm(rank, 0);
          slide.dims[slides] = step / tap;
          slide.constant = -slide.at(cursor.origin);
        }
      }
    }
  }
  auto *found = llvm::find(order, outer);
  std::rotate(order.begin(), found, found + 1);
  return order;
}

/// Emits the taps of the cursor's box as straight-line code.
Carried ReductionEmitter::emitBlock(const Cursor &cursor, Carried values) {
  // Products go one by one into multiply-accumulate instructions.
  bool inSequence =
      isOrderSensitive(reduce) || plan.partials || sumsProducts(reduce);
  LinearForm slide(0, 0);
  SmallVector<int64_t> order =
      inSequence
          ? llvm::to_vector(llvm::seq<int64_t>(rank, cursor.origin.size()))
          : getCombiningOrder(cursor, slide);
  int64_t last = order.back();

  // With partials, a tap is a run of `length` points. The last run may overlap
  // the one before, by `repeated` points.
  struct Tap {
    Point point;
    int64_t length = 1, repeated = 0;
  };
  SmallVector<Tap> taps;
  for (const Point &point : cursor.enumerate(
           cursor.origin, ArrayRef(order).drop_back(plan.partials ? 1 : 0))) {
    if (!plan.partials) {
      taps.push_back({point});
      continue;
    }
    int64_t end = point[last] + cursor.lengths[last];
    for (int64_t start = point[last]; start < end; start += plan.partials) {
      Tap &tap = taps.emplace_back(Tap{point, std::min(plan.partials, end)});
      tap.point[last] = std::min(start, end - tap.length);
      tap.repeated = start - tap.point[last];
    }
  }

  SmallVector<Group> groups;
  for (const Group &owner : owners) {
    for (const Tap &tap : taps) {
      Group &group = groups.emplace_back(Group{{}, owner.lanes});
      for (const Point &point : owner.points) {
        for (int64_t i = 0; i < tap.length; ++i) {
          Point &lane = group.points.emplace_back(tap.point);
          std::copy_n(point.begin(), rank, lane.begin());
          lane[last] += i;
        }
      }
    }
  }
  BodyEmitter body(code, cursor, groups, terms);
  if (pairs) {
    for (size_t tap = 0; tap < taps.size(); ++tap)
      pairs->accumulate(
          code, body, terms.front(),
          [&](size_t owner) { return owner * taps.size() + tap; }, values);
    return values;
  }

  auto addTap = [&](size_t owner, size_t index) {
    const Tap &tap = taps[index];
    for (auto [i, term] : llvm::enumerate(terms)) {
      Value &accumulator = values[owner * terms.size() + i];
      size_t group = owner * taps.size() + index;
      // A maximum or a minimum does not mind a repeated term.
      bool counts = reduce.getCombiner() == lwk::Combiner::Add ||
                    reduce.getCombiner() == lwk::Combiner::Mul;
      // Takes `otherwise` in the lanes that are repeated or beyond the run.
      auto keepFresh = [&](Value next, Value otherwise) {
        if (!(counts && tap.repeated) && tap.length >= plan.partials)
          return next;
        SmallVector<bool> fresh(plan.partials);
        std::fill(fresh.begin() + tap.repeated, fresh.begin() + tap.length,
                  true);
        auto type =
            VectorType::get(plan.partials, code.getBuilder().getI1Type());
        return code.make<arith::SelectOp>(
            code.constant(DenseElementsAttr::get(type, fresh)),
            code.broadcast(next, plan.partials),
            code.broadcast(otherwise, plan.partials));
      };
      if (Operation *extension = getPairedExtension(reduce, plan, term)) {
        Value narrow = body.emitVector(extension->getOperand(0), group);
        narrow = keepFresh(narrow, getIdentity(narrow.getType()));
        accumulator = addWidening(accumulator, narrow, extension);
      } else {
        accumulator =
            keepFresh(accumulate(accumulator, term, body, group), accumulator);
      }
    }
  };
  bool inLoop = !cursor.loops.empty() && cursor.loops.back().dim >= rank;
  if (inSequence && inLoop) {
    // All accumulators are live throughout a loop. Going tap by tap keeps the
    // operands live only briefly.
    for (size_t tap = 0; tap < taps.size(); ++tap)
      for (size_t owner = 0; owner < owners.size(); ++owner)
        addTap(owner, tap);
    return values;
  }
  // A line is the taps at one position of the outermost dimension in `order`.
  size_t perLine = inSequence ? 0 : taps.size() / cursor.lengths[order.front()];
  auto combineLine = [&](size_t owner, Value term, size_t first) {
    return combiner.combineSharing(
        llvm::map_to_vector(llvm::seq(first, first + perLine), [&](size_t tap) {
          return body.emit(term, owner * taps.size() + tap);
        }));
  };
  // The channels of a pixel are loaded together, so each line is finished for
  // all of them.
  constexpr size_t longLine = 4;
  if (perLine >= longLine && slide.dims.empty() &&
      reduce.getCombiner() == lwk::Combiner::Add) {
    for (size_t first = 0; first < taps.size(); first += perLine)
      for (auto [i, accumulator] : llvm::enumerate(values))
        accumulator =
            combine(accumulator, combineLine(i / terms.size(),
                                             terms[i % terms.size()], first));
    return values;
  }
  for (size_t owner = 0; owner < owners.size(); ++owner) {
    for (size_t tap = 0; inSequence && tap < taps.size(); ++tap)
      addTap(owner, tap);
    for (size_t i = 0; !inSequence && i < terms.size(); ++i) {
      SmallVector<Value> lines;
      for (size_t first = 0; first < taps.size(); first += perLine)
        lines.push_back(combineLine(owner, terms[i], first));
      Value &accumulator = values[owner * terms.size() + i];
      // In a shorter window, `combineSharing` shares more than `combineAround`.
      constexpr int64_t longWindow = 5;
      auto length = int64_t(lines.size());
      int64_t ahead = slide.at(owners[owner].points.front());
      accumulator = combine(
          accumulator, length >= longWindow && !slide.dims.empty()
                           ? combiner.combineAround(
                                 lines, llvm::mod(length - 1 - ahead, length))
                           : combiner.combineSharing(lines));
    }
  }
  return values;
}

Carried ReductionEmitter::emitLevel(unsigned level, const Cursor &cursor,
                                    Carried values) {
  if (level == plan.reductionSteps.size())
    return emitBlock(cursor, std::move(values));
  unsigned dim = rank + level;
  int64_t step = plan.reductionSteps[level];
  auto widen = [&](Carried narrow) {
    for (auto [i, value] : llvm::enumerate(narrow))
      value = code.broadcast(value, getLanes(i));
    return narrow;
  };
  bool open = ShapedType::isDynamic(cursor.lengths[dim]);
  bool loops = open || cursor.lengths[dim] / step > 1;
  auto emitInner = [&](const Cursor &inner, Carried carried) {
    carried = emitLevel(level + 1, inner, std::move(carried));
    return loops ? widen(carried) : carried;
  };
  if (!open)
    return emitSteps(code, cursor, dim, 0, cursor.lengths[dim], step, 1,
                     loops ? widen(values) : values, emitInner);

  // With partials, the steps for the remainder decide the order of a sum. So
  // they are fixed, and do not depend on the plan.
  constexpr int64_t shortRun = 4;
  SmallVector<int64_t> steps{step};
  if (plan.partials && level + 1 == plan.reductionSteps.size())
    for (int64_t shorter : {plan.partials, shortRun})
      if (shorter < steps.back())
        steps.push_back(shorter);
  if (steps.back() > 1)
    steps.push_back(1);
  return emitOpenSteps(code, cursor, dim,
                       {code.number(0),
                        code.number(reduce.getMixedExtents()[level]),
                        guessSizes(reduce.getMixedExtents())[level]},
                       steps, widen(values), emitInner);
}

Carried ReductionEmitter::run(const Cursor &cursor, Carried starts) {
  for (auto [i, start] : llvm::enumerate(starts))
    if (!start)
      start = getIdentity(terms[i % terms.size()].getType());
  if (!pairs)
    return emitLevel(0, cursor, std::move(starts));
  for (auto [i, start] : llvm::enumerate(starts))
    start = code.broadcast(start, getLanes(i));
  pairs->interleave(code, starts);
  Carried sums = emitLevel(0, cursor, std::move(starts));
  pairs->separate(code, sums);
  return sums;
}

/// A vector whose lane `i` combines the lanes of accumulator `i`. Neighbours
/// are paired in every round, so the order is the same for any number of them.
Value ReductionEmitter::joinPartials(ArrayRef<Value> accumulators, size_t term,
                                     int64_t lanes) {
  Type type = getElementTypeOrSelf(accumulators.front());
  int64_t partials = getLanes(term);
  int64_t width = std::min(partials, getLanesPerRegister(type));
  SmallVector<Value> registers;
  for (Value value : accumulators) {
    value = code.broadcast(value, partials);
    for (int64_t half = partials / 2; half >= width; half /= 2)
      value = combine(sliceLanes(code, value, 0, half),
                      sliceLanes(code, value, half, half));
    registers.push_back(value);
  }
  for (int64_t each = width; each > 1; each /= 2) {
    SmallVector<Value> joined;
    for (size_t i = 0; i < registers.size(); i += 2) {
      Value next = registers[std::min(i + 1, registers.size() - 1)];
      auto take = [&](int64_t phase) {
        return code.make<vector::ShuffleOp>(
            registers[i], next,
            llvm::map_to_vector(llvm::seq(width),
                                [&](int64_t j) { return 2 * j + phase; }));
      };
      Value even = take(0), odd = take(1);
      joined.push_back(combine(even, odd));
    }
    registers = std::move(joined);
  }
  Value all = concatenate(code, registers);
  return getNumLanes(all) < lanes
             ? code.make<lwk::FreezeOp>(sliceLanes(code, all, 0, lanes))
             : sliceLanes(code, all, 0, lanes);
}

/// Folds a sum that counts the taps outside the padding, if the cursor's box
/// has none in it. Otherwise returns null.
static Value foldCount(CodeBuilder &code, lwk::ReduceOp reduce, Value term,
                       const Cursor &cursor) {
  auto select = term.getDefiningOp<arith::SelectOp>();
  auto inside =
      select ? select.getCondition().getDefiningOp<lwk::InsideOp>() : nullptr;
  if (!inside || reduce.isOpen() ||
      reduce.getCombiner() != lwk::Combiner::Add ||
      !(matchPattern(select.getTrueValue(), m_One()) ||
        matchPattern(select.getTrueValue(), m_OneFloat())))
    return nullptr;
  for (const LinearForm &form : getGuardForms(inside, cursor.origin.size()))
    if (cursor.getRange(form).low < 0)
      return nullptr;
  int64_t count = llvm::product_of(reduce.getExtents());
  Type type = term.getType();
  return code.constant(
      isa<FloatType>(type)
          ? TypedAttr(FloatAttr::get(type, double(count)))
          : IntegerAttr::get(
                type, APInt(64, count).trunc(type.getIntOrFloatBitWidth())));
}

/// Whether `value` is made of loads and constants by sums and products.
static bool isBias(Value value) {
  Operation *op = value.getDefiningOp();
  return isa_and_present<arith::ConstantOp>(op) ||
         (isa_and_present<lwk::LoadOp>(op) &&
          cast<lwk::LoadOp>(op).getIndices().empty()) ||
         (isa_and_present<arith::AddIOp, arith::MulIOp>(op) &&
          value.hasOneUse() && llvm::all_of(op->getOperands(), isBias));
}

/// If the only use of an integer sum adds a bias, the accumulator can start at
/// the bias. Returns the value that the accumulator then computes, and the bias
/// or null. A lone constant is left for the epilogue to fold.
static std::pair<Value, Value> findBias(lwk::ReduceOp reduce, Value result) {
  if (reduce.getCombiner() != lwk::Combiner::Add)
    return {result, nullptr};
  auto [sum, other] = matchAddend(result);
  if (!other || other.getDefiningOp<arith::ConstantOp>() || !isBias(other))
    return {result, nullptr};
  return {sum, other};
}

void lanewise::emitReduction(CodeBuilder &code, lwk::ReduceOp reduce,
                             const Plan &plan, const Cursor &cursor,
                             ArrayRef<Group> groups, BodyEmitter &epilogue) {
  SmallVector<Value> terms, results, biases;
  for (auto [term, result] :
       llvm::zip(reduce.getBody()->back().getOperands(), reduce.getResults())) {
    if (Value count = foldCount(code, reduce, term, cursor)) {
      for (size_t group = 0; group < groups.size(); ++group)
        epilogue.bind(result, group, count);
    } else if (!result.use_empty()) {
      auto [total, bias] = plan.partials ? std::pair(Value(result), Value())
                                         : findBias(reduce, result);
      terms.push_back(term);
      results.push_back(total);
      biases.push_back(bias);
    }
  }
  if (terms.empty())
    return;

  SmallVector<Group> owners;
  Carried starts;
  for (auto [index, group] : llvm::enumerate(groups)) {
    if (plan.partials)
      for (const Point &point : group.points)
        owners.push_back({{point}, plan.partials});
    else
      owners.push_back(group);
    for (Value bias : biases)
      starts.push_back(bias ? epilogue.emit(bias, index) : nullptr);
  }
  std::optional<RowPairs> pairs = RowPairs::form(reduce, plan, owners);
  starts.resize(owners.size() * terms.size());
  ReductionEmitter emitter(code, reduce, plan, owners, terms, std::move(pairs));
  Carried totals = emitter.run(cursor, starts);

  size_t owner = 0;
  for (auto [index, group] : llvm::enumerate(groups)) {
    size_t count = plan.partials ? group.points.size() : 1;
    for (auto [i, result] : llvm::enumerate(results)) {
      SmallVector<Value> own;
      for (size_t j = owner; j < owner + count; ++j)
        own.push_back(totals[j * terms.size() + i]);
      epilogue.bind(result, index,
                    plan.partials ? emitter.joinPartials(own, i, group.lanes)
                                  : own.front());
    }
    owner += count;
  }
}
