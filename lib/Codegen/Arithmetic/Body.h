//===- Body.h - A kernel's body while it is rewritten -----------*- C++ -*-===//

#ifndef LANEWISE_LIB_CODEGEN_ARITHMETIC_BODY_H
#define LANEWISE_LIB_CODEGEN_ARITHMETIC_BODY_H

#include "Ranges.h"
#include "lanewise/Codegen/Arithmetic/CubicSearch.h"
#include "lanewise/Codegen/Options.h"
#include "lanewise/Dialect/Kernel/KernelOps.h"
#include "lanewise/Dialect/Kernel/LaneBuilder.h"
#include "llvm/ADT/SetVector.h"

#include <map>

namespace lanewise {

/// What the bodies of one function may still spend on searching.
struct SearchBudget {
  /// How many more searches may fail for a formula in two bytes that spans
  /// several ops. Without a limit, each op of a long chain would try a dozen.
  int64_t longPairFailures = 256;
  /// What was found for each function of an f16, by its results.
  std::map<Column, std::optional<CubicPieces>> cubics;
};

class Body {
public:
  Body(lwk::NestOp nest, const CodegenOptions &options, SearchBudget &budget)
      : options(options), budget(budget), nest(nest) {}

  /// Calls `visit` on each op of the body, but not on those that it adds or
  /// erases on the way. Contractions are left to `lw-pack-contractions`.
  void forEach(llvm::function_ref<void(mlir::Operation *)> visit,
               bool backward = false);
  template <typename Op>
  void forEachOf(void (*visit)(Body &, Op)) {
    forEach([&](mlir::Operation *op) {
      if (auto match = llvm::dyn_cast<Op>(op))
        visit(*this, match);
    });
  }

  /// Also erases what only `from` used.
  void replace(mlir::Value from, mlir::Value to);
  void eraseIfDead(mlir::Operation *op);

  /// Names a choice for the nest's attribute.
  void note(llvm::StringRef choice) { choices.insert(choice); }
  llvm::ArrayRef<llvm::StringRef> getChoices() const {
    return choices.getArrayRef();
  }

  const CodegenOptions &options;
  SearchBudget &budget;
  Ranges ranges;

private:
  lwk::NestOp nest;
  llvm::DenseSet<mlir::Operation *> pending;
  llvm::SetVector<llvm::StringRef> choices;
};

inline bool hasIntegerResult(mlir::Operation *op) {
  return op->getNumResults() == 1 &&
         op->getResult(0).getType().isSignlessInteger();
}

/// The number of points of `user` that are sure to share one value of `value`.
/// It is 1 if the value varies along every dimension.
int64_t getReuse(mlir::Value value, mlir::Operation *user);

// The rewrites, in the order in which they run.

/// Folds what the ranges of operands decide.
void foldByRanges(Body &body);
/// Searches formulas for bytes that are functions of one or two bytes.
void searchByteFunctions(Body &body);
/// Searches cubics for functions of an f16 that level off at both ends.
void searchHalfFunctions(Body &body);
/// Moves monotone ops from before a maximum or minimum to after it.
void sinkMonotoneOps(Body &body);
/// Takes the division out of quantizing, and contracts floats if that is
/// allowed.
void rewriteFloats(Body &body);
/// Turns the divisions of averages into multiplications.
void rewriteAverages(Body &body);
/// Merges a broadcast factor with the multiplier that rescales its product.
void rewriteProducts(Body &body);
/// Splits rescales into the instructions that their ranges and uses need.
void splitRescales(Body &body);
/// Folds what depends only on per-channel constants into new constants.
void foldChannelConstants(Body &body);
/// Computes and sums in the narrowest type that holds the values.
void narrowIntegers(Body &body);
/// Lets saturation do the work of clamps.
void rewriteTails(Body &body);
/// Finds the averages, and the fractions that are added, in blends of integers.
void rewriteBlends(Body &body);

} // namespace lanewise

#endif // LANEWISE_LIB_CODEGEN_ARITHMETIC_BODY_H
