//===- Machine.cpp - What is known about each core ------------------------===//
//
// KernelAttrs.td says what each number means. The memory of a row is that of
// the board named beside it, from published measurements of latency and
// bandwidth. No maker states what a prefetcher follows, so those are guesses.
//
//===----------------------------------------------------------------------===//

#include "lanewise/Codegen/Machine.h"

#include "lanewise/Codegen/Options.h"
#include "mlir/IR/Operation.h"

#include <array>

using namespace mlir;
using namespace lanewise;

namespace {

struct Issue {
  int64_t vector, load, halfLoad, store, scalar, table;
  int64_t latency, exposure, drain, call;
};

struct Level {
  int64_t kib, ways, latency, read, write;
};

struct Memory {
  /// The list ends with the main memory, which has no `kib`.
  std::array<Level, 4> levels;
  int64_t misses, window, streams;
  bool longStrides;
};

struct Core {
  /// Prefixes of LLVM's names of the cores, separated by spaces.
  StringLiteral names;
  const Issue &issue;
  const Memory &memory;
  /// Empty if LLVM's own choice for each name is good.
  StringLiteral schedulingModel = "";
  bool narrowLoads = false;
};

} // namespace

// clang-format off

/// One vector instruction a cycle, in order. A scalar one or half a load can
/// issue beside it.
static constexpr Issue inOrderIssue{
    .vector = 100, .load = 150, .halfLoad = 90, .store = 100, .scalar = 50, .table = 100,
    .latency = 300, .exposure = 60, .drain = 400, .call = 12000};
/// Two vector pipes. The other instructions have pipes of their own, and cost
/// only their share of the decoder.
static constexpr Issue twoPipeIssue{
    .vector = 50, .load = 30, .halfLoad = 30, .store = 40, .scalar = 25, .table = 35,
    .latency = 250, .exposure = 0, .drain = 0, .call = 6000};
/// Four vector pipes, and a decoder twice as wide.
static constexpr Issue fourPipeIssue{
    .vector = 25, .load = 18, .halfLoad = 18, .store = 25, .scalar = 12, .table = 20,
    .latency = 250, .exposure = 0, .drain = 0, .call = 4000};

/// Raspberry Pi 3 B+, at 1.4 GHz.
static constexpr Memory a53Memory{
    {{{.kib = 32, .ways = 4},
      {.kib = 512, .ways = 16, .latency = 13, .read = 10, .write = 5},
      {.latency = 224, .read = 38, .write = 56}}},
    /*misses=*/3, /*window=*/6, /*streams=*/2, /*longStrides=*/false};
/// Rockchip RK3566, at 1.8 GHz.
static constexpr Memory a55Memory{
    {{{.kib = 32, .ways = 4},
      {.kib = 512, .ways = 16, .latency = 30, .read = 8, .write = 4},
      {.latency = 270, .read = 21, .write = 19}}},
    /*misses=*/3, /*window=*/6, /*streams=*/4, /*longStrides=*/false};
/// Raspberry Pi 5, at 2.4 GHz.
static constexpr Memory a76Memory{
    {{{.kib = 64, .ways = 4},
      {.kib = 512, .ways = 8, .latency = 8, .read = 2, .write = 1},
      {.kib = 2048, .ways = 16, .latency = 38, .read = 5, .write = 2},
      {.latency = 288, .read = 11, .write = 11}}},
    /*misses=*/20, /*window=*/64, /*streams=*/8, /*longStrides=*/true};
/// AWS Graviton2, at 2.5 GHz.
static constexpr Memory n1Memory{
    {{{.kib = 64, .ways = 4},
      {.kib = 1024, .ways = 8, .latency = 10, .read = 2, .write = 1},
      {.kib = 32768, .ways = 16, .latency = 68, .read = 4, .write = 2},
      {.latency = 235, .read = 8, .write = 4}}},
    /*misses=*/20, /*window=*/64, /*streams=*/8, /*longStrides=*/true};
/// AWS Graviton4, at 2.8 GHz.
static constexpr Memory v2Memory{
    {{{.kib = 64, .ways = 4},
      {.kib = 2048, .ways = 8, .latency = 7, .read = 2, .write = 1},
      {.kib = 36864, .ways = 18, .latency = 56, .read = 2, .write = 1},
      {.latency = 316, .read = 5, .write = 2}}},
    /*misses=*/20, /*window=*/160, /*streams=*/8, /*longStrides=*/true};

static constexpr Core cores[] = {
    {"cortex-a35 cortex-a53", inOrderIssue, a53Memory, "", /*narrowLoads=*/true},
    {"cortex-a55", inOrderIssue, a55Memory, "", /*narrowLoads=*/true},
    // LLVM lends these the model of the A57. The N1 is the A76's twin.
    {"cortex-a76 cortex-a77 cortex-a78", twoPipeIssue, a76Memory, "neoverse-n1"},
    {"neoverse-n", twoPipeIssue, n1Memory},
    {"neoverse-v grace", fourPipeIssue, v2Memory},
    {"cortex-x apple- oryon-", fourPipeIssue, a76Memory},
    // Baseline code runs on little cores too, which are the more demanding.
    {"generic", inOrderIssue, a55Memory}};

/// For the cores that have no row.
static constexpr Core anyInOrderCore{"", inOrderIssue, a55Memory},
                      anyOtherCore{"", twoPipeIssue, a76Memory};

// clang-format on

static const Core &findCore(StringRef cpu, bool inOrder = false) {
  for (const Core &core : cores)
    for (StringRef name : llvm::split(core.names, ' '))
      if (cpu.starts_with(name))
        return core;
  return inOrder ? anyInOrderCore : anyOtherCore;
}

static lwk::IssueAttr describe(const Issue &issue, MLIRContext *context) {
  return lwk::IssueAttr::get(context, issue.vector, issue.load, issue.halfLoad,
                             issue.store, issue.scalar, issue.table,
                             issue.latency, issue.exposure, issue.drain,
                             issue.call);
}

static lwk::MemoryAttr describe(const Memory &memory, MLIRContext *context) {
  SmallVector<lwk::LevelAttr> levels;
  for (const Level &level : memory.levels) {
    levels.push_back(lwk::LevelAttr::get(context, level.kib * 1024, level.ways,
                                         level.latency, level.read,
                                         level.write));
    if (level.kib == 0)
      break;
  }
  return lwk::MemoryAttr::get(context, levels, memory.misses, memory.window,
                              memory.streams, memory.longStrides);
}

lwk::MachineAttr lanewise::fillInCosts(lwk::MachineAttr machine) {
  MLIRContext *context = machine.getContext();
  const Core &core = findCore(machine.getCpu(), machine.getInOrder());
  return lwk::MachineAttr::get(
      context, machine.getCpu(), machine.getNeon(), machine.getInOrder(),
      machine.getDotProduct(), machine.getHalfFloat(), machine.getInt8Matrix(),
      machine.getHostFma(),
      machine.getIssue() ? machine.getIssue() : describe(core.issue, context),
      machine.getMemory() ? machine.getMemory()
                          : describe(core.memory, context));
}

lwk::MachineAttr lanewise::getMachine(Operation *op) {
  for (Operation *holder = op; holder; holder = holder->getParentOp())
    if (auto machine =
            holder->getAttrOfType<lwk::MachineAttr>(lwk::machineAttrName))
      return fillInCosts(machine);
  return CodegenOptions::lookup(op).describeMachine(op->getContext());
}

StringRef lanewise::getSchedulingModel(StringRef cpu) {
  StringRef model = findCore(cpu).schedulingModel;
  return model.empty() ? cpu : model;
}

bool lanewise::hasNarrowLoads(StringRef cpu) {
  return findCore(cpu).narrowLoads;
}

bool lanewise::hasFewVectorPipes(StringRef cpu) {
  const Core &core = findCore(cpu);
  return &core != &anyOtherCore && &core.issue == &twoPipeIssue;
}
