//===- Board.cpp - The machines that the cycle model knows ----------------===//
//
// Each figure names its source:
//
//   [sbc]    the board's results in ThomasKaiser/sbc-bench
//   [arm]    Arm's learning path on the memory subsystem, for the Graviton2,
//            whose core is the Cortex-A76's twin, and the Graviton4
//   [trm]    the core's Technical Reference Manual; with a *, from memory
//   [bw]     the least with which the published bandwidth can be reached
//   [guess]  no published figure was found
//
//===----------------------------------------------------------------------===//

#include "lanewise/Bench/Board.h"

#include "lanewise/Bench/InstructionSet.h"

#include "llvm/MC/MCSubtargetInfo.h"

using namespace llvm;

namespace lanewise {

// A level is {name, KiB, ways, evicts at random, ns, GB/s read, GB/s written}.

static Board describeCortexA53() {
  return {
      .core = "cortex-a53",
      .name = "Raspberry Pi 3 B+",
      .gigahertz = 1.4,
      .peak = {8, 16, 4, 8},
      .pipeline = Board::Pipeline::CortexA53,
      .instructionCache = {"L1", 32, 2, true},           // [trm*]
      .levels = {{"L1", 32, 4, true},                    // [trm*]
                 {"L2", 512, 16, true, 9.5, 9, 18},      // [sbc], GB/s [guess]
                 {"DRAM", 0, 1, false, 160, 2.35, 1.6}}, // [sbc]
      .loadWindow = 6,                                   // [guess]
      .openMisses = 3,                                   // [trm*]
      .prefetcher = {.streams = 2, .nearSteps = 5}       // [trm*]
  };
}

static Board describeCortexA55() {
  return {
      .core = "cortex-a55",
      .name = "Rockchip RK3566",
      .gigahertz = 1.8,
      .peak = {8, 16, 4, 16},
      .pipeline = Board::Pipeline::CortexA55,
      .instructionCache = {"L1", 32, 4, true},          // [trm*]
      .levels = {{"L1", 32, 4, true},                   // [sbc], [trm*]
                 {"L3", 512, 16, false, 16.5, 14, 28},  // [sbc], GB/s [guess]
                 {"DRAM", 0, 1, false, 150, 5.6, 6.1}}, // [sbc]
      .loadWindow = 6,                                  // [guess]
      .openMisses = 3,                                  // [sbc]
      .prefetcher = {.streams = 4,                      // [guess]
                     .nearSteps = 5,                    // [trm*]
                     .farSteps = 16}                    // [bw]
  };
}

static Board describeCortexA76() {
  return {
      .core = "cortex-a76",
      .name = "Raspberry Pi 5",
      .gigahertz = 2.4,
      .peak = {32, 32, 8, 32},
      // LLVM would lend this core the Cortex-A57's model.
      .schedulingModel = "neoverse-n1",
      .width = 4,
      .instructionCache = {"L1", 64, 4},              // [trm*]
      .levels = {{"L1", 64, 4},                       // [sbc], [trm*]
                 {"L2", 512, 8, false, 3.4, 70, 140}, // [sbc], GB/s [arm]
                 {"L3", 2048, 16, false, 16, 34, 68}, // [sbc], GB/s [arm]
                 {"DRAM", 0, 1, false, 120, 14, 14}}, // [sbc]
      .loadWindow = 64,            // [guess] half of the reorder buffer
      .openMisses = 20,            // [trm*]
      .prefetcher = {.streams = 8, // [guess]
                     .followsInstructions = true, // [guess]
                     .nearSteps = 4,              // [guess]
                     .farSteps = 32}              // [bw]
  };
}

static Board describeNeoverseV2() {
  return {
      .core = "neoverse-v2",
      .name = "AWS Graviton4",
      .gigahertz = 2.8,
      .peak = {48, 32, 16, 128},
      .schedulingModel = "neoverse-v2",
      .width = 8,
      .instructionCache = {"L1", 64, 4},                // [arm]
      .levels = {{"L1", 64, 4},                         // [arm]
                 {"L2", 2048, 8, false, 2.5, 95, 190},  // [arm], writes [guess]
                 {"L3", 36864, 18, false, 20, 78, 156}, // the same
                 {"DRAM", 0, 1, false, 113, 37, 74}},   // the same
      .loadWindow = 160,           // [guess] half of the reorder buffer
      .openMisses = 20,            // [guess]
      .prefetcher = {.streams = 8, // [guess]
                     .followsInstructions = true, // [guess]
                     .nearSteps = 4,              // [guess]
                     .farSteps = 72}              // [bw]
  };
}

json::Value toJSON(const Board &board) {
  json::Array levels;
  for (const MemoryLevel &level : board.levels)
    levels.push_back(json::Object{{"name", level.name},
                                  {"bytes", level.kibibytes * 1024},
                                  {"read_gb_per_s", level.readGigabytes},
                                  {"write_gb_per_s", level.writeGigabytes}});
  return json::Object{{"name", board.name},
                      {"core", board.core},
                      {"ghz", board.gigahertz},
                      {"levels", std::move(levels)}};
}

ArrayRef<Board> getBoards() {
  static const Board boards[] = {describeCortexA53(), describeCortexA55(),
                                 describeCortexA76(), describeNeoverseV2()};
  return boards;
}

static StringRef getNearestCore(StringRef cpu) {
  // In LLVM's models, the cores with four vector pipes have at least this.
  constexpr unsigned wideReorderBuffer = 192;
  std::unique_ptr<MCSubtargetInfo> core = InstructionSet().describe(cpu);
  const MCSchedModel &model = core->getSchedModel();
  if (!model.isOutOfOrder())
    return core->checkFeatures("+dotprod") ? "cortex-a55" : "cortex-a53";
  // The A76's pipeline has no timing for a matrix multiply.
  return model.MicroOpBufferSize < wideReorderBuffer &&
                 !core->checkFeatures("+i8mm")
             ? "cortex-a76"
             : "neoverse-v2";
}

const Board &getNearestBoard(StringRef cpu) {
  StringRef core = getNearestCore(cpu);
  return *find_if(getBoards(),
                  [&](const Board &board) { return board.core == core; });
}

} // namespace lanewise
