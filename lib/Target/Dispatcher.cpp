//===- Dispatcher.cpp - Chooses the code that suits the CPU ---------------===//
//
// The object has no writable data, so it asks the system on every call. On
// Linux that reads two words of memory.
//
//===----------------------------------------------------------------------===//

#include "lanewise/Target/Target.h"
#include "lanewise/Target/Variants.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"

#include <map>

using namespace llvm;

namespace lanewise {

namespace {

/// Where each system says that the CPU has a feature.
struct Probe {
  lanewise_cpu_feature feature;
  /// On Linux: an entry of the auxiliary vector, and a bit of it.
  uint64_t entry;
  unsigned bit;
  /// Without a system: a register, and the place of a signed field of four bits
  /// that is then positive.
  StringLiteral idRegister;
  unsigned field;
  /// On Apple's systems.
  StringLiteral sysctl;
  /// On Windows: what IsProcessorFeaturePresent calls it, or a feature that
  /// implies it.
  uint32_t windowsFeature;
};

/// Builds the body of NAME_choose_variant.
class Chooser {
public:
  Chooser(Function &function, const Triple &triple)
      : builder(BasicBlock::Create(function.getContext(), "", &function)),
        function(function), triple(triple) {}

  void build(const Target &target);

private:
  Value *callSystem(StringRef name, Type *result, ArrayRef<Value *> arguments);
  Value *readRegister(StringRef name);
  Value *hasCapability(uint64_t entry, unsigned bit);
  Value *ask(const Probe &probe);
  Value *isLittleCore();

  IRBuilder<> builder;
  Function &function;
  const Triple &triple;
  std::map<uint64_t, Value *> capabilities;
};

} // namespace

/// AT_HWCAP and AT_HWCAP2.
static constexpr uint64_t firstEntry = 16, secondEntry = 26;
/// PF_ARM_V82_DP_INSTRUCTIONS_AVAILABLE and its like for I8MM. Each core with
/// the dot product that Windows runs on also has FEAT_RDM and FEAT_FP16.
static constexpr uint32_t windowsDotProduct = 43, windowsInt8Matrix = 66;

static constexpr Probe probes[] = {
    {LANEWISE_CPU_RDM, firstEntry, 12, "ID_AA64ISAR0_EL1", 28,
     "hw.optional.arm.FEAT_RDM", windowsDotProduct},
    {LANEWISE_CPU_DOTPROD, firstEntry, 20, "ID_AA64ISAR0_EL1", 44,
     "hw.optional.arm.FEAT_DotProd", windowsDotProduct},
    {LANEWISE_CPU_FP16, firstEntry, 10, "ID_AA64PFR0_EL1", 20,
     "hw.optional.arm.FEAT_FP16", windowsDotProduct},
    {LANEWISE_CPU_I8MM, secondEntry, 13, "ID_AA64ISAR1_EL1", 52,
     "hw.optional.arm.FEAT_I8MM", windowsInt8Matrix}};

StringRef getFeatureQuery(const Target &target) {
  const Triple &triple = target.getTriple();
  if (target.getVariants().empty())
    return "";
  return triple.isOSDarwin()    ? "sysctlbyname"
         : triple.isOSWindows() ? "IsProcessorFeaturePresent"
         : triple.isOSLinux()   ? "getauxval"
                                : "";
}

Value *Chooser::callSystem(StringRef name, Type *result,
                           ArrayRef<Value *> arguments) {
  auto *type = FunctionType::get(
      result, map_to_vector(arguments, std::mem_fn(&Value::getType)),
      /*isVarArg=*/false);
  return builder.CreateCall(
      function.getParent()->getOrInsertFunction(name, type), arguments);
}

Value *Chooser::readRegister(StringRef name) {
  return builder.CreateCall(
      InlineAsm::get(FunctionType::get(builder.getInt64Ty(), false),
                     ("mrs $0, " + name).str(), "=r", /*hasSideEffects=*/true));
}

Value *Chooser::hasCapability(uint64_t entry, unsigned bit) {
  Value *&bits = capabilities[entry];
  if (!bits)
    bits =
        callSystem("getauxval", builder.getInt64Ty(), builder.getInt64(entry));
  return builder.CreateIsNotNull(builder.CreateAnd(bits, uint64_t(1) << bit));
}

Value *Chooser::ask(const Probe &probe) {
  if (triple.isOSLinux())
    return hasCapability(probe.entry, probe.bit);
  if (triple.isOSWindows())
    return builder.CreateIsNotNull(
        callSystem("IsProcessorFeaturePresent", builder.getInt32Ty(),
                   builder.getInt32(probe.windowsFeature)));
  if (!triple.isOSDarwin()) {
    Value *field =
        builder.CreateLShr(readRegister(probe.idRegister), probe.field);
    return builder.CreateICmpSGT(
        builder.CreateTrunc(field, builder.getIntNTy(4)),
        builder.getIntN(4, 0));
  }
  // Every Mac has all of the features but FEAT_I8MM.
  if (triple.isMacOSX() && probe.feature != LANEWISE_CPU_I8MM)
    return builder.getTrue();
  Value *answer = builder.CreateAlloca(builder.getInt32Ty()),
        *size = builder.CreateAlloca(builder.getInt64Ty());
  builder.CreateStore(builder.getInt32(0), answer);
  builder.CreateStore(builder.getInt64(sizeof(int32_t)), size);
  callSystem("sysctlbyname", builder.getInt32Ty(),
             {builder.CreateGlobalString(probe.sysctl), answer, size,
              ConstantPointerNull::get(builder.getPtrTy()),
              builder.getInt64(0)});
  return builder.CreateIsNotNull(
      builder.CreateLoad(builder.getInt32Ty(), answer));
}

/// Whether the thread is on an in-order core just now.
Value *Chooser::isLittleCore() {
  // The maker and the part in MIDR_EL1: Arm's A53, A35, A55, A510, A520 and
  // A320, and Qualcomm's silver Kryos.
  constexpr uint32_t parts[] = {0x4100D030, 0x4100D040, 0x4100D050,
                                0x4100D460, 0x4100D800, 0x4100D8F0,
                                0x51008010, 0x51008030, 0x51008050};
  constexpr uint32_t makerAndPart = 0xFF00FFF0;
  // HWCAP_CPUID says that Linux emulates reading this privileged register.
  constexpr unsigned emulatesRegisters = 11;
  if (triple.isOSDarwin() || triple.isOSWindows())
    return builder.getFalse();
  BasicBlock *before = builder.GetInsertBlock();
  auto *reading = BasicBlock::Create(function.getContext(), "", &function);
  auto *after = BasicBlock::Create(function.getContext(), "", &function);
  builder.CreateCondBr(triple.isOSLinux()
                           ? hasCapability(firstEntry, emulatesRegisters)
                           : builder.getTrue(),
                       reading, after);
  builder.SetInsertPoint(reading);
  Value *part = builder.CreateAnd(readRegister("MIDR_EL1"), makerAndPart);
  Value *isLittle = builder.CreateOr(map_to_vector(parts, [&](uint32_t little) {
    return builder.CreateICmpEQ(part, builder.getInt64(little));
  }));
  builder.CreateBr(after);
  builder.SetInsertPoint(after);
  PHINode *answer = builder.CreatePHI(builder.getInt1Ty(), 2);
  answer->addIncoming(builder.getFalse(), before);
  answer->addIncoming(isLittle, reading);
  return answer;
}

void Chooser::build(const Target &target) {
  ArrayRef<Target> variants = target.getVariants();
  SmallVector<unsigned> order = target.rankVariants();
  uint32_t wanted = 0;
  for (const Target &variant : variants)
    wanted |= variant.getRequiredFeatures();
  Value *missing = builder.getInt32(0);
  for (const Probe &probe : probes)
    if (wanted & probe.feature)
      missing = builder.CreateOr(
          builder.CreateSelect(ask(probe), builder.getInt32(0),
                               builder.getInt32(probe.feature)),
          missing);

  Value *chosen = builder.getInt32(order.back()), *isLittle = nullptr;
  for (size_t rank = order.size() - 1; rank-- > 0;) {
    uint32_t needs = variants[order[rank]].getRequiredFeatures();
    Value *suits = builder.CreateIsNull(builder.CreateAnd(missing, needs));
    if (target.isForLittleCores(order[rank])) {
      isLittle = isLittle ? isLittle : isLittleCore();
      suits = builder.CreateAnd(suits, isLittle);
    }
    chosen = builder.CreateSelect(suits, builder.getInt32(order[rank]), chosen);
  }
  builder.CreateRet(chosen);
}

Function *createDispatcher(ArrayRef<Function *> entries,
                           const ModelInterface &interface,
                           const Target &target) {
  Module &module = *entries.front()->getParent();
  LLVMContext &context = module.getContext();
  Function *choose = Function::Create(
      FunctionType::get(Type::getInt32Ty(context), false),
      Function::ExternalLinkage, interface.getChoiceSymbol(), module);
  Chooser(*choose, target.getTriple()).build(target);

  Function *dispatcher =
      Function::Create(entries.front()->getFunctionType(),
                       Function::ExternalLinkage, "main", module);
  IRBuilder<> builder(BasicBlock::Create(context, "", dispatcher));
  SwitchInst *choice =
      builder.CreateSwitch(builder.CreateCall(choose), nullptr);
  for (unsigned index : target.rankVariants()) {
    builder.SetInsertPoint(BasicBlock::Create(context, "", dispatcher));
    choice->addCase(builder.getInt32(index), builder.GetInsertBlock());
    choice->setDefaultDest(builder.GetInsertBlock());
    CallInst *call = builder.CreateCall(
        entries[index],
        SmallVector<Value *>(make_pointer_range(dispatcher->args())));
    call->setTailCall();
    call->setIsNoInline();
    builder.CreateRetVoid();
  }
  return dispatcher;
}

} // namespace lanewise
