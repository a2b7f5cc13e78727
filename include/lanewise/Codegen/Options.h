//===- Options.h - What the code generator is asked for ---------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_OPTIONS_H
#define LANEWISE_CODEGEN_OPTIONS_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace mlir {
class MLIRContext;
class Operation;
} // namespace mlir

namespace lanewise {
namespace lwk {
class MachineAttr;
} // namespace lwk

/// The machine and the numerics that code is generated for. The default is
/// exact code for baseline Armv8-A.
struct CodegenOptions {
  /// LLVM's name of the core to tune for.
  std::string cpu = "generic";
  /// False for other hosts than AArch64, which get portable vector code.
  bool neon = true;
  bool inOrder = false;
  bool dotProduct = false;
  bool halfFloat = false;
  /// `--numerics fast`.
  bool fast = false;
  bool fusion = true;
  /// Whether large kernels run through the caller's parallel-for.
  bool threads = false;
  /// Whether kernels tell the caller's profiler when they begin and end.
  bool profile = false;
  /// Whether an output may take the place of an input, where that can be.
  bool inPlace = false;
  /// Whether a host without NEON has fused multiply-adds of its own.
  bool hostFMA = false;
  /// Whether the core multiplies matrices of bytes: FEAT_I8MM.
  bool int8Matrix = false;
  /// `--precision f16`.
  bool halfPrecision = false;

  /// The CPU and its features, with that core's costs.
  lwk::MachineAttr describeMachine(mlir::MLIRContext *context) const;

  /// Passes read the options from this dictionary and from `lwk.machine` on the
  /// enclosing ops, so each runs alone on what an earlier one printed.
  static constexpr llvm::StringLiteral attrName = "lwk.options";
  static CodegenOptions lookup(mlir::Operation *op);
  void attachTo(mlir::Operation *module) const;
};

} // namespace lanewise

#endif // LANEWISE_CODEGEN_OPTIONS_H
