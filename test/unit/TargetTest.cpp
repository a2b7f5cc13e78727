//===- TargetTest.cpp - Code keeps to the extensions that it declares -----===//

#include "lanewise/Target/Target.h"
#include "lanewise/Target/MachineCode.h"
#include "lanewise/Target/ObjectFile.h"
#include "lanewise/descriptor.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/AArch64TargetParser.h"

#include <gmock/gmock.h>

using namespace lanewise;
using testing::HasSubstr;

namespace {

constexpr uint32_t allOfAArch64 =
    LANEWISE_CPU_RDM | LANEWISE_CPU_DOTPROD | LANEWISE_CPU_FP16;

/// Has a use for PAuth, MOPS, CSSC, LSE, RCpc, SHA3, FP16, BF16 and SVE.
constexpr char temptation[] = R"(
  define void @f(ptr %p, i64 %n, <4 x i32> %a, <4 x i32> %b, <4 x i32> %c,
                 half %h, <4 x float> %f, <2 x i64> %w) {
    call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr null, i64 %n, i1 true)
    %ones = call i64 @llvm.ctpop.i64(i64 %n)
    %most = call i64 @llvm.smax.i64(i64 %n, i64 %ones)
    %old = atomicrmw add ptr %p, i64 %most monotonic
    %new = load atomic volatile i64, ptr %p acquire, align 8
    %ab = xor <4 x i32> %a, %b
    %abc = xor <4 x i32> %ab, %c
    store volatile <4 x i32> %abc, ptr %p
    %twice = fadd half %h, %h
    store volatile half %twice, ptr %p
    %brain = fptrunc <4 x float> %f to <4 x bfloat>
    store volatile <4 x bfloat> %brain, ptr %p
    %square = mul <2 x i64> %w, %w
    store volatile <2 x i64> %square, ptr %p
    ret void
  })";

std::string compileTemptation(const Target &target) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic problem;
  auto module = llvm::parseAssemblyString(temptation, problem, context);
  target.configure(*module, *target.createMachine());
  return llvm::cantFail(emitAssembly(*module, target));
}

/// What the assembler says against `text`, given Armv8.0 and `extensions`.
std::string assemble(const std::string &text, uint32_t extensions) {
  std::string architecture = ".arch armv8-a";
  architecture += extensions & LANEWISE_CPU_RDM ? "+rdm" : "";
  architecture += extensions & LANEWISE_CPU_DOTPROD ? "+dotprod" : "";
  architecture += extensions & LANEWISE_CPU_FP16 ? "+fp16" : "";
  llvm::LLVMContext context;
  llvm::Module module("m", context);
  module.setModuleInlineAsm(architecture + "\n" + text);
  Target baseline = llvm::cantFail(Target::get(Target::defaultName, ""));
  module.setTargetTriple(baseline.getTriple());
  module.setDataLayout(baseline.createMachine()->createDataLayout());
  return llvm::toString(emitObject(module, baseline).takeError());
}

TEST(TargetTest, TheAssemblerRefusesWhatIsNotDeclared) {
  EXPECT_THAT(assemble("retaa", allOfAArch64), HasSubstr("requires: pauth"));
  EXPECT_THAT(assemble("fadd h0, h0, h0", 0), HasSubstr("requires: fullfp16"));
}

TEST(TargetTest, NoCPUNameBringsOtherInstructions) {
  auto machine =
      llvm::cantFail(Target::get(Target::defaultName, "")).createMachine();
  llvm::SmallVector<llvm::StringRef> names;
  for (const llvm::SubtargetSubTypeKV &core :
       machine->getMCSubtargetInfo()->getAllProcessorDescriptions())
    names.push_back(core.Key);
  for (const llvm::AArch64::Alias &alias : llvm::AArch64::CpuAliases)
    names.push_back(alias.AltName);
  EXPECT_GT(names.size(), 80U);
  testing::internal::CaptureStderr();
  for (llvm::StringRef name : names) {
    Target target = llvm::cantFail(Target::get(Target::defaultName, name));
    EXPECT_EQ(assemble(compileTemptation(target), target.getRequiredFeatures()),
              "")
        << name.str();
  }
  // LLVM only warns of a name that it does not know.
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(TargetTest, AMissingPassIsAnError) {
  Target target = llvm::cantFail(Target::get(Target::defaultName, ""));
  // Without optimization, LLVM leaves out passes as if it had renamed them.
  auto machine = target.createMachine();
  machine->setOptLevel(llvm::CodeGenOptLevel::None);
  llvm::LLVMContext context;
  llvm::Module module("m", context);
  target.configure(module, *machine);
  llvm::raw_null_ostream out;
  EXPECT_THAT(llvm::toString(emitMachineCode(
                  module, *machine, llvm::CodeGenFileType::ObjectFile, out)),
              HasSubstr("must replace: loop-reduce, processimpdefs, "));
}

TEST(TargetTest, NativeTakesTheMachinesCoreAndExtensions) {
  // The system may hide an extension, and LLVM may not know a new core.
  for (const char *cpu : {"cortex-a76", "generic"}) {
    HostMachine board = {llvm::Triple("aarch64-unknown-linux-gnu"), cpu,
                         LANEWISE_CPU_DOTPROD};
    for (const char *name : {"aarch64-linux-gnu", "aarch64-none-elf", "host"}) {
      Target target = llvm::cantFail(Target::get(name, "native", board));
      EXPECT_EQ(target.getCodegenOptions().cpu, cpu);
      EXPECT_EQ(target.getRequiredFeatures(), LANEWISE_CPU_DOTPROD);
      EXPECT_EQ(target.createMachine()->getTargetFeatureString(),
                "+neon,+dotprod");
    }
  }
}

TEST(TargetTest, NativeIsRefusedForAnotherArchitecture) {
  HostMachine desktop = {llvm::Triple("x86_64-pc-linux-gnu"), "znver3"};
  EXPECT_THAT(
      llvm::toString(
          Target::get(Target::defaultName, "native", desktop).takeError()),
      HasSubstr("'native' is this machine's, which is x86_64"));
}

} // namespace
