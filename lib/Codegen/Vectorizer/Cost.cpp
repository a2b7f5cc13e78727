//===- Cost.cpp - Estimating the cycles of vector code --------------------===//

#include "Cost.h"

#include "Memory.h"
#include "Registers.h"
#include "lanewise/Codegen/Kernels/Access.h"
#include "lanewise/Dialect/Kernel/ScalarOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace lanewise;

namespace {

/// The general registers, less those for counters, strides and outer loops.
constexpr int64_t numPointerRegisters = 20;
/// A spilled register stays loaded for about so many steps of a reduction.
constexpr double stepsPerSpill = 4;
constexpr int64_t numLookaheadRegisters = 2;

/// Counts the pointers that the code's addresses will become. Ops alone do not
/// show this: two buffers may share an index, but each needs its own pointer.
class PointerCensus {
public:
  struct Count {
    /// The pointers that take an instruction to compute, and those that advance
    /// with the block's loop.
    int64_t computed = 0, stepped = 0;
  };

  explicit PointerCensus(Block &block);

  Count getCount(Block &block) const { return counts.lookup(&block); }
  /// Whether `op` is a part of an address, and so counted with the pointers.
  bool covers(Operation *op) const { return covered.contains(op); }

private:
  void add(Address address);

  DenseSet<std::pair<Value, Value>> seen;
  DenseSet<Operation *> covered;
  DenseMap<Block *, Count> counts;
};

class Estimator {
public:
  Estimator(VectorCode &code, const CostModel &model)
      : code(code), model(model), pointers(code.block) {}

  /// Estimates one run of `block`, which needs `excess` more vector registers
  /// than there are. `patterns` of its registers hold the constant positions of
  /// picks.
  CodeEstimate estimate(Block &block, int64_t excess = -numVectorRegisters,
                        int64_t patterns = 0);

private:
  VectorCode &code;
  const CostModel &model;
  PressureMeter meter;
  PointerCensus pointers;
};

} // namespace

PointerCensus::PointerCensus(Block &block) {
  block.walk([&](Operation *op) {
    if (std::optional<Address> address = Address::of(op))
      add(*address);
  });
}

void PointerCensus::add(Address address) {
  if (!seen.insert(address.getKey()).second)
    return;
  Block *block = findInnermostBlock({address.buffer, address.index});
  if (std::optional<ChosenAddress> choice = matchChoice(address)) {
    covered.insert(address.buffer.getDefiningOp());
    if (address.index)
      covered.insert(address.index.getDefiningOp());
    ++counts[block].computed;
    add(choice->ifTrue);
    add(choice->ifFalse);
  } else if (std::optional<OffsetAddress> sum = matchOffset(address)) {
    if (address.index != sum->offset)
      covered.insert(address.index.getDefiningOp());
    Value factor = sum->offset;
    if (auto product = factor.getDefiningOp<arith::MulIOp>();
        product && isa<BlockArgument>(product.getLhs())) {
      covered.insert(product);
      factor = product.getLhs();
    }
    if (!matchPattern(sum->offset, m_Constant()))
      ++counts[block].computed;
    if (block->getNumArguments() > 0 && factor == block->getArgument(0))
      ++counts[block].stepped;
    add(sum->base);
  }
}

static bool isLoaded(Value vector) {
  if (auto cast = vector.getDefiningOp<vector::BitCastOp>())
    vector = cast.getSource();
  return vector.getDefiningOp<vector::LoadOp>();
}

/// Whether the shuffle is a zip, an unzip or an extraction: the lanes of each
/// parity advance evenly. Others need a table.
static bool isRegular(ArrayRef<int64_t> mask) {
  std::optional<int64_t> step;
  for (size_t i = 2; i < mask.size(); ++i) {
    if (mask[i] < 0 || mask[i - 2] < 0)
      continue;
    if (step && *step != mask[i] - mask[i - 2])
      return false;
    step = mask[i] - mask[i - 2];
  }
  return !step || std::abs(*step) <= 4;
}

/// Whether the shuffle takes the even or the odd lanes for an instruction that
/// combines neighbours by itself.
static bool feedsPairwiseOp(vector::ShuffleOp shuffle) {
  ArrayRef<int64_t> mask = shuffle.getMask();
  if (mask.size() < 2 || mask[1] != mask[0] + 2 || !shuffle->hasOneUse())
    return false;
  auto skipExtension = [](Operation *op) {
    return isa<arith::ExtSIOp, arith::ExtUIOp>(op) && op->hasOneUse()
               ? *op->user_begin()
               : op;
  };
  Operation *user = skipExtension(*shuffle->user_begin());
  return isa<arith::AddIOp, arith::AddFOp, arith::MaxSIOp, arith::MaxUIOp,
             arith::MinSIOp, arith::MinUIOp, arith::MaximumFOp,
             arith::MinimumFOp>(user) &&
         llvm::all_of(user->getOperands(), [&](Value operand) {
           Operation *source = operand.getDefiningOp();
           if (isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(source))
             source = source->getOperand(0).getDefiningOp();
           return isa_and_present<vector::ShuffleOp>(source) &&
                  source->getOperands() == shuffle->getOperands();
         });
}

static double countShuffle(vector::ShuffleOp shuffle) {
  ArrayRef<int64_t> mask = shuffle.getMask();
  if (llvm::all_equal(mask))
    return 1;
  if (feedsPairwiseOp(shuffle))
    return 0;
  auto registers = double(countRegisters(shuffle));
  // Part of a structured load or store.
  if (registers > 1 ||
      (isLoaded(shuffle.getV1()) && countRegisters(shuffle.getV1()) > 1))
    return registers;
  if (isRegular(mask) || shuffle.getV1() == shuffle.getV2())
    return 1;
  // A `tbl` on two registers, one of which is often copied beside the other.
  return 2.5;
}

static bool isFullWidth(Value value) {
  auto type = dyn_cast<VectorType>(value.getType());
  return type && type.getNumElements() * getByteWidth(type) >= registerBytes;
}

/// Whether `op` and the widening sum of neighbours before it become one
/// `uadalp`.
static bool accumulatesPairs(Operation *op) {
  auto pairs = isa<arith::AddIOp>(op)
                   ? op->getOperand(1).getDefiningOp<arith::AddIOp>()
                   : nullptr;
  Operation *extension = pairs ? pairs.getLhs().getDefiningOp() : nullptr;
  auto even = isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(extension)
                  ? extension->getOperand(0).getDefiningOp<vector::ShuffleOp>()
                  : nullptr;
  return even && pairs->hasOneUse() && feedsPairwiseOp(even);
}

/// Whether `op` and the pick before it become one `tbx`, as those of
/// `routePicks` do.
static bool mergesPick(Operation *op) {
  auto pick = isa<arith::OrIOp>(op)
                  ? op->getOperand(1).getDefiningOp<lwk::PickOp>()
                  : nullptr;
  return pick && pick.getRegisters().size() == 1;
}

static Work countWork(Operation *op) {
  Work work;
  if (op->hasTrait<OpTrait::ConstantLike>() || isa<scf::YieldOp>(op) ||
      isAbsorbed(op))
    return work;
  int64_t registers = 0;
  for (Value value : llvm::concat<Value>(op->getOperands(), op->getResults()))
    registers = std::max(registers, countRegisters(value));

  if (isa<vector::LoadOp>(op) && isFullWidth(op->getResult(0)))
    work.loads = double(registers);
  else if (isa<vector::LoadOp, memref::LoadOp, memref::PrefetchOp>(op))
    work.halfLoads = 1;
  else if (isa<vector::StoreOp, memref::StoreOp>(op))
    work.stores = double(std::max<int64_t>(registers, 1));
  else if (auto shuffle = dyn_cast<vector::ShuffleOp>(op))
    work.vector = countShuffle(shuffle);
  else if (isa<vector::InsertOp, vector::ExtractOp, vector::BroadcastOp>(op))
    work.vector = work.scalar = 1;
  else if (auto pick = dyn_cast<lwk::PickOp>(op))
    work.tables = double(pick.getRegisters().size());
  else if (accumulatesPairs(op))
    work.vector = 0.5 * double(registers);
  else if (mergesPick(op))
    work.tables = 1;
  else if (registers == 0)
    work.scalar = 1;
  else if (isa<lwk::LookupOp>(op))
    work = countWorkPerRegister(op) * double(countRegisters(op->getResult(0)));
  else
    work = countWorkPerRegister(op) * double(registers);
  return work;
}

static bool holdsPositions(Value value) {
  return matchPattern(value, m_Constant()) &&
         llvm::all_of(value.getUsers(), llvm::IsaPred<lwk::PickOp>);
}

CodeEstimate Estimator::estimate(Block &block, int64_t excess,
                                 int64_t patterns) {
  lwk::IssueAttr core = model.getIssue();
  double exposure = double(core.getExposure()) / 100;
  CodeEstimate result;
  Work work;
  work.scalar = double(pointers.getCount(block).computed);
  // For each value, the latency of the longest chain of ops that leads to it,
  // and of the longest that starts at a loop-carried value (0 if none does).
  DenseMap<Value, std::pair<double, double>> chains;
  for (BlockArgument carried :
       llvm::drop_begin(block.getArguments(), block.args_empty() ? 0 : 1))
    chains[carried] = {0, 1e-3};
  double longest = 0, longestCarried = 0;
  for (Operation &op : block) {
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      // What an inner loop spills is charged there.
      int64_t free = numVectorRegisters;
      for (scf::ForOp inner : loop.getOps<scf::ForOp>())
        free = std::max(free, meter.measure(inner).registers);

      const PressureMeter::Reading &reading = meter.measure(loop);
      CodeEstimate body =
          estimate(*loop.getBody(), reading.registers - free,
                   llvm::count_if(reading.invariants, holdsPositions));
      result.cycles += code.trips.lookup(loop) * body.cycles;
      result.instructions += body.instructions;
      work.scalar += 2;
      for (Value carried : loop.getResults())
        work.vector += double(countRegisters(carried));
      continue;
    }
    Work own = pointers.covers(&op) ? Work() : countWork(&op);
    work += own;
    double any = 0, carried = 0;
    for (Value operand : op.getOperands()) {
      any = std::max(any, chains.lookup(operand).first);
      carried = std::max(carried, chains.lookup(operand).second);
    }
    double latency = own.vector + own.loads + own.halfLoads > 0
                         ? double(core.getLatency()) / 100
                         : 0;
    if (isa<scf::YieldOp>(op))
      longestCarried = carried;
    longest = std::max(longest, any);
    for (Value value : op.getResults())
      chains[value] = {any + latency, carried > 0 ? carried + latency : 0};
  }

  if (block.getNumArguments() > 0) {
    work.scalar += 2;
    // Each pointer that the loop steps needs a register, or else the stack.
    auto onStack = double(std::max<int64_t>(
        pointers.getCount(block).stepped - numPointerRegisters, 0));
    work.loads += onStack;
    work.stores += onStack;
  }
  bool sumsProducts =
      block.getNumArguments() > 1 && llvm::any_of(block, [](Operation &op) {
        return isa<vector::FMAOp, lwk::Dot4Op, lwk::MatrixDotOp, arith::MulIOp>(
                   op) &&
               isa<VectorType>(op.getResult(0).getType());
      });
  // An in-order core must load the factors ahead of their use.
  if (sumsProducts && model.isInOrder() && block.getOps<scf::ForOp>().empty())
    excess += numLookaheadRegisters;
  // The positions of a pick are constant, so spilling them costs only a load.
  int64_t reloaded = std::clamp<int64_t>(excess, 0, patterns);
  work.loads += double(reloaded);
  excess -= reloaded;
  auto spills = double(std::max<int64_t>(excess, 0));
  // An unrolled contraction spills again in each pass over its accumulators.
  if (int64_t sums =
          llvm::sum_of(llvm::map_range(block.getArguments(), countRegisters));
      sums && sumsProducts)
    spills *= std::max(work.vector / double(sums) / stepsPerSpill, 1.0);
  // A spill also costs copies, and the scheduler's freedom.
  work.loads += 2 * spills;
  work.stores += spills;
  work.vector += spills;
  double issue = model.getCycles(work);
  // Other instructions hide the longest chain's latency, the more the better.
  double stalls = double(core.getDrain()) / 100 +
                  exposure * longest * longest / (longest + issue + 1);
  // Without accumulators, only spare registers let independent chains overlap.
  constexpr int64_t spareForOverlap = 6;
  if (block.getNumArguments() == 1 && block.getOps<scf::ForOp>().empty())
    stalls += exposure * issue *
              double(std::clamp<int64_t>(excess + spareForOverlap, 0,
                                         spareForOverlap)) /
              spareForOverlap;
  result.cycles += std::max(issue + stalls, longestCarried);
  result.instructions += work.total();
  return result;
}

CodeEstimate lanewise::estimateCode(VectorCode &code, const CostModel &model) {
  return Estimator(code, model).estimate(code.block);
}

double lanewise::chargeForSize(double cycles, double instructions,
                               bool multiplies) {
  // Twice the code must save a few percent, as it pushes other kernels and the
  // weights out of the caches.
  constexpr double instructionsPerPercent = 160;
  // Beyond `ampleInstructions` the price rises steeply: the code outgrows a
  // core's loop buffers, and takes long to compile. A contraction is allowed
  // more, since most of its code is epilogue and borders, which should not
  // force a smaller tile on its hot loop.
  constexpr double excessPerPercent = 6;
  double ampleInstructions = multiplies ? 1000 : 640;
  // Each line of code must be fetched at least once.
  constexpr double fetchCycles = 0.125;
  double percent =
      instructions / instructionsPerPercent +
      std::max(instructions - ampleInstructions, 0.0) / excessPerPercent;
  return cycles * (1 + percent / 100) + instructions * fetchCycles;
}
