//===- Ranges.h - The values that a body's integers can take ----*- C++ -*-===//

#ifndef LANEWISE_LIB_CODEGEN_ARITHMETIC_RANGES_H
#define LANEWISE_LIB_CODEGEN_ARITHMETIC_RANGES_H

#include "lanewise/Support/Interval.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"

namespace lanewise {

/// Infers ranges on demand, so it also serves ops that were just built.
class Ranges {
public:
  /// The range of an integer, read as signed.
  Interval get(mlir::Value value);
  /// Whether `value` is the extension of an integer of `width` bits.
  bool fits(mlir::Value value, unsigned width, bool isUnsigned = false) {
    return getTypeRange(width, isUnsigned).contains(get(value));
  }

  /// Records what a proof has shown beyond what intervals can.
  void assume(mlir::Value value, Interval range);
  void forget(mlir::Value value) { known.erase(value); }

private:
  mlir::ConstantIntRanges lookup(mlir::Value value);
  mlir::ConstantIntRanges infer(mlir::Value value);

  llvm::DenseMap<mlir::Value, mlir::ConstantIntRanges> known;
};

} // namespace lanewise

#endif // LANEWISE_LIB_CODEGEN_ARITHMETIC_RANGES_H
