//===- SelectNeon.cpp - Vector arithmetic as NEON intrinsics --------------===//
//
// Replaces vector ops by NEON intrinsics where LLVM would not find the
// instruction itself. An intrinsic takes one register, so longer vectors are
// cut into pieces and joined again:
//
//   a saturating sum of vector<32xi8>
//       ->  two calls of llvm.aarch64.neon.sqadd on vector<16xi8>
//
// Each function below rewrites one op, and returns null if it does not apply.
//
//===----------------------------------------------------------------------===//

#include "Lookup.h"
#include "Picks.h"
#include "Registers.h"
#include "lanewise/Codegen/Arithmetic/Passes.h"
#include "lanewise/Dialect/Kernel/KernelOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

#include <cfloat>
#include <cmath>

namespace lanewise {
#define GEN_PASS_DEF_SELECTNEONPASS
#include "lanewise/Codegen/Arithmetic/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;
using namespace lanewise::neon;

/// An instruction whose operands and result have one type.
static Value callUniform(LaneBuilder &b, const Twine &name,
                         ValueRange operands) {
  return mapPieces(b, operands, getRegisterLanes(operands.front()),
                   [&](ArrayRef<Value> pieces) {
                     return callIntrinsic(b, name, pieces[0].getType(), pieces);
                   });
}

static Value selectMulHigh(LaneBuilder &b, lwk::MulHighOp op) {
  return callUniform(b, op.getRounding() ? "sqrdmulh" : "sqdmulh",
                     op.getOperands());
}

static Value selectAccumulation(LaneBuilder &b, lwk::AddSatOp op) {
  for (auto [sum, term] : {std::pair(op.getLhs(), op.getRhs()),
                           std::pair(op.getRhs(), op.getLhs())})
    if (auto product = term.getDefiningOp<lwk::MulHighOp>();
        product && product->hasAttr(neverSaturatesAttrName) &&
        product->hasOneUse() && !op.getIsUnsigned())
      return callUniform(b, "sqrdmlah",
                         {sum, product.getLhs(), product.getRhs()});
  return {};
}

static Value selectShiftRound(LaneBuilder &b, lwk::ShiftRoundOp op) {
  return callUniform(b, "srshl", {op.getLhs(), b.neg(op.getRhs())});
}

static Value selectShiftSat(LaneBuilder &b, lwk::ShiftSatOp op) {
  return callUniform(b, "sqshl", op.getOperands());
}

static Value selectAddSat(LaneBuilder &b, lwk::AddSatOp op) {
  return callUniform(b, op.getIsUnsigned() ? "uqadd" : "sqadd",
                     op.getOperands());
}

static Value selectSubSat(LaneBuilder &b, lwk::SubSatOp op) {
  return callUniform(b, op.getIsUnsigned() ? "uqsub" : "sqsub",
                     op.getOperands());
}

/// Combines two comparisons one register at a time. On longer vectors, LLVM
/// would narrow both masks to bytes and widen the result again.
static Value selectCombinedMask(LaneBuilder &b, arith::ExtSIOp op) {
  Operation *logic = op.getIn().getDefiningOp();
  int64_t lanes = getRegisterLanes(op);
  if (!isa_and_present<arith::AndIOp, arith::OrIOp>(logic) ||
      getNumLanes(op) <= lanes)
    return {};
  SmallVector<Value, 4> compared;
  for (Value mask : logic->getOperands()) {
    Operation *comparison = mask.getDefiningOp();
    if (!isa_and_present<arith::CmpFOp, arith::CmpIOp>(comparison) ||
        getLaneWidth(comparison->getOperand(0)) != getLaneWidth(op))
      return {};
    llvm::append_range(compared, comparison->getOperands());
  }
  return mapPieces(b, compared, lanes, [&](ArrayRef<Value> pieces) {
    auto repeat = [&](Operation *whole, ValueRange operands) {
      return b
          .OpBuilder::create(b.getLoc(), whole->getName().getIdentifier(),
                             operands, VectorType::get(lanes, b.getI1Type()),
                             whole->getAttrs())
          ->getResult(0);
    };
    Value first =
        repeat(logic->getOperand(0).getDefiningOp(), pieces.take_front(2));
    Value second =
        repeat(logic->getOperand(1).getDefiningOp(), pieces.take_back(2));
    return b.resize(repeat(logic, {first, second}), getLaneWidth(op));
  });
}

static Value selectAbsDiff(LaneBuilder &b, lwk::AbsDiffOp op) {
  if (getLaneWidth(op.getType()) == 64)
    return {};
  return callUniform(b, op.getIsUnsigned() ? "uabd" : "sabd", op.getOperands());
}

static Value selectJoin(LaneBuilder &b, lwk::JoinOp op) {
  int64_t lanes = getRegisterLanes(op.getHigh());
  return mapPieces(b, op.getOperands(), lanes, [&](ArrayRef<Value> halves) {
    Value zipped = vector::InterleaveOp::create(b, halves[1], halves[0]);
    return reinterpretLanes(b, zipped, getLaneWidth(op.getType()));
  });
}

static Value selectRound(LaneBuilder &b, lwk::RoundOp op) {
  Value x = op.getInput();
  StringRef name = op.getTies() == lwk::Ties::Even ? "fcvtns" : "fcvtas";
  // The conversion can do any rounding that comes before it.
  if (Operation *rounding = x.getDefiningOp()) {
    StringRef fused =
        llvm::StringSwitch<StringRef>(rounding->getName().getStringRef())
            .Case("math.trunc", "fcvtzs")
            .Case("math.floor", "fcvtms")
            .Case("math.ceil", "fcvtps")
            .Case("math.round", "fcvtas")
            .Case("math.roundeven", "fcvtns")
            .Default("");
    if (!fused.empty()) {
      name = fused;
      x = rounding->getOperand(0);
    }
  }
  Value whole =
      mapPieces(b, x, getRegisterLanes(x), [&](ArrayRef<Value> piece) {
        return callIntrinsic(
            b, name, withLaneWidth(piece[0].getType(), getLaneWidth(x)), piece);
      });
  return b.narrow(whole, 32);
}

/// Halves the width, and absorbs a shift that comes before.
static Value selectNarrow(LaneBuilder &b, lwk::NarrowOp op) {
  Value x = op.getInput();
  unsigned half = getLaneWidth(x) / 2, width = getLaneWidth(op.getType());
  bool isUnsigned = op.getIsUnsigned() && half == width;
  std::string name = isUnsigned ? "sqxtun" : "sqxtn";
  Value count;
  if (Operation *shift = x.getDefiningOp();
      isa_and_present<arith::ShRSIOp, lwk::ShiftRoundOp>(shift)) {
    int64_t bits = matchInteger(shift->getOperand(1)).value_or(0);
    if (bits >= 1 && bits <= half) {
      name = isa<lwk::ShiftRoundOp>(shift) ? "sqrshr" : "sqshr";
      name += isUnsigned ? "un" : "n";
      count = b.get(b.getI32Type(), bits);
      x = shift->getOperand(0);
    }
  }
  Value halved =
      mapPieces(b, x, registerBits / (2 * half), [&](ArrayRef<Value> piece) {
        SmallVector<Value> operands(piece);
        if (count)
          operands.push_back(count);
        return callIntrinsic(b, name, withLaneWidth(piece[0].getType(), half),
                             operands);
      });
  return half == width ? halved : b.narrow(halved, width, op.getIsUnsigned());
}

/// Whether `value` is known to be the extension of its lower half.
static bool isExtended(Value value, bool isUnsigned) {
  unsigned half = getLaneWidth(value) / 2;
  if (auto extension = value.getDefiningOp<arith::ExtUIOp>())
    return getLaneWidth(extension.getIn()) + (isUnsigned ? 0 : 1) <= half;
  if (auto extension = value.getDefiningOp<arith::ExtSIOp>())
    return !isUnsigned && getLaneWidth(extension.getIn()) <= half;
  DenseIntElementsAttr constant;
  return matchPattern(value, m_Constant(&constant)) &&
         llvm::all_of(constant, [&](const APInt &x) {
           return isUnsigned ? x.isIntN(half) : x.isSignedIntN(half);
         });
}

/// LLVM finds the widening multiply only while it sees both extensions whole.
static Value selectMultiply(LaneBuilder &b, arith::MulIOp op) {
  if (getElementTypeOrSelf(op.getType()).isIndex())
    return {};
  unsigned width = getLaneWidth(op.getType());
  for (bool isUnsigned : {false, true}) {
    if (width < 16 || !isExtended(op.getLhs(), isUnsigned) ||
        !isExtended(op.getRhs(), isUnsigned))
      continue;
    Value lhs = b.resize(op.getLhs(), width / 2);
    return mapPieces(b, {lhs, b.resize(op.getRhs(), width / 2)},
                     registerBits / width, [&](ArrayRef<Value> halves) {
                       return callIntrinsic(
                           b, isUnsigned ? "umull" : "smull",
                           withLaneWidth(halves[0].getType(), width), halves);
                     });
  }
  if (width < 64)
    return {};
  // NEON has no 64-bit multiply, so it is put together from those of the
  // halves.
  auto lower = [&](Value x) { return b.resize(x, 32); };
  auto upper = [&](Value x) {
    return lower(b.shr(x, 32, /*isUnsigned=*/true));
  };
  auto widen = [&](Value x) { return b.resize(x, 64, /*isUnsigned=*/true); };
  Value lhs = lower(op.getLhs()), rhs = lower(op.getRhs());
  Value cross = b.mul(upper(op.getLhs()), rhs);
  cross = b.add(cross, b.mul(lhs, upper(op.getRhs())));
  Value straight = b.mul(widen(lhs), widen(rhs));
  return b.add(straight, b.join(cross, 0));
}

/// How the names of `sdot`, `udot` and `usdot` begin, and those of `smmla` and
/// its kin.
static StringRef getPrefix(lwk::ByteSigns signs) {
  return signs == lwk::ByteSigns::Signed     ? "s"
         : signs == lwk::ByteSigns::Unsigned ? "u"
                                             : "us";
}

static Value selectMatrixDot(LaneBuilder &b, lwk::MatrixDotOp op) {
  Value rows = reinterpretLanes(b, op.getRhs(), 8);
  int64_t column = 0;
  return mapPieces(b, op.getAccumulator(), 4, [&](ArrayRef<Value> block) {
    Value columns =
        takePiece(b, op.getLhs(), std::exchange(column, column + 2), 2);
    return callIntrinsic(b, getPrefix(op.getSigns()) + "mmla",
                         block[0].getType(),
                         {block[0], rows, reinterpretLanes(b, columns, 8)});
  });
}

static Value selectDot4(LaneBuilder &b, lwk::Dot4Op op,
                        const CodegenOptions *options) {
  bool isMixed = op.getSigns() == lwk::ByteSigns::Mixed;
  bool hasInstruction = isMixed ? options->int8Matrix : options->dotProduct;
  if (!hasInstruction && op.getSigns() != lwk::ByteSigns::Signed)
    return {};
  int64_t lanes = hasInstruction ? getRegisterLanes(op) : registerBits / 32;
  return mapPieces(b, op.getOperands(), lanes, [&](ArrayRef<Value> words) {
    Type type = words[0].getType();
    Value lhs = reinterpretLanes(b, words[1], 8);
    Value rhs = reinterpretLanes(b, words[2], 8);
    // `usdot` takes the unsigned bytes first.
    if (isMixed)
      std::swap(lhs, rhs);
    if (hasInstruction)
      return callIntrinsic(b, getPrefix(op.getSigns()) + "dot", type,
                           {words[0], lhs, rhs});
    SmallVector<Value> pairSums;
    for (int64_t first : {0, 8}) {
      Value half = takePiece(b, lhs, first, 8);
      Value products =
          callIntrinsic(b, "smull", withLaneWidth(half.getType(), 16),
                        {half, takePiece(b, rhs, first, 8)});
      pairSums.push_back(callIntrinsic(b, "saddlp", type, products));
    }
    return b.add(words[0], callIntrinsic(b, "addp", type, pairSums));
  });
}

/// NEON divides only floats. A float of at least twice the integers' width is
/// exact enough: it never rounds their quotient up to a whole number.
template <typename Op, typename ToFloat, typename ToInteger>
static Value selectDivide(LaneBuilder &b, Op op) {
  unsigned width = getLaneWidth(op.getType());
  if (width > 32 || matchInteger(op.getRhs()))
    return {};
  Type type =
      withLaneType(op.getType(), width == 32 ? b.getF64Type() : b.getF32Type());
  Value dividend = ToFloat::create(b, type, op.getLhs());
  Value quotient = b.binary<arith::DivFOp>(
      dividend, ToFloat::create(b, type, op.getRhs()).getOut());
  return b.resize(
      ToInteger::create(b, withLaneWidth(type, getLaneWidth(type)), quotient),
      width);
}

/// Divides by an odd constant with a multiplication and one correction, which
/// an out-of-order core does faster. The result is the same: the remainder of
/// the first guess is exact, and the quotient is never within 2^-22 of a unit
/// from a tie.
static Value divideByOddNumber(LaneBuilder &b, arith::DivFOp op) {
  double divisor = matchFloat(op.getRhs()).value_or(0);
  if (getLaneWidth(op.getType()) != 32 || divisor < 3 || divisor > 0x1p20 ||
      std::fmod(divisor, 2) != 1)
    return {};
  Value x = op.getLhs(), guess = b.mul(x, 1 / divisor);
  // The excess, unlike the remainder, keeps the sign of a zero quotient.
  Value excess = math::FmaOp::create(b, guess, op.getRhs(), b.neg(x));
  // It is NaN for an infinite x, which any finite excess leaves as it is.
  excess = b.binary<arith::MinNumFOp>(excess, FLT_MAX);
  return math::FmaOp::create(b, excess, b.get(op.getType(), -1 / divisor),
                             guess);
}

/// Converts 16-bit integers to floats by making them the low bits of the float
/// 2^23, and subtracting 2^23. An out-of-order core's own conversion takes two
/// steps for four lanes, on half of its pipes.
template <typename Op>
static Value convertBySubtraction(LaneBuilder &b, Op op) {
  constexpr int64_t highHalf = 0x4B00;
  Value x = op.getIn();
  bool isUnsigned = std::is_same_v<Op, arith::UIToFPOp>;
  if (getLaneWidth(x) == 32 && isExtended(x, /*isUnsigned=*/true))
    isUnsigned = true;
  else if (getLaneWidth(x) > 16 &&
           (getLaneWidth(x) > 32 || isUnsigned || !isExtended(x, false)))
    return {};
  if (getLaneWidth(op.getType()) != 32 || getNumLanes(x) < 8 ||
      getLaneWidth(x) < 8 || matchPattern(x, m_Constant()))
    return {};
  if (isUnsigned && getLaneWidth(x) == 8)
    x = mapPieces(b, x, 8, [&](ArrayRef<Value> piece) {
      return extendBytes(b, piece[0]);
    });
  x = b.resize(x, 16, isUnsigned);
  Value bits = b.join(b.get(x.getType(), highHalf),
                      isUnsigned ? x : b.bitXor(x, INT16_MIN));
  return b.sub(b.bitcast(bits, b.getF32Type()),
               0x1p23 + (isUnsigned ? 0 : 0x1p15));
}

template <typename Op, typename Divide>
static Value selectRemainder(LaneBuilder &b, Op op) {
  Value quotient = b.binary<Divide>(op.getLhs(), op.getRhs());
  return b.sub(op.getLhs(), b.mul(quotient, op.getRhs()));
}

/// A widening shift and an addition are one multiply-add, which also takes load
/// off the pipe that shifts.
static Value multiplyToAccumulate(LaneBuilder &b, arith::ShLIOp op) {
  std::optional<int64_t> count = matchInteger(op.getRhs());
  if (!count || *count > getLaneWidth(op.getType()) / 2 - 2 ||
      !op->hasOneUse() ||
      !isa<arith::AddIOp, arith::SubIOp>(*op->user_begin()) ||
      !isExtended(op.getLhs(), /*isUnsigned=*/false))
    return {};
  return b.mul(op.getLhs(), int64_t(1) << *count);
}

/// Rewrites `x < 0 ? ~c : c` as `signMask(x) ^ c`, which saves a register.
static Value complementBySign(LaneBuilder &b, arith::SelectOp op) {
  auto test = op.getCondition().getDefiningOp<arith::CmpIOp>();
  std::optional<int64_t> otherwise = matchInteger(op.getFalseValue());
  if (!test || test.getPredicate() != arith::CmpIPredicate::slt ||
      matchInteger(test.getRhs()) != 0 ||
      test.getLhs().getType() != op.getType() || !otherwise ||
      matchInteger(op.getTrueValue()) != ~*otherwise)
    return {};
  return b.bitXor(b.signMask(test.getLhs()), *otherwise);
}

/// Rewrites `ext(x) - c` as `ext(x) + -c`. A widening addition can extend x
/// itself, but a widening subtraction extends only its second operand.
static Value addNegatedConstant(LaneBuilder &b, arith::SubIOp op) {
  if (!matchInteger(op.getRhs()) ||
      !isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(
          op.getLhs().getDefiningOp()))
    return {};
  return b.add(op.getLhs(), b.neg(op.getRhs()));
}

/// If `lhs` and `rhs` are the even and the odd lanes of a run, builds that run.
static Value matchPairs(LaneBuilder &b, Value lhs, Value rhs) {
  auto even = lhs.getDefiningOp<vector::ShuffleOp>(),
       odd = rhs.getDefiningOp<vector::ShuffleOp>();
  if (!even || !odd || even->getOperands() != odd->getOperands() ||
      getNumLanes(even) * getLaneWidth(even) < 64)
    return {};
  if (even.getMask().front() > odd.getMask().front())
    std::swap(even, odd);
  SmallVector<int64_t> run;
  for (auto [first, second] : llvm::zip(even.getMask(), odd.getMask()))
    run.append({first, second});
  if (run.front() < 0 ||
      !llvm::equal(run,
                   llvm::seq<int64_t>(run.front(), run.front() + run.size())))
    return {};
  return b.createOrFold<vector::ShuffleOp>(even.getV1(), even.getV2(), run);
}

/// If `lhs` and `rhs` are the even and odd lanes of one run, combines them with
/// the pairwise instruction `name`.
static Value combinePairs(LaneBuilder &b, StringRef name, Value lhs,
                          Value rhs) {
  Operation *extension = lhs.getDefiningOp(), *other = rhs.getDefiningOp();
  if (name == "addp" &&
      isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(extension) && other &&
      extension->getName() == other->getName()) {
    Value run = matchPairs(b, extension->getOperand(0), other->getOperand(0));
    if (!run || getLaneWidth(run) < 8)
      return {};
    bool isUnsigned = isa<arith::ExtUIOp>(extension);
    int64_t lanes = getRegisterLanes(run);
    auto type =
        VectorType::get(lanes / 2, b.getIntegerType(2 * getLaneWidth(run)));
    Value sums = mapPieces(b, run, lanes, [&](ArrayRef<Value> piece) {
      return callIntrinsic(b, isUnsigned ? "uaddlp" : "saddlp", type, piece);
    });
    return b.resize(sums, getLaneWidth(lhs), isUnsigned);
  }
  Value run = llvm::is_contained({8U, 16U, 32U}, getLaneWidth(lhs))
                  ? matchPairs(b, lhs, rhs)
                  : Value();
  if (!run)
    return {};
  int64_t lanes = getRegisterLanes(lhs);
  return mapPieces(b, run, 2 * lanes, [&](ArrayRef<Value> piece) {
    Value low = takePiece(b, piece[0], 0, lanes);
    return callIntrinsic(b, name, low.getType(),
                         {low, takePiece(b, piece[0], lanes, lanes)});
  });
}

template <typename Op>
static Value selectPairwise(LaneBuilder &b, Op op, const char *name) {
  if (getElementTypeOrSelf(op.getType()).isF16())
    return {};
  if (Value pairs = combinePairs(b, name, op.getLhs(), op.getRhs()))
    return pairs;
  // A reduction gives (sum op even) op odd. Regroup that, unless it is a float
  // sum, whose order matters.
  auto previous = op.getLhs().template getDefiningOp<Op>();
  if (!previous || !previous->hasOneUse() || std::is_same_v<Op, arith::AddFOp>)
    return {};
  Value pairs = combinePairs(b, name, previous.getRhs(), op.getRhs());
  return pairs ? b.binary<Op>(previous.getLhs(), pairs) : Value();
}

/// Adds a rewrite that applies to vectors only.
template <typename Op, typename... Options>
static void addSelection(RewritePatternSet &patterns,
                         Value (*select)(LaneBuilder &, Op, Options...),
                         Options... options) {
  addRewrite<Op>(patterns, [=](LaneBuilder &b, Op op) {
    return isa<VectorType>(op.getType()) ? select(b, op, options...) : Value();
  });
}

namespace {
struct SelectNeon : lanewise::impl::SelectNeonPassBase<SelectNeon> {
  void runOnOperation() override {
    CodegenOptions options = CodegenOptions::lookup(getOperation());
    if (!options.neon)
      return;

    // Expand whole ops first, so that a narrowing can absorb their last shift.
    RewritePatternSet expansions(&getContext());
    populateWholeOpExpansions(expansions);
    addSelection(expansions, multiplyToAccumulate);
    addSelection(expansions, addNegatedConstant);
    addSelection(expansions, selectMergingPick);
    addSelection(expansions, complementBySign);
    // Every core with the dot product has FEAT_RDM.
    if (options.dotProduct)
      addSelection(expansions, selectAccumulation);
    applyRewrites(getOperation(), std::move(expansions));
    selectLookups(getOperation(), options);

    using namespace arith;
    RewritePatternSet patterns(&getContext());
    addSelection(patterns, selectMulHigh);
    addSelection(patterns, selectShiftRound);
    addSelection(patterns, selectShiftSat);
    addSelection(patterns, selectAddSat);
    addSelection(patterns, selectSubSat);
    addSelection(patterns, selectAbsDiff);
    addSelection(patterns, selectCombinedMask);
    addSelection(patterns, selectJoin);
    addSelection(patterns, selectPick);
    addSelection(patterns, selectRound);
    addSelection(patterns, selectNarrow);
    addSelection(patterns, selectMultiply);
    addSelection(patterns, selectPairwise<AddIOp>, "addp");
    addSelection(patterns, selectPairwise<AddFOp>, "faddp");
    addSelection(patterns, selectPairwise<MaxSIOp>, "smaxp");
    addSelection(patterns, selectPairwise<MinSIOp>, "sminp");
    addSelection(patterns, selectPairwise<MaxUIOp>, "umaxp");
    addSelection(patterns, selectPairwise<MinUIOp>, "uminp");
    addSelection(patterns, selectPairwise<MaximumFOp>, "fmaxp");
    addSelection(patterns, selectPairwise<MinimumFOp>, "fminp");
    addSelection(patterns, selectDot4, &std::as_const(options));
    if (options.int8Matrix)
      addSelection(patterns, selectMatrixDot);
    addSelection(patterns, selectDivide<DivSIOp, SIToFPOp, FPToSIOp>);
    addSelection(patterns, selectDivide<DivUIOp, UIToFPOp, FPToUIOp>);
    if (!options.inOrder) {
      addSelection(patterns, divideByOddNumber);
      addSelection(patterns, convertBySubtraction<SIToFPOp>);
      addSelection(patterns, convertBySubtraction<UIToFPOp>);
    }
    addSelection(patterns, selectRemainder<RemSIOp, DivSIOp>);
    addSelection(patterns, selectRemainder<RemUIOp, DivUIOp>);
    applyRewrites(getOperation(), std::move(patterns));
  }
};
} // namespace
