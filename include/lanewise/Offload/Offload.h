//===- Offload.h - Compiles the linalg in a larger module -------*- C++ -*-===//

#ifndef LANEWISE_OFFLOAD_OFFLOAD_H
#define LANEWISE_OFFLOAD_OFFLOAD_H

#include "lanewise/Target/Target.h"

#include "mlir/Pass/Pass.h"

namespace lanewise {

struct OffloadOptions {
  /// As `Target::get` takes them.
  std::string target = Target::defaultName.str();
  std::string cpu;
  /// Whether each op that stays gets a remark.
  bool report = false;
};

/// `lw-offload-linalg`: replaces each run of linalg and tensor ops that the
/// code generator can take by a call of its code, in the LLVM dialect. All
/// other ops, and all signatures, stay.
std::unique_ptr<mlir::Pass>
createOffloadLinalgPass(const OffloadOptions &options = {});

} // namespace lanewise

#endif // LANEWISE_OFFLOAD_OFFLOAD_H
