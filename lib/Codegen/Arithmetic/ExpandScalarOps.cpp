//===- ExpandScalarOps.cpp - The portable form of the fixed-point ops -----===//

#include "lanewise/Codegen/Arithmetic/Expansion.h"
#include "lanewise/Codegen/Arithmetic/Passes.h"
#include "lanewise/Codegen/Arithmetic/Upstream.h"
#include "lanewise/Dialect/Kernel/ScalarSemantics.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace lanewise {
#define GEN_PASS_DEF_EXPANDSCALAROPSPASS
#include "lanewise/Codegen/Arithmetic/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;
using lwk::scalar::signedMax;
using lwk::scalar::signedMin;

//===----------------------------------------------------------------------===//
// Whole ops
//===----------------------------------------------------------------------===//

Value lanewise::buildRescaleProduct(LaneBuilder &b, lwk::RescaleOp op,
                                    bool negativeTiesMatter) {
  Value shifted = b.shiftSat(op.getInput(), b.max(op.getExponent(), 0));
  Value high = b.mulHigh(shifted, op.getMultiplier(), /*rounding=*/true);
  if (!negativeTiesMatter)
    return high;
  // Taking one from a negative lane makes its ties round down, not up. A lane
  // that is not shifted right has no ties. `high` is never the least integer.
  return b.add(high, b.bitAnd(b.signMask(high), b.signMask(op.getExponent())));
}

static Value expandRescale(LaneBuilder &b, lwk::RescaleOp op) {
  Value x = op.getInput(), exponent = op.getExponent();
  if (op.getRounding() == lwk::RescaleRounding::Single) {
    Value product = b.mul(b.resize(x, 64), b.resize(op.getMultiplier(), 64));
    Value count = b.resize(b.add(b.neg(exponent), 31), 64);
    return b.narrow(b.shiftRound(product, count), getLaneWidth(x));
  }
  return b.shiftRound(buildRescaleProduct(b, op, /*negativeTiesMatter=*/true),
                      b.neg(b.min(exponent, 0)));
}

static Value expandDivRound(LaneBuilder &b, lwk::DivRoundOp op) {
  Value n = b.max(op.getRhs(), 1), sign = b.signMask(op.getLhs());
  auto applySign = [&](Value x) { return b.sub(b.bitXor(x, sign), sign); };
  Value biased = b.add(applySign(op.getLhs()), b.shr(n, 1));
  return applySign(b.binary<arith::DivUIOp>(biased, n));
}

void lanewise::populateWholeOpExpansions(RewritePatternSet &patterns) {
  addRewrite(patterns, expandRescale);
  addRewrite(patterns, expandDivRound);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
}

//===----------------------------------------------------------------------===//
// Single instructions
//===----------------------------------------------------------------------===//

static Value expandNarrow(LaneBuilder &b, lwk::NarrowOp op) {
  unsigned width = getLaneWidth(op.getType());
  int64_t low = op.getIsUnsigned() ? 0 : signedMin(width);
  int64_t high = low + 2 * signedMax(width) + 1;
  return b.resize(b.min(b.max(op.getInput(), low), high), width);
}

static Value expandRound(LaneBuilder &b, lwk::RoundOp op) {
  Value x = op.getInput();
  Value whole = op.getTies() == lwk::Ties::Even
                    ? b.createOrFold<math::RoundEvenOp>(x)
                    : b.createOrFold<math::RoundOp>(x);
  Value inRange = b.less(b.createOrFold<math::AbsFOp>(whole), 0x1p31);
  Value converted = b.createOrFold<arith::FPToSIOp>(
      op.getType(), b.select(inRange, whole, 0.0));
  Value high = b.get(op.getType(), INT32_MAX);
  Value low = b.get(op.getType(), INT32_MIN);
  Value limit =
      b.select(b.less(x, 0.0), low, b.select(b.greater(x, 0.0), high, 0));
  return b.select(inRange, converted, limit);
}

static Value expandMulHigh(LaneBuilder &b, lwk::MulHighOp op) {
  unsigned width = getLaneWidth(op.getType());
  Value product =
      b.mul(b.resize(op.getLhs(), 2 * width), b.resize(op.getRhs(), 2 * width));
  if (op.getRounding())
    product = b.add(product, int64_t(1) << (width - 2));
  return b.resize(b.min(b.shr(product, width - 1), signedMax(width)), width);
}

static Value expandShiftRound(LaneBuilder &b, lwk::ShiftRoundOp op) {
  Value x = op.getLhs(), count = op.getRhs();
  Value lastBitOut = b.shr(x, b.max(b.sub(count, 1), 0));
  return b.add(b.shr(x, count), b.bitAnd(lastBitOut, b.min(count, 1)));
}

static Value expandShiftSat(LaneBuilder &b, lwk::ShiftSatOp op) {
  unsigned width = getLaneWidth(op.getType());
  Value right = b.shr(op.getLhs(), b.neg(b.min(op.getRhs(), 0)));
  Value count = b.resize(b.max(op.getRhs(), 0), 2 * width);
  return b.narrow(b.shl(b.resize(right, 2 * width), count), width);
}

static Value expandJoin(LaneBuilder &b, lwk::JoinOp op) {
  unsigned width = getLaneWidth(op.getType());
  return b.bitOr(b.shl(b.resize(op.getHigh(), width), width / 2),
                 b.resize(op.getLow(), width, /*isUnsigned=*/true));
}

static Value addSaturating(LaneBuilder &b, Value x, Value y, bool isUnsigned) {
  if (isUnsigned)
    return b.add(x, b.min(y, b.bitXor(x, -1), isUnsigned));
  unsigned width = getLaneWidth(x);
  Value high = b.sub(b.get(x.getType(), signedMax(width)), b.max(y, 0));
  Value low = b.sub(b.get(x.getType(), signedMin(width)), b.min(y, 0));
  return b.add(b.max(b.min(x, high), low), y);
}

static Value expandAddSat(LaneBuilder &b, lwk::AddSatOp op) {
  return addSaturating(b, op.getLhs(), op.getRhs(), op.getIsUnsigned());
}

static Value expandSubSat(LaneBuilder &b, lwk::SubSatOp op) {
  Value inverse = b.bitXor(op.getLhs(), -1);
  return b.bitXor(addSaturating(b, inverse, op.getRhs(), op.getIsUnsigned()),
                  -1);
}

static Value expandAbsDiff(LaneBuilder &b, lwk::AbsDiffOp op) {
  Value high = b.max(op.getLhs(), op.getRhs(), op.getIsUnsigned());
  return b.sub(high, b.min(op.getLhs(), op.getRhs(), op.getIsUnsigned()));
}

static Value expandDot4(LaneBuilder &b, lwk::Dot4Op op) {
  Value sum = op.getAccumulator();
  for (unsigned above : {24, 16, 8, 0}) {
    Value lhs = b.shr(b.shl(op.getLhs(), above), 24);
    sum = b.add(sum, b.mul(lhs, b.shr(b.shl(op.getRhs(), above), 24)));
  }
  return sum;
}

//===----------------------------------------------------------------------===//
// Tables
//===----------------------------------------------------------------------===//

Value TablePool::getAddress(LaneBuilder &b, DenseElementsAttr table) {
  StringAttr &name = names[table];
  if (!name) {
    OpBuilder detached(b.getContext());
    auto type = LLVM::LLVMArrayType::get(table.getElementType(), table.size());
    name = symbols.insert(LLVM::GlobalOp::create(
        detached, b.getLoc(), type, /*isConstant=*/true, LLVM::Linkage::Private,
        "table", table, /*alignment=*/16));
  }
  return LLVM::AddressOfOp::create(b, b.getType<LLVM::LLVMPointerType>(), name);
}

/// `load` reads the table at a scalar index that lies inside it.
static Value expandLookup(LaneBuilder &b, lwk::LookupOp op,
                          function_ref<Value(Value)> load) {
  Value index = op.getIndex();
  uint64_t last =
      std::min<uint64_t>(op.getTable().size() - 1,
                         lwk::scalar::asUnsigned(-1, getLaneWidth(index)));
  Value safe = b.min(index, last, /*isUnsigned=*/true);
  Value result;
  if (isa<VectorType>(op.getType()))
    result = vector::FromElementsOp::create(
        b, op.getType(),
        llvm::map_to_vector(vector::ToElementsOp::create(b, safe).getElements(),
                            load));
  else
    result = load(safe);
  return b.select(b.equal(safe, index), result, 0);
}

static Value lookUpInMemory(LaneBuilder &b, lwk::LookupOp op, TablePool &pool) {
  auto table = cast<DenseElementsAttr>(op.getTable());
  Value address = pool.getAddress(b, table);
  Type entry = table.getElementType();
  return expandLookup(b, op, [&](Value index) -> Value {
    return LLVM::LoadOp::create(
        b, entry,
        LLVM::GEPOp::create(b, address.getType(), entry, address,
                            b.resize(index, 64, /*isUnsigned=*/true)));
  });
}

static Value lookUpInTensor(LaneBuilder &b, lwk::LookupOp op) {
  // A linalg body should hold scalars only.
  Operation *parent = op->getParentOp();
  OpBuilder outside(isa<DestinationStyleOpInterface>(parent) ? parent : op);
  Value table = arith::ConstantOp::create(outside, op.getLoc(), op.getTable());
  return expandLookup(b, op, [&](Value index) -> Value {
    index = arith::IndexCastUIOp::create(b, b.getIndexType(), index);
    return tensor::ExtractOp::create(b, table, index);
  });
}

//===----------------------------------------------------------------------===//
// Passes
//===----------------------------------------------------------------------===//

/// For every scalar op but the look-up.
static void populateExpansions(RewritePatternSet &patterns) {
  populateWholeOpExpansions(patterns);
  addRewrite(patterns, expandNarrow);
  addRewrite(patterns, expandRound);
  addRewrite(patterns, expandMulHigh);
  addRewrite(patterns, expandShiftRound);
  addRewrite(patterns, expandShiftSat);
  addRewrite(patterns, expandJoin);
  addRewrite(patterns, expandAddSat);
  addRewrite(patterns, expandSubSat);
  addRewrite(patterns, expandAbsDiff);
  addRewrite(patterns, expandDot4);
}

static DictionaryAttr dropOwnAttributes(DictionaryAttr attributes) {
  return DictionaryAttr::get(
      attributes.getContext(),
      llvm::filter_to_vector(attributes, [](NamedAttribute attribute) {
        StringRef name = attribute.getName();
        return !name.starts_with("lw.") && !name.starts_with("lwk.");
      }));
}

static void dropOwnAttributes(Operation *op) {
  op->setDiscardableAttrs(
      dropOwnAttributes(op->getDiscardableAttrDictionary()));
  auto function = dyn_cast<FunctionOpInterface>(op);
  if (!function)
    return;
  for (unsigned i : llvm::seq(function.getNumArguments()))
    if (DictionaryAttr attributes = function.getArgAttrDict(i))
      function.setArgAttrs(i, dropOwnAttributes(attributes));
  for (unsigned i : llvm::seq(function.getNumResults()))
    if (DictionaryAttr attributes = function.getResultAttrDict(i))
      function.setResultAttrs(i, dropOwnAttributes(attributes));
}

/// Upstream's exponential converts NaN to an integer and multiplies the outcome
/// by NaN. Any integer will do there, but poison would take the NaN's place.
static void freezeConversion(arith::FPToSIOp op) {
  OpBuilder builder(op->getNextNode());
  auto frozen = LLVM::FreezeOp::create(builder, op.getLoc(), op);
  op.getResult().replaceAllUsesExcept(frozen, frozen);
}

/// Whether LLVM might find that a lane of a float vector is zero.
static bool mayHaveKnownZero(Value value, int depth = 10) {
  if (DenseFPElementsAttr lanes; matchPattern(value, m_Constant(&lanes)))
    return llvm::any_of(lanes, std::mem_fn(&APFloat::isZero));
  if (matchPattern(value, m_Constant()))
    return matchPattern(value, m_Zero()) ||
           matchPattern(value, m_AnyZeroFloat());
  Operation *op = value.getDefiningOp();
  if (!op || !isMemoryEffectFree(op))
    return false;
  auto holds = [&](Value operand) {
    return depth == 0 || mayHaveKnownZero(operand, depth - 1);
  };
  return isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp>(op)
             ? llvm::all_of(op->getOperands(), holds)
             : llvm::any_of(op->getOperands(), holds);
}

/// LLVM 22 takes a lane of 0/0 for zero, and drops a select that would clear
/// it.
static void hideZerosOfDivisor(arith::DivFOp op) {
  if (!isa<VectorType>(op.getType()) || !mayHaveKnownZero(op.getRhs()) ||
      !mayHaveKnownZero(op.getLhs()))
    return;
  OpBuilder builder(op);
  op.getRhsMutable().assign(LLVM::CallIntrinsicOp::create(
                                builder, op.getLoc(), op.getType(),
                                builder.getStringAttr("llvm.arithmetic.fence"),
                                op.getRhs())
                                .getResult(0));
}

namespace {
struct ExpandScalarOps
    : lanewise::impl::ExpandScalarOpsPassBase<ExpandScalarOps> {
  void runOnOperation() override {
    expandTranscendentals(getOperation());

    TablePool pool(getOperation());
    RewritePatternSet patterns(&getContext());
    populateExpansions(patterns);
    populateFloatEmulation(patterns, CodegenOptions::lookup(getOperation()));
    addRewrite<lwk::LookupOp>(patterns, [&](LaneBuilder &b, lwk::LookupOp op) {
      return lookUpInMemory(b, op, pool);
    });
    applyRewrites(getOperation(), std::move(patterns));
    getOperation()->walk(freezeConversion);
    getOperation()->walk(hideZerosOfDivisor);
  }
};

struct ExpandToUpstream : PassWrapper<ExpandToUpstream, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ExpandToUpstream)

  StringRef getArgument() const override { return "lw-expand-to-upstream"; }
  StringRef getDescription() const override {
    return "Writes the scalar ops in linalg bodies with upstream's dialects";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect, math::MathDialect,
                    tensor::TensorDialect, vector::VectorDialect>();
  }
  void runOnOperation() override {
    SmallVector<Operation *> ops;
    WalkResult result = getOperation()->walk([&](Operation *op) -> WalkResult {
      dropOwnAttributes(op);
      if (!isa_and_present<lwk::KernelDialect>(op->getDialect()))
        return success();
      ops.push_back(op);
      if (!op->hasTrait<OpTrait::Elementwise>())
        return op->emitOpError("belongs to a stage after linalg");
      return success();
    });
    if (result.wasInterrupted())
      return signalPassFailure();

    RewritePatternSet patterns(&getContext());
    populateExpansions(patterns);
    addRewrite(patterns, lookUpInTensor);
    // It fails only at a limit on rewrites, and there is none.
    (void)applyOpPatternsGreedily(
        ops, std::move(patterns),
        GreedyRewriteConfig().setStrictness(
            GreedyRewriteStrictness::ExistingAndNewOps));
  }
};
} // namespace

std::unique_ptr<Pass> lanewise::createExpandToUpstreamPass() {
  return std::make_unique<ExpandToUpstream>();
}
