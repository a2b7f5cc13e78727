//===- Bounds.h - How far an inexact float op may be off --------*- C++ -*-===//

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

  bool isInexact(mlir::Operation *op) const;

  /// For each element of an inexact op's result.
  std::vector<Allowed> getAllowed(mlir::Operation *op,
                                  llvm::ArrayRef<TensorValue> operands) const;

private:
  struct Row {
    double ulps, absolute;
  };
  llvm::StringMap<Row> table;
};

} // namespace lanewise::search

#endif // LANEWISE_TEST_RANDOMGRAPHS_BOUNDS_H
