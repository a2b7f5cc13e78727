//===- Target.cpp - The system and core that code is for ------------------===//

#include "lanewise/Target/Target.h"

#include "Scheduler.h"
#include "lanewise/Codegen/Machine.h"
#include "lanewise/descriptor.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/AArch64TargetParser.h"

using namespace llvm;

namespace lanewise {

static constexpr StringLiteral baselineCPU = "generic";

/// The CPU whose code runs wherever `triple` does.
static StringRef getBaselineCPU(const Triple &triple) {
  if (!triple.isX86_64())
    return baselineCPU;
  return triple.isAndroid() ? "x86-64-v2" : "x86-64";
}

static const llvm::Target &getBackEnd(const Triple &triple) {
  [[maybe_unused]] static bool initialized = [] {
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
    LLVMInitializeAArch64AsmParser();
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    InitializeNativeTarget();
    InitializeNativeTargetAsmPrinter();
    return true;
  }();
  std::string error;
  return *TargetRegistry::lookupTarget(triple, error);
}

static bool isSupported(const Triple &triple) {
  if (triple.getArchName() == "x86_64"
          ? !triple.isOSLinux()
          : !is_contained({"aarch64", "arm64"}, triple.getArchName()))
    return false;
  if (triple.getOS() == Triple::IOS)
    return triple.isOSBinFormatMachO() &&
           is_contained({"", "simulator"}, triple.getEnvironmentName());
  if (triple.isOSWindows())
    return triple.isOSBinFormatCOFF() &&
           is_contained({"msvc", "gnu"}, triple.getEnvironmentName());
  if (triple.isMacOSX())
    return triple.isOSBinFormatMachO() && !triple.hasEnvironment();
  if (!triple.isOSBinFormatELF())
    return false;
  if (triple.isOSLinux())
    return triple.isAndroid() ||
           is_contained({"", "gnu", "musl"}, triple.getEnvironmentName());
  return is_contained({"none", "unknown"}, triple.getOSName()) &&
         is_contained({"", "elf"}, triple.getEnvironmentName());
}

static Expected<Triple> parseTriple(StringRef name) {
  Triple triple(Triple::normalize(name));
  if (!isSupported(triple))
    return createStringError(
        "target '" + name +
        "' is not supported; use aarch64-linux-gnu, aarch64-linux-android, "
        "aarch64-none-elf, arm64-apple-macos, arm64-apple-ios, "
        "arm64-apple-ios-simulator, aarch64-windows-msvc, x86_64-linux-gnu, "
        "x86_64-linux-android or host");
  if (triple.isMacOSX()) {
    // Apple's linker wants a version, and 11 is the first with AArch64.
    VersionTuple version;
    triple.getMacOSXVersion(version);
    triple.setOSName("macosx" +
                     std::max(version, VersionTuple(11, 0, 0)).getAsString());
  } else if (triple.isiOS()) {
    // The simulator came to AArch64 with 14. Apple's tools go back to 12.
    VersionTuple oldest(triple.isSimulatorEnvironment() ? 14 : 12, 0, 0);
    triple.setOSName("ios" +
                     std::max(triple.getOSVersion(), oldest).getAsString());
  }
  return triple;
}

static std::unique_ptr<MCSubtargetInfo>
describeCPU(const Triple &triple, StringRef cpu, StringRef features = "") {
  return std::unique_ptr<MCSubtargetInfo>(
      getBackEnd(triple).createMCSubtargetInfo(triple, cpu, features));
}

static Error refuseCPU(StringRef cpu, const Triple &triple,
                       const MCSubtargetInfo &subtarget) {
  StringRef nearest = getBaselineCPU(triple);
  for (const SubtargetSubTypeKV &known :
       subtarget.getAllProcessorDescriptions())
    if (cpu.edit_distance_insensitive(known.Key) <
        cpu.edit_distance_insensitive(nearest))
      nearest = known.Key;
  return createStringError("'" + cpu + "' is no CPU of " +
                           triple.getArchName() + "; the nearest name is '" +
                           nearest + "'");
}

/// The core that has no instruction beyond its architecture's baseline. Other
/// hosts than these have no extensions to declare, and keep their own core.
StringRef Target::getPlainCPU() const {
  if (triple.isAArch64())
    return baselineCPU;
  return triple.isX86_64() ? StringRef("x86-64") : options.cpu;
}

void Target::selectFeatures() {
  SmallVector<std::string> list;
  if (options.neon)
    list.emplace_back("+neon");
  for (StringRef feature : getTargetFeatures(requiredFeatures))
    list.emplace_back(feature);
  if (options.neon) {
    std::string declared = join(list, ",");
    auto plain = describeCPU(triple, baselineCPU, declared);
    MCSubtargetInfo tuned = *plain;
    tuned.setDefaultFeatures(baselineCPU, AArch64::resolveCPUAlias(options.cpu),
                             declared);
    append_range(list, getFeaturesToRemove(tuned, *plain));
    // Whatever needs no more than Armv8.0 may come to run on a Cortex-A53.
    if (!requiredFeatures && !triple.isOSDarwin())
      list.emplace_back("+fix-cortex-a53-835769");
  }
  features = join(list, ",");
}

Error Target::selectCPU(StringRef cpu, const HostMachine &machine) {
  bool native = cpu == nativeCPU || (host && cpu.empty());
  if (native && machine.triple.getArch() != triple.getArch())
    return createStringError(
        "the CPU 'native' is this machine's, which is " +
        machine.triple.getArchName() +
        "; name a core such as cortex-a55, or use the target 'host'");
  options.cpu = native        ? StringRef(machine.cpu)
                : cpu.empty() ? getBaselineCPU(triple)
                              : cpu;
  if (auto baseline = describeCPU(triple, "");
      !baseline->isCPUStringValid(options.cpu))
    return refuseCPU(options.cpu, triple, *baseline);
  std::unique_ptr<MCSubtargetInfo> core = describeCPU(triple, options.cpu);
  requiredFeatures = native ? machine.extensions : getExtensions(*core);
  options.inOrder = !core->getSchedModel().isOutOfOrder();
  options.neon = triple.isAArch64();
  options.dotProduct = requiredFeatures & LANEWISE_CPU_DOTPROD;
  options.halfFloat = requiredFeatures & LANEWISE_CPU_FP16;
  options.int8Matrix = requiredFeatures & LANEWISE_CPU_I8MM;
  options.hostFMA = requiredFeatures & LANEWISE_CPU_X86_64_V3;
  selectFeatures();
  return Error::success();
}

Error Target::selectVariants(StringRef cpus, const HostMachine &machine) {
  if (!triple.isAArch64())
    return createStringError("a list of CPUs needs an AArch64 target");
  std::vector<Target> listed;
  for (StringRef cpu : split(cpus, ',')) {
    if (cpu.trim().empty())
      return createStringError("the list of CPUs '" + cpus +
                               "' has an empty name");
    Target variant = *this;
    if (Error error = variant.selectCPU(cpu.trim(), machine))
      return error;
    if (any_of(listed, [&](const Target &other) {
          return other.options.cpu == variant.options.cpu;
        }))
      return createStringError("the list of CPUs has '" + variant.options.cpu +
                               "' twice");
    listed.push_back(std::move(variant));
  }
  variants = listed;
  *this = listed[rankVariants().back()];
  variants = std::move(listed);
  return Error::success();
}

SmallVector<unsigned> Target::rankVariants() const {
  auto order = to_vector(seq<unsigned>(variants.size()));
  // More features come first. With equal features, code for an in-order core
  // comes first, since any core would take that for an out-of-order one.
  auto getMerit = [&](unsigned index) {
    return std::pair(popcount(variants[index].requiredFeatures),
                     variants[index].options.inOrder);
  };
  sort(order, [&](unsigned a, unsigned b) {
    return std::pair(getMerit(a), b) > std::pair(getMerit(b), a);
  });
  // Of two alike, the one listed first is taken.
  order.erase(unique(order,
                     [&](unsigned a, unsigned b) {
                       return getMerit(a) == getMerit(b) &&
                              variants[a].requiredFeatures ==
                                  variants[b].requiredFeatures;
                     }),
              order.end());
  return order;
}

bool Target::isForLittleCores(unsigned variant) const {
  return variants[variant].options.inOrder &&
         any_of(variants, [&](const Target &twin) {
           return !twin.options.inOrder &&
                  twin.requiredFeatures == variants[variant].requiredFeatures;
         });
}

const Target &Target::chooseVariant(uint32_t features, bool isLittle) const {
  SmallVector<unsigned> order = rankVariants();
  return variants[*std::find_if(
      order.begin(), order.end() - 1, [&](unsigned index) {
        return !(variants[index].requiredFeatures & ~features) &&
               (isLittle || !isForLittleCores(index));
      })];
}

Expected<Target> Target::getVariant(StringRef cpu) const {
  ArrayRef<Target> all =
      variants.empty() ? ArrayRef(*this) : ArrayRef(variants);
  for (const Target &variant : all)
    if (variant.options.cpu == cpu)
      return variant;
  return createStringError(
      "there is no variant '" + cpu + "'; --cpu has " +
      join(map_range(all, [](const Target &t) { return t.options.cpu; }),
           ", "));
}

std::string Target::getVariantName(StringRef model) const {
  std::string cpu = options.cpu;
  std::ranges::replace_if(cpu, std::not_fn(isAlnum), '_');
  return (model + "_" + cpu).str();
}

Expected<Target> Target::get(StringRef name, StringRef cpu,
                             const HostMachine &machine) {
  Target target;
  target.host = name == hostName;
  if (target.host)
    target.triple = machine.triple;
  else if (Error error = parseTriple(name).moveInto(target.triple))
    return error;
  if (Error error = cpu.contains(',') ? target.selectVariants(cpu, machine)
                                      : target.selectCPU(cpu, machine))
    return error;
  return target;
}

std::unique_ptr<TargetMachine> Target::createMachine() const {
  TargetOptions machineOptions;
  machineOptions.AllowFPOpFusion = FPOpFusion::Strict;
  return std::unique_ptr<TargetMachine>(getBackEnd(triple).createTargetMachine(
      triple, getPlainCPU(), features, machineOptions, Reloc::PIC_,
      CodeModel::Small, CodeGenOptLevel::Default));
}

void Target::configure(Module &module, const TargetMachine &machine) const {
  module.setTargetTriple(triple);
  module.setDataLayout(machine.createDataLayout());
  // An object for several CPUs is configured once more, when they are joined.
  if (module.getPICLevel() == PICLevel::NotPIC)
    module.setPICLevel(PICLevel::BigPIC);

  // The linker drops branch protection from a whole program if one of its
  // objects lacks these flags.
  bool protectBranches = options.neon && triple.isOSBinFormatELF();
  if (protectBranches) {
    module.setModuleFlag(Module::Min, "branch-target-enforcement", 2);
    module.setModuleFlag(Module::Min, "sign-return-address", 2);
    module.setModuleFlag(Module::Min, "guarded-control-stack", 2);
  }

  bool narrowLoads = hasNarrowLoads(options.cpu);
  std::string tuning = narrowLoads ? ",+disable-ldp,+disable-stp" : "";
  for (Function &function : module) {
    if (function.isDeclaration() || function.hasFnAttribute("target-cpu"))
      continue;
    function.setDoesNotThrow();
    function.setDSOLocal(true);
    // Debuggers and profilers stop at any instruction.
    function.setUWTableKind(UWTableKind::Async);
    // Tune for the core, but use no instruction beyond `features`.
    function.addFnAttr("target-cpu", getPlainCPU());
    function.addFnAttr("tune-cpu", getSchedulingModel(options.cpu));
    function.addFnAttr("target-features", features + tuning);
    if (narrowLoads)
      function.addFnAttr(narrowLoadsFunctionAttr);
    if (options.neon && hasFewVectorPipes(options.cpu))
      function.addFnAttr(fewVectorPipesFunctionAttr);
    if (triple.isOSDarwin() || triple.isOSWindows() || triple.isAndroid())
      function.addFnAttr("frame-pointer", "non-leaf");
    if (protectBranches) {
      function.addFnAttr("branch-target-enforcement");
      function.addFnAttr("sign-return-address", "non-leaf");
      function.addFnAttr("sign-return-address-key", "a_key");
      function.addFnAttr("guarded-control-stack");
    }
  }
}

} // namespace lanewise
