//===- Extensions.cpp - The instructions that code may use ----------------===//

#include "lanewise/Target/Extensions.h"

#include "lanewise/descriptor.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/TargetParser/AArch64TargetParser.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;

namespace lanewise {

namespace {
struct Extension {
  lanewise_cpu_feature bit;
  Triple::ArchType architecture;
  /// As the architecture's manual spells it.
  StringLiteral name;
  StringLiteral targetFeatures;
};
} // namespace

static constexpr Extension knownExtensions[] = {
    {LANEWISE_CPU_RDM, Triple::aarch64, "FEAT_RDM", "+rdm"},
    {LANEWISE_CPU_DOTPROD, Triple::aarch64, "FEAT_DotProd", "+dotprod"},
    {LANEWISE_CPU_FP16, Triple::aarch64, "FEAT_FP16", "+fullfp16"},
    {LANEWISE_CPU_I8MM, Triple::aarch64, "FEAT_I8MM", "+i8mm"},
    {LANEWISE_CPU_X86_64_V2, Triple::x86_64, "x86-64-v2", "+sse4.2,+popcnt"},
    {LANEWISE_CPU_X86_64_V3, Triple::x86_64, "x86-64-v3",
     "+avx2,+bmi,+bmi2,+f16c,+fma,+lzcnt,+movbe"},
    {LANEWISE_CPU_X86_64_V4, Triple::x86_64, "x86-64-v4",
     "+avx512f,+avx512bw,+avx512cd,+avx512dq,+avx512vl"}};

HostMachine HostMachine::detect() {
  return {Triple(sys::getProcessTriple()), sys::getHostCPUName().str(),
          lanewise_get_cpu_features()};
}

uint32_t getExtensions(const MCSubtargetInfo &core) {
  uint32_t bits = 0;
  for (const Extension &extension : knownExtensions)
    if (extension.architecture == core.getTargetTriple().getArch() &&
        core.checkFeatures(extension.targetFeatures))
      bits |= extension.bit;
  return bits;
}

static SmallVector<StringRef> select(uint32_t extensions,
                                     StringLiteral Extension::*field) {
  SmallVector<StringRef> values;
  for (const Extension &extension : knownExtensions)
    if (extensions & extension.bit)
      values.push_back(extension.*field);
  return values;
}

SmallVector<StringRef> getTargetFeatures(uint32_t extensions) {
  return select(extensions, &Extension::targetFeatures);
}

std::string describeExtensions(uint32_t extensions) {
  return join(select(extensions, &Extension::name), ", ");
}

/// Whether a feature stands for instructions, and not for a way to tune code.
static bool isArchitectural(StringRef feature) {
  auto matches = [&](StringRef signedName) {
    return signedName.drop_front() == feature;
  };
  return any_of(AArch64::Extensions,
                [&](auto &known) { return matches(known.PosTargetFeature); }) ||
         any_of(AArch64::ArchInfos,
                [&](auto *version) { return matches(version->ArchFeature); });
}

SmallVector<std::string> getFeaturesToRemove(const MCSubtargetInfo &tuned,
                                             const MCSubtargetInfo &plain) {
  SmallVector<std::string> features;
  for (const SubtargetFeatureKV &feature : tuned.getEnabledProcessorFeatures())
    if (!plain.hasFeature(feature.Value) && isArchitectural(feature.Key))
      features.push_back("-" + std::string(feature.Key));
  return features;
}

} // namespace lanewise
