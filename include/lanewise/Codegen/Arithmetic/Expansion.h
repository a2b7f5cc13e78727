//===- Expansion.h - Ops in terms of simpler ones ---------------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_ARITHMETIC_EXPANSION_H
#define LANEWISE_CODEGEN_ARITHMETIC_EXPANSION_H

#include "lanewise/Codegen/Options.h"
#include "lanewise/Dialect/Kernel/LaneBuilder.h"
#include "mlir/IR/BuiltinOps.h"

namespace lanewise {

/// `lwk.rescale`, `lwk.div_round` and flooring division, as ops that are single
/// instructions.
void populateWholeOpExpansions(mlir::RewritePatternSet &patterns);

/// Every elementwise op of `lwk` but the look-up, in upstream's dialects.
void populateScalarExpansions(mlir::RewritePatternSet &patterns);

/// A `double` rescale without its last step, which is `lwk.shift_round` by the
/// negative part of the exponent.
mlir::Value buildRescaleProduct(LaneBuilder &b, lwk::RescaleOp op,
                                bool negativeTiesMatter);

/// Transcendental functions as polynomials, the same on every target.
void expandTranscendentals(mlir::Operation *root);

/// The float ops that the target has no instruction for.
void populateFloatEmulation(mlir::RewritePatternSet &patterns,
                            const CodegenOptions &options);

/// Keeps LLVM from miscompiling conversions of NaN and divisions of zeros.
void workAroundLLVM(mlir::Operation *root);

/// Gives look-up tables their place in a module's read-only data.
class TablePool {
public:
  explicit TablePool(mlir::ModuleOp module) : symbols(module) {}
  mlir::Value getAddress(LaneBuilder &b, mlir::DenseElementsAttr table);

private:
  mlir::SymbolTable symbols;
  llvm::DenseMap<mlir::Attribute, mlir::StringAttr> names;
};

/// Expands a look-up lane by lane. `load` reads the table at a scalar index
/// that lies inside it.
mlir::Value expandLookup(LaneBuilder &b, lwk::LookupOp op,
                         llvm::function_ref<mlir::Value(mlir::Value)> load);
mlir::Value lookUpInMemory(LaneBuilder &b, lwk::LookupOp op, TablePool &pool);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_ARITHMETIC_EXPANSION_H
