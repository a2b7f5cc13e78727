//===- Bounds.h - How far an inexact op may be off --------------*- C++ -*-===//

#ifndef LANEWISE_TEST_RANDOMGRAPHS_BOUNDS_H
#define LANEWISE_TEST_RANDOMGRAPHS_BOUNDS_H

#include "Case.h"

#include "llvm/ADT/StringMap.h"

namespace lanewise::search {

/// The results that one element may have.
struct Allowed {
  long double low, high;
  bool nan = false;

  static Allowed exactly(long double value);
  bool contains(long double value) const;
};

/// The promises of docs/numerics.md.
class Bounds {
public:
  /// Reads the table of transcendentals in the text of that page.
  explicit Bounds(llvm::StringRef page);

  /// The promises for `--numerics fast`.
  Bounds makeFast() const;

  /// Whether later ops may see another value than the interpreter's.
  bool isInexact(mlir::Operation *op) const;

  /// For each element of an inexact op's result, which the interpreter gives as
  /// `reference`.
  std::vector<Allowed> getAllowed(mlir::Operation *op,
                                  llvm::ArrayRef<TensorValue> operands,
                                  const TensorValue &reference) const;

private:
  bool hasFloatBound(mlir::Operation *op) const;
  std::vector<Allowed> boundFloats(mlir::Operation *op,
                                   llvm::ArrayRef<TensorValue> operands) const;

  struct Row {
    double ulps, absolute;
  };
  llvm::StringMap<Row> table;
  bool fast = false;
};

} // namespace lanewise::search

#endif // LANEWISE_TEST_RANDOMGRAPHS_BOUNDS_H
