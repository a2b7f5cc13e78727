//===- CostModel.cpp - What instructions and bytes cost -------------------===//

#include "lanewise/Codegen/Cost/CostModel.h"

#include "lanewise/Codegen/Kernels/Access.h"
#include "lanewise/Codegen/Kernels/PositionTable.h"
#include "lanewise/Codegen/Kernels/Sizes.h"
#include "lanewise/Dialect/Kernel/ScalarOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace lanewise;

/// About half of the time on a bus passes while the core computes.
static constexpr double exposedTransfer = 0.5;
/// About how often a tile of a reduction uses each register that it loads.
static constexpr double usesOfTap = 3;

Work &Work::operator+=(const Work &other) {
  return *this = {vector + other.vector, tables + other.tables,
                  loads + other.loads,   halfLoads + other.halfLoads,
                  stores + other.stores, scalar + other.scalar};
}

Work Work::operator*(double times) const {
  return {vector * times,    tables * times, loads * times,
          halfLoads * times, stores * times, scalar * times};
}

Work lanewise::countWorkPerRegister(Operation *op) {
  // The registers of a table that one instruction can index.
  constexpr int64_t tableRegisters = 4;
  // The instructions of a polynomial or a division, and of an op that expands
  // to a short sequence.
  constexpr double functionInstructions = 8, compoundInstructions = 4;
  bool choosesPadding = isa<arith::SelectOp>(op) &&
                        op->getOperand(0).getDefiningOp<lwk::InsideOp>();
  if (choosesPadding || op->hasTrait<OpTrait::ConstantLike>() ||
      isa<lwk::InsideOp, lwk::ReduceOp>(op))
    return {};
  if (isa<lwk::LoadOp>(op))
    return {.loads = 1};
  if (isa<lwk::StoreOp>(op))
    return {.stores = 1};
  if (auto lookup = dyn_cast<lwk::LookupOp>(op)) {
    if (PositionTable::of(lookup))
      return {.loads = 1};
    int64_t width = getByteWidth(lookup.getType());
    if (lookup.getTable().getNumElements() * width > maxResidentTableBytes) {
      double lanes = double(registerBytes) / double(width);
      return {.vector = 1, .halfLoads = lanes, .scalar = 2 * lanes};
    }
    // Each look-up needs an index of its own.
    int64_t registers = llvm::divideCeilSigned(
        lookup.getTable().getNumElements(), registerBytes);
    return {.vector = double(llvm::divideCeilSigned(registers, tableRegisters)),
            .tables = double(registers)};
  }
  if (isa<math::ExpOp, math::ExpM1Op, math::LogOp, math::Log1pOp, math::TanhOp,
          math::ErfOp, math::ErfcOp, math::SinOp, math::CosOp, math::PowFOp,
          math::SqrtOp, math::RsqrtOp>(op) ||
      (isa<arith::DivFOp>(op) &&
       !matchPattern(op->getOperand(1), m_Constant())))
    return {.vector = functionInstructions};
  if (isa<arith::DivFOp, lwk::RescaleOp, lwk::DivRoundOp>(op))
    return {.vector = compoundInstructions};
  // These merge with the addition or the shift beside them.
  if (isa<arith::MulIOp, arith::TruncIOp>(op))
    return {.vector = 0.5};
  return {.vector = 1};
}

double lanewise::countPoints(ArrayRef<int64_t> extents) {
  double points = 1;
  for (int64_t extent : extents)
    points *= double(ShapedType::isDynamic(extent) ? openExtentGuess : extent);
  return points;
}

llvm::SmallMapVector<Value, double, 4>
lanewise::getFootprints(lwk::NestOp nest) {
  llvm::SmallMapVector<Value, double, 4> footprints;
  for (Access access : getAccesses(nest)) {
    AffineMap map = access.getMap();
    SmallVector<int64_t> domain = guessSizes(getAllExtents(nest));
    domain.truncate(map.getNumDims());
    for (auto [dim, extent] : llvm::enumerate(domain))
      if (!map.getNumSymbols() && !map.isFunctionOfDim(dim))
        extent = 1;
    auto width = double(access.getElementBytes());
    SmallVector<int64_t> shape(access.getType().getShape());
    if (access.getBuffer().getDefiningOp<lwk::ViewOp>())
      shape = guessSizes(getBufferSizes(access.getBuffer()));
    double &bytes = footprints[access.getRoot()];
    bytes = std::min(bytes + countPoints(domain) * width,
                     countPoints(shape) * width);
  }
  return footprints;
}

CostModel::CostModel(Operation *op) : machine(getMachine(op)) {}

double CostModel::getNearCacheBytes() const {
  return double(getMemory().getLevels().front().getBytes());
}

double CostModel::getOuterCacheBytes() const {
  return std::max(double(getMemory().getLevels()[1].getBytes()),
                  getNearCacheBytes());
}

double CostModel::getCycles(const Work &work) const {
  lwk::IssueAttr issue = getIssue();
  return (work.vector * double(issue.getVector()) +
          work.tables * double(issue.getTable()) +
          work.loads * double(issue.getLoad()) +
          work.halfLoads * double(issue.getHalfLoad()) +
          work.stores * double(issue.getStore()) +
          work.scalar * double(issue.getScalar())) /
         100;
}

double CostModel::getCallCycles() const {
  return double(getIssue().getCall()) / 100;
}

double CostModel::getMissShare(lwk::LevelAttr cache, double distance) {
  // Sets fill unevenly, so misses begin when a cache is half full, and a few
  // lines outlast one that is overfull.
  return std::clamp(distance / double(cache.getBytes()) - 0.5, 0.0, 1.0);
}

double CostModel::getTransferCycles(double bytes, double distance,
                                    bool isWrite) const {
  ArrayRef<lwk::LevelAttr> levels = getMemory().getLevels();
  double perLine = 0;
  for (auto [cache, behind] : llvm::zip(levels, levels.drop_front()))
    perLine += getMissShare(cache, distance) *
               double(isWrite ? behind.getWrite() : behind.getRead());
  return exposedTransfer * perLine * bytes / cacheLineBytes;
}

double CostModel::getReadCycles(double bytes, double distance) const {
  return getTransferCycles(bytes, distance, /*isWrite=*/false);
}

double CostModel::getWriteCycles(double bytes, double distance) const {
  return getTransferCycles(bytes, distance, /*isWrite=*/true);
}

double CostModel::getRoundTripCycles(double bytes, double distance) const {
  return getCycles(Work{.loads = 1, .stores = 1} * (bytes / registerBytes)) +
         getReadCycles(bytes, distance) + getWriteCycles(bytes, distance);
}

/// The instructions of one point, as a share of whole vectors.
static Work countWork(Block &body) {
  Work work;
  for (Operation &op : body) {
    if (auto reduce = dyn_cast<lwk::ReduceOp>(op)) {
      Work taps = countWork(*reduce.getBody());
      taps.loads /= usesOfTap;
      work += taps * countPoints(reduce.getExtents());
      continue;
    }
    int64_t width = 0;
    for (Value value : llvm::concat<Value>(op.getOperands(), op.getResults()))
      if (!isa<MemRefType>(value.getType()))
        width = std::max(width, getByteWidth(value.getType()));
    work += countWorkPerRegister(&op) * (double(width) / registerBytes);
  }
  return work;
}

double CostModel::getArithmeticCycles(lwk::NestOp nest) const {
  Work work = countWork(*nest.getBody());
  work.loads = work.stores = 0;
  return getCycles(work);
}

double CostModel::estimateNest(lwk::NestOp nest) const {
  double bytes = llvm::sum_of(llvm::make_second_range(getFootprints(nest)));
  return getCycles(countWork(*nest.getBody())) *
             countPoints(nest.getStaticExtents()) +
         getReadCycles(bytes, bytes);
}
