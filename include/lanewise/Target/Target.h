//===- Target.h - The system and core that code is for ----------*- C++ -*-===//

#ifndef LANEWISE_TARGET_TARGET_H
#define LANEWISE_TARGET_TARGET_H

#include "lanewise/Codegen/Options.h"
#include "lanewise/Target/Extensions.h"

#include "llvm/Support/Error.h"
#include "llvm/TargetParser/Triple.h"

#include <memory>

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace lanewise {

class Target {
public:
  static constexpr llvm::StringLiteral defaultName = "aarch64-linux-gnu";
  static constexpr llvm::StringLiteral hostName = "host";
  static constexpr llvm::StringLiteral nativeCPU = "native";

  /// `name` is "host" or a triple that docs/commands.md lists. An empty `cpu`
  /// means the triple's baseline, or the host's own, which "native" names too.
  /// Several CPUs, between commas, are the variants of one object. The target
  /// itself is then the variant that needs least.
  static llvm::Expected<Target>
  get(llvm::StringRef name, llvm::StringRef cpu,
      const HostMachine &machine = HostMachine::detect());

  const llvm::Triple &getTriple() const { return triple; }
  bool isHost() const { return host; }

  /// The machine's side of the options; the numerics keep their defaults.
  const CodegenOptions &getCodegenOptions() const { return options; }

  /// The `lanewise_cpu_feature` bits: all that the code may use beyond its
  /// architecture's baseline, whatever else the core has.
  uint32_t getRequiredFeatures() const { return requiredFeatures; }

  /// In the order that they were listed. Empty if there is only one CPU.
  llvm::ArrayRef<Target> getVariants() const { return variants; }
  /// The variant for `cpu`, which may also be this target's only one.
  llvm::Expected<Target> getVariant(llvm::StringRef cpu) const;
  /// The numbers of the variants, in the order that a CPU should try them.
  llvm::SmallVector<unsigned> rankVariants() const;
  /// Whether only in-order cores take this variant, since another with the same
  /// features is for out-of-order cores.
  bool isForLittleCores(unsigned variant) const;
  /// The variant that such a core takes.
  const Target &chooseVariant(uint32_t features, bool isLittle) const;
  /// What the symbols of this variant of `model` begin with.
  std::string getVariantName(llvm::StringRef model) const;

  std::unique_ptr<llvm::TargetMachine> createMachine() const;

  /// Sets the triple, layout, flags and function attributes that the system's
  /// linkers and loaders expect. A function that has its CPU keeps it.
  void configure(llvm::Module &module,
                 const llvm::TargetMachine &machine) const;

private:
  Target() = default;
  llvm::Error selectCPU(llvm::StringRef cpu, const HostMachine &machine);
  llvm::Error selectVariants(llvm::StringRef cpus, const HostMachine &machine);
  void selectFeatures();
  llvm::StringRef getPlainCPU() const;

  llvm::Triple triple;
  bool host = false;
  CodegenOptions options;
  uint32_t requiredFeatures = 0;
  /// LLVM's spelling of the instructions that may be used.
  std::string features;
  std::vector<Target> variants;
};

} // namespace lanewise

#endif // LANEWISE_TARGET_TARGET_H
