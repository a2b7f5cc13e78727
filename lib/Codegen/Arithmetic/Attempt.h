//===- Attempt.h - Formulas for one function of bytes -----------*- C++ -*-===//

#ifndef LANEWISE_LIB_CODEGEN_ARITHMETIC_ATTEMPT_H
#define LANEWISE_LIB_CODEGEN_ARITHMETIC_ATTEMPT_H

#include "Body.h"
#include "Cone.h"
#include "lanewise/Codegen/Arithmetic/ByteSearch.h"

namespace lanewise {

/// Tries to replace `root`, a byte that is a function of one or two bytes, by a
/// cheaper formula. The formulas are tried from the cheapest on, and one is
/// taken only if it is right on every input.
class Attempt {
public:
  /// `inputs` are x, and then y if there is one.
  Attempt(Body &body, mlir::Operation *root, const Cone &cone,
          llvm::ArrayRef<mlir::Value> inputs);
  bool run();

  /// If the new formula holds a function of one byte that is worth a search of
  /// its own, its op. Otherwise null.
  mlir::Operation *getRest() const { return rest; }

private:
  using Value = mlir::Value;

  bool tryOffset();
  bool tryRows(RowForm::Kind kind, bool twoSided);
  bool tryPair(unsigned maxTerms, double leeway = 0);
  bool tryThreshold();
  bool tryQuotient();
  bool trySegments(unsigned excessBits);
  bool tryTable(int64_t maxEntries);

  /// The constant of the current row, which is a channel or a value of y.
  Value buildPerRow(const Column &values, unsigned width);
  Value addProduct(Value sum, Value byte, bool isUnsigned, int64_t factor);
  Value buildNarrowing(Value sum, Narrowing narrowing);
  Value clampX(int64_t low, int64_t high) {
    return b.min(b.max(inputs[0], low, function.xIsUnsigned), high,
                 function.xIsUnsigned);
  }

  /// Adds a table that corrects `candidate` on the few pairs of inputs where
  /// its `results` are wrong. Null if there are too many.
  Value correct(Value candidate, const Column &results);
  /// Clamps `candidate`, and takes it if it is right on every input.
  bool prove(Value candidate, llvm::StringRef name, bool mayCorrect = false);

  Body &body;
  mlir::Operation *root, *rest = nullptr;
  const Cone &cone;
  llvm::ArrayRef<Value> inputs;
  LaneBuilder b;
  std::vector<Column> columns;
  Column expected;
  ByteFunction function;
  bool yIsBroadcast;
};

} // namespace lanewise

#endif // LANEWISE_LIB_CODEGEN_ARITHMETIC_ATTEMPT_H
