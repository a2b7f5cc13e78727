//===- ConstantSweeper.h - Frees used-up constants --------------*- C++ -*-===//

#ifndef LANEWISE_DRIVER_CONSTANTSWEEPER_H
#define LANEWISE_DRIVER_CONSTANTSWEEPER_H

#include "lanewise/Driver/Compiler.h"

#include "llvm/ADT/StringSet.h"

namespace lanewise {

/// Lowers peak memory. An MLIR context keeps every constant for as long as it
/// lives, and weights are copied when they are folded, packed and translated.
/// The sweeper frees the unused constants that were made after its own
/// construction, so only one model and its compilation may use those.
class ConstantSweeper {
public:
  explicit ConstantSweeper(mlir::MLIRContext &context);

  /// Sets `options.onChange`, so that a compilation frees constants as it goes.
  /// `model` cannot be compiled or interpreted again afterwards.
  void consume(const Model &model, CompileOptions &options);

private:
  void sweep(llvm::ArrayRef<mlir::ModuleOp> inUse);

  mlir::MLIRContext &context;
  llvm::StringSet<> older;
};

} // namespace lanewise

#endif // LANEWISE_DRIVER_CONSTANTSWEEPER_H
