//===- RunnerTest.cpp - The guards catch code that strays -----------------===//

#include "lanewise/Runner/Runner.h"
#include "lanewise/Target/Descriptor.h"
#include "lanewise/Target/Target.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetMachine.h"

#include <gmock/gmock.h>

using namespace lanewise;
using testing::HasSubstr;

namespace {

/// Models from `%in` to `%out`, each of 5 bytes, with 64 bytes of `%work`.
class RunnerTest : public testing::TestWithParam<const char *> {
protected:
  llvm::Expected<CompiledModel>
  compile(const std::string &body, const std::string &globals = "",
          const EntryInfo &entry = {0, {{{5}}}, {{{5}}}, {{64}}},
          const std::string &strides = "") {
    llvm::LLVMContext llvmContext;
    llvm::SMDiagnostic problem;
    std::unique_ptr<llvm::Module> module = llvm::parseAssemblyString(
        globals + "\ndefine void @m_run(ptr %in, ptr %out, ptr %work" +
            strides + ") {\n" + body + "\nret void\n}",
        problem, llvmContext);
    if (!module)
      return llvm::createStringError(problem.getMessage());
    ModelInterface interface = {"m", {{{"x", type}}, {{"y", type}}}, entry};
    addDescriptor(*module->getFunction("m_run"), interface, extensions);
    target.configure(*module, *target.createMachine());
    llvm::Expected<ObjectFile> object = emitObject(*module, target);
    if (!object)
      return object.takeError();
    return CompiledModel{interface, *object};
  }

  /// The output, or the error.
  std::string run(llvm::Expected<CompiledModel> model,
                  GuardSide guard = GuardSide::End, bool views = false) {
    if (!model)
      return llvm::toString(model.takeError());
    TensorValue input = {type, {'h', 'e', 'l', 'l', 'o'}};
    auto outputs =
        runCompiled(*model, target, input, {.guard = guard, .views = views});
    if (!outputs)
      return llvm::toString(outputs.takeError());
    return {outputs->front().bytes.begin(), outputs->front().bytes.end()};
  }

  /// Runs a model whose one access is to byte `offset` of `buffer`.
  std::string touch(bool write, const std::string &buffer, int offset,
                    GuardSide guard = GuardSide::End) {
    return run(compile("%p = getelementptr i8, ptr " + buffer + ", i64 " +
                       std::to_string(offset) +
                       (write ? "\nstore volatile i8 0, ptr %p"
                              : "\nload volatile i8, ptr %p")),
               guard);
  }

  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  mlir::RankedTensorType type =
      mlir::RankedTensorType::get({5}, mlir::IntegerType::get(&context, 8));
  Target target = llvm::cantFail(Target::get(GetParam(), ""));
  /// What the descriptor says that the code needs.
  uint32_t extensions = 0;
};

TEST_P(RunnerTest, SuppliesTheLibraryFunctions) {
  const char *declarations = R"(
    declare ptr @memcpy(ptr, ptr, i64) nobuiltin
    declare ptr @memmove(ptr, ptr, i64) nobuiltin
    declare ptr @memset(ptr, i32, i64) nobuiltin)";
  const char *body = R"(
    %next = getelementptr i8, ptr %work, i64 1
    %far = getelementptr i8, ptr %work, i64 14
    %late = getelementptr i8, ptr %work, i64 46
    %half = getelementptr i8, ptr %work, i64 32
    call ptr @memset(ptr %work, i32 45, i64 19)
    call ptr @memcpy(ptr %far, ptr %in, i64 2)
    call ptr @memmove(ptr %next, ptr %work, i64 18)
    call ptr @memmove(ptr %half, ptr %work, i64 19)
    call ptr @memcpy(ptr %out, ptr %late, i64 5))";
  EXPECT_EQ(run(compile(body, declarations)), "-he--");
}

TEST_P(RunnerTest, PoisonsTheWorkspaceAndOutputs) {
  EXPECT_EQ(run(compile("%v = load i32, ptr %work, align 64\n"
                        "store i32 %v, ptr %out, align 1")),
            std::string(5, '\xfd'));
}

TEST_P(RunnerTest, CatchesReadsPastEitherEnd) {
  EXPECT_EQ(touch(false, "%in", 4).size(), 5U);
  EXPECT_THAT(touch(false, "%in", 5), HasSubstr("crashed: Segmentation fault"));
  EXPECT_THAT(touch(false, "%work", 64), HasSubstr("crashed"));
  EXPECT_EQ(touch(false, "%in", 0, GuardSide::Start).size(), 5U);
  EXPECT_THAT(touch(false, "%in", -1, GuardSide::Start), HasSubstr("crashed"));
}

TEST_P(RunnerTest, CatchesStrayWrites) {
  EXPECT_THAT(touch(true, "%in", 0), HasSubstr("crashed"));
  EXPECT_THAT(touch(true, "%out", 5), HasSubstr("crashed"));
  EXPECT_THAT(touch(true, "%out", -1), HasSubstr("wrote outside output 'y'"));
}

TEST_P(RunnerTest, GuardsBothEndsInTurn) {
  EXPECT_EQ(touch(false, "%in", 0, GuardSide::Both).size(), 5U);
  EXPECT_THAT(touch(false, "%in", -1, GuardSide::Both), HasSubstr("crashed"));
  EXPECT_THAT(touch(false, "%in", 5, GuardSide::Both), HasSubstr("crashed"));
  EXPECT_THAT(run(compile("%a = ptrtoint ptr %in to i8\nstore i8 %a, ptr %out"),
                  GuardSide::Both),
              HasSubstr("output 'y' depends on where the buffers lie"));
}

TEST_P(RunnerTest, MisalignsTensorsButNotTheWorkspace) {
  auto getMisalignment = [&](const std::string &buffer) {
    std::string body =
        "%a = ptrtoint ptr " + buffer + " to i8\nstore i8 %a, ptr %out";
    return run(compile(body), GuardSide::Misaligned).front() % 64;
  };
  EXPECT_EQ(getMisalignment("%in"), 1);
  EXPECT_EQ(getMisalignment("%out"), 1);
  EXPECT_EQ(getMisalignment("%work"), 0);
  EXPECT_THAT(touch(true, "%out", -1, GuardSide::Misaligned),
              HasSubstr("wrote outside output 'y'"));
}

TEST_P(RunnerTest, RefusesWritableData) {
  EXPECT_THAT(run(compile("", "@counter = internal global i32 0")),
              HasSubstr("writable data"));
}

INSTANTIATE_TEST_SUITE_P(Targets, RunnerTest,
                         testing::Values("host", "aarch64-linux-gnu"));

/// `%in` and `%out` are now five rows of one byte, whose strides are `%is` and
/// `%os`.
class ViewRunnerTest : public RunnerTest {
protected:
  std::string runOnViews(const std::string &body, bool inPlace = false) {
    EntryInfo entry = {0, {{{5}}}, {{{5}}}, {{64}}, {1, 1}, {{}}};
    if (inPlace)
      entry.aliases = {{0}};
    CompiledModel model =
        llvm::cantFail(compile(body, "", entry, ", i64 %is, i64 %os"));
    return run(model, GuardSide::Both, /*views=*/true);
  }
};

TEST_P(ViewRunnerTest, PadsRows) {
  EXPECT_EQ(runOnViews("%from = getelementptr i8, ptr %in, i64 %is\n"
                       "%to = getelementptr i8, ptr %out, i64 %os\n"
                       "%v = load i8, ptr %from\nstore i8 %v, ptr %to"),
            "\xfd"
            "e\xfd\xfd\xfd");
  EXPECT_THAT(runOnViews("store i16 0, ptr %out, align 1"),
              HasSubstr("wrote between the rows of output 'y'"));
}

TEST_P(ViewRunnerTest, PutsAnOutputInThePlaceOfAnInput) {
  EXPECT_EQ(runOnViews("store i8 106, ptr %out", /*inPlace=*/true), "jello");
}

INSTANTIATE_TEST_SUITE_P(Targets, ViewRunnerTest,
                         testing::Values("host", "aarch64-linux-gnu"));

using HostRunnerTest = RunnerTest;

TEST_P(HostRunnerTest, ChecksTheCPUFirst) {
  // No CPU has the extensions of both architectures.
  extensions = LANEWISE_CPU_DOTPROD | LANEWISE_CPU_X86_64_V2;
  EXPECT_THAT(run(compile("")), HasSubstr("this CPU lacks "));
}

INSTANTIATE_TEST_SUITE_P(Targets, HostRunnerTest, testing::Values("host"));

using AArch64RunnerTest = RunnerTest;

TEST_P(AArch64RunnerTest, HoldsTheCodeToItsStackBound) {
  const char *callee = R"(
    define internal void @inner() noinline {
      %frame = alloca [1000 x i8]
      store volatile i8 0, ptr %frame
      ret void
    })";
  CompiledModel model = llvm::cantFail(compile("call void @inner()", callee));
  EXPECT_GT(model.object.stackBytes, 1000U);
  EXPECT_LT(model.object.stackBytes, 1100U);
  EXPECT_EQ(run(model).size(), 5U);
  model.object.stackBytes -= 64;
  EXPECT_THAT(run(model), HasSubstr("crashed"));
}

TEST_P(AArch64RunnerTest, RefusesOtherLibraryFunctions) {
  EXPECT_THAT(run(compile("%v = load float, ptr %in\n"
                          "%r = frem float %v, 3.0\n"
                          "store float %r, ptr %out")),
              HasSubstr("would need the library function 'fmodf'"));
}

TEST_P(AArch64RunnerTest, NeverRunsNativelyOnACPUThatLacksAnExtension) {
  target = llvm::cantFail(Target::get(GetParam(), "cortex-a55"));
  CompiledModel model = llvm::cantFail(compile(""));
  RunOptions onBoard = {.machine = {target.getTriple(), "", LANEWISE_CPU_RDM}};
  auto getError = [&] {
    TensorValue input = {type, {'h', 'e', 'l', 'l', 'o'}};
    return llvm::toString(
        runCompiled(model, target, input, onBoard).takeError());
  };
  EXPECT_EQ(getError(), "");

  std::string path = getenv("PATH");
  setenv("PATH", "/nonexistent", /*replace=*/1);
  EXPECT_THAT(getError(), HasSubstr("this CPU lacks FEAT_DotProd, FEAT_FP16, "
                                    "and qemu-aarch64 is not on the PATH"));
  setenv("PATH", path.c_str(), /*replace=*/1);
}

INSTANTIATE_TEST_SUITE_P(Targets, AArch64RunnerTest,
                         testing::Values("aarch64-linux-gnu"));

} // namespace
