//===- Extensions.h - The instructions that code may use --------*- C++ -*-===//
//
// An object declares its extensions as `lanewise_cpu_feature` bits, and has no
// instruction beyond those and its architecture's baseline.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_TARGET_EXTENSIONS_H
#define LANEWISE_TARGET_EXTENSIONS_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/TargetParser/Triple.h"

namespace llvm {
class MCSubtargetInfo;
} // namespace llvm

namespace lanewise {

/// A machine that compiles or runs code.
struct HostMachine {
  llvm::Triple triple;
  /// LLVM's name of its core.
  std::string cpu;
  /// What its system lets a program use, which may be less than the core has.
  uint32_t extensions = 0;

  static HostMachine detect();
};

/// Those of a core's extensions that an object can declare.
uint32_t getExtensions(const llvm::MCSubtargetInfo &core);

/// The target features that let LLVM use `extensions`, each with its "+".
llvm::SmallVector<llvm::StringRef> getTargetFeatures(uint32_t extensions);

/// Lists extensions for people: "FEAT_RDM, FEAT_DotProd".
std::string describeExtensions(uint32_t extensions);

/// LLVM's tuning for some AArch64 cores, such as oryon-1, also enables
/// instructions. Returns the features, each with its "-", that disable those
/// which `tuned` has and `plain` lacks.
llvm::SmallVector<std::string>
getFeaturesToRemove(const llvm::MCSubtargetInfo &tuned,
                    const llvm::MCSubtargetInfo &plain);

} // namespace lanewise

#endif // LANEWISE_TARGET_EXTENSIONS_H
