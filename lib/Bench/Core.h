//===- Core.h - Instructions as LLVM's model of a core sees them -*- C++ -*-==//

#ifndef LANEWISE_BENCH_CORE_H
#define LANEWISE_BENCH_CORE_H

#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstrAnalysis.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/MCTargetOptions.h"
#include "llvm/MC/TargetRegistry.h"

namespace lanewise {

struct Core {
  static llvm::Expected<Core> get(llvm::StringRef name);

  /// The instructions to schedule for `word`: itself, or stand-ins with the
  /// same dependences where the model would misprice it.
  llvm::Expected<std::vector<llvm::MCInst>> decode(uint32_t word) const;

  const llvm::Target *target = nullptr;
  llvm::MCTargetOptions options;
  std::unique_ptr<llvm::MCRegisterInfo> registers;
  std::unique_ptr<llvm::MCAsmInfo> syntax;
  std::unique_ptr<llvm::MCInstrInfo> opcodes;
  std::unique_ptr<llvm::MCInstrAnalysis> analysis;
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget;
};

} // namespace lanewise

#endif // LANEWISE_BENCH_CORE_H
