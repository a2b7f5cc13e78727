//===- RunInStrips.cpp - Choosing the chains that run depth first ---------===//
//
// Strips keep what passes between nests in a cache, and out of the workspace.
// They cost calls, copies of the rows that two strips share, and a new pass
// over the weights for each. StripLoop.cpp shows the IR before and after.
//
//===----------------------------------------------------------------------===//

#include "Chain.h"
#include "lanewise/Codegen/Cost/CostModel.h"
#include "lanewise/Codegen/Options.h"
#include "lanewise/Codegen/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <cmath>

namespace lanewise {
#define GEN_PASS_DEF_RUNINSTRIPSPASS
#include "lanewise/Codegen/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;

namespace {

/// What a nest costs when it runs whole.
struct NestCost {
  struct Buffer {
    Value root;
    double bytes = 0;
    /// For strips along dimension 0 and along 1: whether every strip touches
    /// all of the buffer, as with weights.
    bool isStationary[2] = {true, true};
    bool isWritten = false;
  };

  SmallVector<Buffer> buffers;
  double bytes = 0, cycles = 0;
};

struct Choice {
  Chain chain;
  /// The cycles saved, compared with running the nests whole.
  double gain = 0;
  double workingSet = 0;
};

/// Cuts nests that follow each other into the chains that gain most.
class ChainChooser {
public:
  ChainChooser(ArrayRef<lwk::NestOp> run, const CostModel &model, bool threads);

  void chooseAndBuild();

private:
  double getElapsedCycles(double cycles) const;
  Choice appraise(const Chain &chain, ArrayRef<NestCost> own) const;
  std::optional<Choice> chooseStrips(size_t first, size_t count) const;

  const CostModel &model;
  bool threads;
  SmallVector<NestSweeps, 0> sweeps;
  SmallVector<NestCost, 0> costs;
};

} // namespace

/// The price of a byte of workspace that the caches cannot hold. The system
/// takes about 1,000 cycles to map a page of 4,096.
static constexpr double workspaceCyclesPerByte = 0.25;
/// Shorter strips need less workspace, so they may be slower by this share.
static constexpr double thrift = 0.02;
/// Strips that fit no cache stop growing once they advance by this many times
/// the carry.
static constexpr int64_t stepsPerCarry = 4;
/// A strip that fits no cache may touch at most this many times the bytes of
/// the smallest strip that gains.
static constexpr double maxWaste = 8;
/// Windows that overlap by so many rows share what they have combined.
static constexpr int64_t longOverlap = 4;
/// How many threads the caller is taken to have.
static constexpr double usualThreads = 4;
/// The search's time grows with the number of nests times the square of the
/// longest chain.
static constexpr double maxStages = 32, maxSearchWork = 1 << 18;

ChainChooser::ChainChooser(ArrayRef<lwk::NestOp> run, const CostModel &model,
                           bool threads)
    : model(model), threads(threads) {
  for (lwk::NestOp nest : run) {
    const NestSweeps &own = sweeps.emplace_back(nest);
    NestCost &cost = costs.emplace_back();
    cost.cycles = model.estimateNest(nest);
    for (auto [root, bytes] : getFootprints(nest)) {
      cost.bytes += bytes;
      NestCost::Buffer &buffer = cost.buffers.emplace_back(root, bytes);
      for (auto [isStationary, along] :
           llvm::zip(buffer.isStationary, own.along)) {
        for (const Sweep &sweep : along) {
          if (sweep.root != root)
            continue;
          isStationary &= sweep.isLinear && sweep.stride == 0;
          buffer.isWritten |= sweep.access.isStore();
        }
      }
    }
  }
}

/// How long one call takes that has so many cycles of work.
double ChainChooser::getElapsedCycles(double cycles) const {
  double tasks = std::min(cycles / CostModel::taskCycles, usualThreads);
  if (threads && tasks >= 2)
    cycles = cycles / tasks + CostModel::taskCycles / 2;
  return cycles + model.getCallCycles();
}

/// The bytes touched from the middle of one stage to the middle of a later one.
static double getDistance(ArrayRef<double> bytes, size_t from, size_t to) {
  return llvm::sum_of(bytes.slice(from, to - from + 1)) -
         (bytes[from] + bytes[to]) / 2;
}

/// The elements that a long window has in common with that of the next row.
static int64_t countSharedElements(const Sweep &sweep) {
  auto reduce = sweep.access.getOperation()->getParentOfType<lwk::ReduceOp>();
  if (!reduce || reduce.getExtents().size() != 1 || sweep.stride <= 0)
    return 0;
  int64_t overlap = reduce.getExtents().front() - 1;
  bool slides = sweep.access.getOffset().dims.back() == sweep.stride;
  return slides && overlap >= longOverlap ? overlap * sweep.stride : 0;
}

Choice ChainChooser::appraise(const Chain &chain,
                              ArrayRef<NestCost> own) const {
  auto strips = double(chain.batch * chain.countStrips());
  Choice choice{chain};
  SmallVector<double> whole, inStrip;
  llvm::SmallDenseMap<Value, size_t, 32> lastStage;
  for (auto [index, stage, cost] : llvm::enumerate(chain.stages, own)) {
    double share = double(stage.step) / double(stage.extent * chain.batch);
    whole.push_back(cost.bytes);
    inStrip.push_back(0);
    for (const NestCost::Buffer &buffer : cost.buffers) {
      double bytes =
          buffer.bytes * (buffer.isStationary[stage.dim] ? 1 : share);
      inStrip.back() += bytes;
      if (lastStage.try_emplace(buffer.root).second)
        choice.workingSet += bytes;
    }
    choice.gain += getElapsedCycles(cost.cycles) -
                   strips * getElapsedCycles(cost.cycles / strips);
  }
  for (const Link &link : chain.links)
    choice.workingSet += double(link.carry * getByteWidth(link.root.getType()));

  lastStage.clear();
  for (auto [index, stage, cost] : llvm::enumerate(chain.stages, own)) {
    for (const NestCost::Buffer &buffer : cost.buffers) {
      auto [last, isFirst] = lastStage.try_emplace(buffer.root, index);
      size_t before = std::exchange(last->second, index);
      if (buffer.isStationary[stage.dim])
        choice.gain -=
            (strips - 1) *
            (model.getCycles({.loads = buffer.bytes / registerBytes}) +
             model.getReadCycles(buffer.bytes, choice.workingSet));
      else if (!isFirst && !buffer.isWritten)
        choice.gain += model.getReadCycles(buffer.bytes,
                                           getDistance(whole, before, index)) -
                       model.getReadCycles(buffer.bytes,
                                           getDistance(inStrip, before, index));
    }
  }

  // Windows share partial results within a strip, and start afresh in the next.
  for (const ChainStage &stage : chain.stages) {
    for (const Sweep &sweep : stage.getSweeps()) {
      double shared =
          double(countSharedElements(sweep) * sweep.access.getElementBytes()) /
          registerBytes;
      choice.gain -=
          (strips - 1) * model.getCycles({.vector = shared, .loads = shared});
    }
  }

  for (const Link &link : chain.links) {
    auto width = double(getByteWidth(link.root.getType()));
    double bytes = double(link.getElements()) * width;
    double carry = double(link.carry) * width;
    // The next strip reads the carry again, wherever it is kept.
    choice.gain -=
        (strips - 1) * (model.getCycles({.loads = carry / registerBytes}) +
                        model.getReadCycles(carry, choice.workingSet));
    if (!link.rolls())
      continue;
    double distance =
        getDistance(whole, link.sweeps.front().first, link.sweeps.back().first);
    double kept = std::max(double(link.advance) * width + carry,
                           model.getOuterCacheBytes() / 2);
    choice.gain += model.getWriteCycles(bytes, distance) -
                   model.getWriteCycles(bytes, choice.workingSet) +
                   std::max(bytes - kept, 0.0) * workspaceCyclesPerByte;
    if (link.carry)
      choice.gain -=
          (strips - 1) * (model.getRoundTripCycles(carry, choice.workingSet) +
                          model.getCallCycles());
  }
  return choice;
}

/// Whether a strip uses only a part of each cache line of some buffer, as a
/// short one of a transpose does.
static bool splitsLines(const ChainStage &stage) {
  return llvm::any_of(stage.getSweeps(), [&](const Sweep &sweep) {
    int64_t stride = std::abs(sweep.stride);
    return stride > 0 && sweep.reach.high - sweep.reach.low > stride &&
           stride * stage.step * sweep.access.getElementBytes() <
               2 * cacheLineBytes;
  });
}

std::optional<Choice> ChainChooser::chooseStrips(size_t first,
                                                 size_t count) const {
  ArrayRef<NestSweeps> nests = ArrayRef(sweeps).slice(first, count);
  ArrayRef<NestCost> own = ArrayRef(costs).slice(first, count);
  int64_t outermost = std::numeric_limits<int64_t>::max();
  double cycles = 0;
  for (auto [nest, cost] : llvm::zip(nests, own)) {
    outermost =
        std::min(outermost, lwk::NestOp(nest.nest).getStaticExtents()[0]);
    cycles += cost.cycles;
  }

  SmallVector<Choice, 0> choices;
  for (int64_t batch : {int64_t(1), outermost}) {
    std::optional<Chain> chain = Chain::form(nests, batch);
    for (; chain && chain->countStrips() > 1; chain->doubleSteps()) {
      if (llvm::any_of(chain->stages, splitsLines))
        continue;
      choices.push_back(appraise(*chain, own));
      if (choices.back().workingSet > model.getOuterCacheBytes() &&
          llvm::all_of(chain->links, [](const Link &link) {
            return link.carry * stepsPerCarry <= link.advance;
          }))
        break;
    }
  }

  // Drop strips that fit no cache, such as whole images, if much smaller ones
  // gain too.
  double least = std::numeric_limits<double>::infinity();
  for (const Choice &choice : choices)
    if (choice.gain > 0)
      least = std::min(least, choice.workingSet);
  llvm::erase_if(choices, [&](const Choice &choice) {
    return choice.workingSet >
           std::max(maxWaste * least, model.getOuterCacheBytes());
  });

  double best = 0;
  for (const Choice &choice : choices)
    best = std::max(best, choice.gain);
  llvm::erase_if(choices, [&](const Choice &choice) {
    return choice.gain <= std::max(best - thrift * cycles, best / 2);
  });
  if (choices.empty())
    return std::nullopt;
  Choice leanest =
      *llvm::min_element(choices, [](const Choice &a, const Choice &b) {
        return a.workingSet < b.workingSet;
      });
  // Chains compete by their fastest strips, even if shorter ones are taken.
  leanest.gain = best;
  return leanest;
}

void ChainChooser::chooseAndBuild() {
  size_t count = sweeps.size();
  auto longest = size_t(
      std::clamp(std::sqrt(maxSearchWork / double(count)), 4.0, maxStages));
  // For each prefix of the nests: the largest gain, and the chain that ends the
  // prefix, if one does.
  SmallVector<double> gains(count + 1);
  SmallVector<std::optional<Choice>, 0> lastChains(count + 1);
  for (size_t end = 1; end <= count; ++end) {
    gains[end] = gains[end - 1];
    for (size_t length = 2; length <= std::min(end, longest); ++length) {
      size_t first = end - length;
      if (2 * costs[first].bytes < model.getNearCacheBytes())
        continue;
      std::optional<Choice> choice = chooseStrips(first, length);
      if (choice && gains[first] + choice->gain > gains[end]) {
        gains[end] = gains[first] + choice->gain;
        lastChains[end] = std::move(choice);
      }
    }
  }
  for (size_t end = count; end > 0;) {
    const std::optional<Choice> &choice = lastChains[end];
    if (choice)
      buildStripLoop(choice->chain, int64_t(choice->workingSet));
    end -= choice ? choice->chain.stages.size() : 1;
  }
}

static bool canBeCut(lwk::NestOp nest) {
  return isUnconstrained(nest) && nest.getRank() > 0 &&
         !ShapedType::isDynamicShape(
             decomposeMixedValues(getAllExtents(nest)).first) &&
         llvm::all_of(getAccesses(nest), [](Access access) {
           return access.getType().hasStaticShape() &&
                  access.getRoot() == lwk::getStorage(access.getRoot()) &&
                  (access.gathers() || access.getIndices().empty());
         });
}

/// The runs of nests in one block with no other effect between them.
static SmallVector<SmallVector<lwk::NestOp>> findRuns(func::FuncOp function) {
  SmallVector<SmallVector<lwk::NestOp>> runs;
  for (lwk::NestOp nest : getNests(function)) {
    if (!canBeCut(nest))
      continue;
    Operation *before = nest->getPrevNode();
    while (before && !isa<lwk::NestOp>(before) &&
           (isPure(before) || isa<memref::AllocOp>(before)))
      before = before->getPrevNode();
    if (runs.empty() || runs.back().back() != before)
      runs.emplace_back();
    runs.back().push_back(nest);
  }
  return runs;
}

namespace {
struct RunInStripsPass : lanewise::impl::RunInStripsPassBase<RunInStripsPass> {
  void runOnOperation() override {
    CodegenOptions options = CodegenOptions::lookup(getOperation());
    if (!options.fusion)
      return;
    CostModel model(getOperation());
    for (ArrayRef<lwk::NestOp> run : findRuns(getOperation()))
      ChainChooser(run, model, options.threads).chooseAndBuild();
  }
};
} // namespace
