//===- CycleModelTest.cpp - The trace, and the cycles modelled from it ----===//

#include "lanewise/Bench/Trace.h"
#include "lanewise/Target/Target.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Target/TargetMachine.h"

#include <gmock/gmock.h>

using namespace lanewise;
using testing::ElementsAre;
using testing::HasSubstr;

namespace {

constexpr int64_t inputBytes = 4 << 20, outputBytes = 64;

/// Runs `body` so many times.
std::string repeat(int64_t count, const std::string &body) {
  return llvm::formatv("movz x9, #{0}; movk x9, #{1}, lsl #16; 9: {2}; "
                       "subs x9, x9, #1; b.ne 9b;",
                       count & 0xFFFF, count >> 16, body);
}

std::string mark(size_t part) {
  return ".inst " + std::to_string(getPartMarker(part)) + ";";
}

/// Models written in assembly, with an input at x0 and an output at x1.
class CycleModelTest : public testing::Test {
protected:
  llvm::Expected<TracedCall> trace(llvm::StringRef core,
                                   const std::string &body, size_t parts = 1,
                                   size_t keptWords = defaultTraceWords) {
    llvm::LLVMContext llvmContext;
    llvm::Module module("m", llvmContext);
    module.setModuleInlineAsm(".arch armv8.2-a+dotprod; .globl m_run;"
                              ".type m_run, %function; m_run:" +
                              body + "; ret; .size m_run, . - m_run");
    target.configure(module, *target.createMachine());
    ModelInterface interface = {
        "m",
        {{{"x", getType(inputBytes)}}, {{"y", getType(outputBytes)}}},
        {0, {{{inputBytes}}}, {{{outputBytes}}}, {{0}}}};
    CompiledModel model = {interface, cantFail(emitObject(module, target))};
    model.object.stackBytes = 16;
    TensorValue input = {getType(inputBytes), std::vector<char>(inputBytes)};
    return traceCall(model, target, input, getNearestBoard(core), parts,
                     keptWords);
  }

  ModelledCycles cost(llvm::StringRef core, const std::string &body) {
    return cantFail(trace(core, body)).parts.front().cost;
  }
  /// What `body` takes in a loop, less the loop's own instructions.
  double getCycles(llvm::StringRef core, const std::string &body) {
    std::string unrolled = ".rept 100;" + body + "; .endr";
    return std::round(cost(core, repeat(20, unrolled)).cycles / 200.0) / 10;
  }
  /// The lines that `body` moves to and from the DRAM if it runs on each page.
  int64_t countLines(const std::string &body) {
    constexpr int64_t pages = inputBytes / 4096;
    std::string loop =
        repeat(pages, "mov x2, x0;" + body + "; add x0, x0, #4096");
    return std::lround(cost("cortex-a53", loop).bytesMoved.front() / 64.0 /
                       pages);
  }

  mlir::RankedTensorType getType(int64_t bytes) {
    return mlir::RankedTensorType::get({bytes},
                                       mlir::IntegerType::get(&context, 8));
  }

  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  Target target =
      llvm::cantFail(Target::get(Target::defaultName, "cortex-a55"));
};

// The expected cycles are those of Arm's optimization guides.
TEST_F(CycleModelTest, SmallCoresIssueAsTheGuideSays) {
  std::string dots = "sdot v0.4s, v8.16b, v9.16b; sdot v1.4s, v8.16b, v9.16b;"
                     "sdot v2.4s, v8.16b, v9.16b; sdot v3.4s, v8.16b, v9.16b;";
  EXPECT_EQ(getCycles("cortex-a55", dots + "ldr q4, [x0]"), 6);
  EXPECT_EQ(getCycles("cortex-a55", dots + "ldr d4, [x0]"), 4);
  EXPECT_EQ(getCycles("cortex-a55", "sdot v0.4s, v8.16b, v9.16b"), 1);
  EXPECT_EQ(getCycles("cortex-a55", "fadd v0.4s, v0.4s, v1.4s"), 4);
  EXPECT_EQ(getCycles("cortex-a55", "tbl v0.16b, {v4.16b-v7.16b}, v1.16b"), 4);
  EXPECT_EQ(getCycles("cortex-a55", "add v0.8b, v2.8b, v2.8b;"
                                    "add v1.8b, v2.8b, v2.8b"),
            1);
  EXPECT_EQ(getCycles("cortex-a53", "ldp q0, q1, [x0]"), 4);
  EXPECT_EQ(getCycles("cortex-a53", "ld4 {v0.16b-v3.16b}, [x0]"), 9);
}

TEST_F(CycleModelTest, LargeCoresDispatchTheirWidth) {
  std::string loads = "ldr q0, [x0]; ldr q1, [x0];";
  std::string adds = "add v2.4s, v8.4s, v8.4s; add v3.4s, v8.4s, v8.4s;";
  EXPECT_EQ(getCycles("cortex-a76", loads + adds), 1);
  EXPECT_EQ(getCycles("cortex-a76", loads + adds +
                                        "add x3, x4, x4;"
                                        "add x5, x4, x4"),
            1.5);
  EXPECT_EQ(getCycles("neoverse-v2", adds + adds), 1);
  EXPECT_EQ(getCycles("neoverse-v2", "fadd v0.4s, v0.4s, v1.4s"), 2);
}

TEST_F(CycleModelTest, WhatFitsInTheCacheDoesNotStall) {
  ModelledCycles got = cost("cortex-a76", repeat(512, "ldr q0, [x0], #64"));
  EXPECT_EQ(got.instructions, 3 * 512 + 4U);
  EXPECT_EQ(got.stalledCycles, 0U);
  EXPECT_THAT(got.bytesMoved, ElementsAre(0, 0, 0));
}

TEST_F(CycleModelTest, AStreamRunsAtTheSpeedOfTheBus) {
  ModelledCycles got =
      cost("cortex-a55", repeat(inputBytes / 64, "ldr q0, [x0], #64"));
  EXPECT_NEAR(got.bytesMoved.back(), inputBytes, inputBytes / 100.0);
  // The board reads 5.6 GB/s, at 1.8 GHz.
  EXPECT_NEAR(inputBytes * 1.8 / got.cycles, 5.6, 0.1);
  EXPECT_GT(got.stalledCycles, got.cycles / 2);
}

TEST_F(CycleModelTest, PrefetchesHideWhatTheHardwareCannotFollow) {
  auto walk = [&](const std::string &prefetch) {
    std::string step = prefetch + "; ldr q0, [x0]; add x0, x0, #320;"
                                  ".rept 20; fadd s1, s1, s1; .endr";
    return cost("cortex-a55",
                "mov x3, #2560; mov x4, #320;" + repeat(inputBytes / 320, step))
        .stalledCycles;
  };
  uint64_t without = walk("nop");
  for (const char *address : {"#2560", "x3", "x4, lsl #3", "w3, uxtw"})
    EXPECT_LT(walk("prfm pldl1keep, [x0, " + std::string(address) + "]"),
              without / 100)
        << address;
  uint64_t intoNextLevel = walk("prfm pldl2keep, [x0, #2560]");
  EXPECT_LT(intoNextLevel, without / 5);
  EXPECT_GT(intoNextLevel, without / 100);
}

TEST_F(CycleModelTest, EachAddressingModeTouchesItsLines) {
  EXPECT_EQ(countLines("ldrb w3, [x2, #63]"), 1);
  EXPECT_EQ(countLines("ldursh x3, [x2, #62]"), 1);
  EXPECT_EQ(countLines("ldursw x3, [x2, #62]"), 2);
  EXPECT_EQ(countLines("ldp q0, q1, [x2, #32]"), 1);
  EXPECT_EQ(countLines("ldp q0, q1, [x2, #48]!"), 2);
  EXPECT_EQ(countLines("ldp q0, q1, [x2], #48"), 1);
  EXPECT_EQ(countLines("add x2, x2, #62; ld1r {v0.8h}, [x2]"), 1);
  EXPECT_EQ(countLines("add x2, x2, #62; ld1 {v0.h}[3], [x2]"), 1);
  EXPECT_EQ(countLines("add x2, x2, #17; ld3 {v0.16b-v2.16b}, [x2]"), 2);
  EXPECT_EQ(countLines("add x16, x2, #76; mov w17, #-1;"
                       "ldr q0, [x16, w17, sxtw #4]"),
            2);
}

TEST_F(CycleModelTest, TracingChangesNoResult) {
  // The flags, the scratch registers and the stack outlive many a full buffer.
  std::string body = "mov x16, #0; mov x17, #7; str x17, [sp, #-16]!;" +
                     repeat(100000, "cmp x17, #7; ldr x3, [sp]; b 1f; udf #0;"
                                    "1: cinc x16, x16, eq; tbz x3, #0, 8f;"
                                    "cbz x3, 8f") +
                     "adr x4, 2f; br x4; 8: udf #0; nop;"
                     "2: stp x16, x17, [x1]; add sp, sp, #16";
  TracedCall call = cantFail(trace("cortex-a55", body));
  uint64_t results[2];
  std::memcpy(results, call.outputs.front().bytes.data(), sizeof results);
  EXPECT_THAT(results, ElementsAre(100000, 7));
  EXPECT_EQ(call.parts.front().cost.instructions, 8 * 100000 + 11U);
}

TEST_F(CycleModelTest, PartsMayTakeTurns) {
  std::string turns =
      repeat(50, mark(2) + ".rept 100; fadd s0, s0, s0; .endr;" + mark(1) +
                     ".rept 100; add x3, x3, #1; .endr");
  TracedCall call = cantFail(trace("cortex-a55", turns, /*parts=*/4));
  EXPECT_EQ(call.parts[2].entries, 50U);
  EXPECT_EQ(call.parts[2].cost.instructions, 5000U);
  EXPECT_NEAR(call.parts[2].cost.cycles, 4 * 5000, 10);
  EXPECT_NEAR(call.parts[1].cost.cycles, 5000, 100);
  EXPECT_EQ(call.parts[3].entries + call.parts[3].cost.cycles, 0U);
}

TEST_F(CycleModelTest, ATraceTooLongToKeepIsTakenAgain) {
  std::string body = repeat(inputBytes / 64, "ldr q0, [x0], #64");
  TracedCall again = cantFail(trace("cortex-a76", body, 1, /*keptWords=*/100));
  EXPECT_EQ(again.parts.front().cost.cycles, cost("cortex-a76", body).cycles);
}

TEST_F(CycleModelTest, WhatCannotBeTracedIsAnError) {
  EXPECT_THAT(toString(trace("cortex-a55", "ldr x3, m_run").takeError()),
              HasSubstr("cannot trace 'ldr x3"));
  EXPECT_THAT(toString(trace("cortex-a55", "str x3, [x0]").takeError()),
              HasSubstr("crashed"));
}

TEST(BoardTest, OtherCoresTakeTheNearestPreset) {
  for (const Board &board : getBoards())
    EXPECT_EQ(&getNearestBoard(board.core), &board);
  for (auto [cpu, core] : {std::pair{"cortex-a35", "cortex-a53"},
                           {"cortex-a510", "cortex-a55"},
                           {"cortex-a72", "cortex-a76"},
                           {"neoverse-n1", "cortex-a76"},
                           {"cortex-x3", "neoverse-v2"},
                           {"apple-m1", "neoverse-v2"}})
    EXPECT_EQ(getNearestBoard(cpu).core, core) << cpu;
}

} // namespace
