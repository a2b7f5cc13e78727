//===- PositionTable.h - Constants that vary with the point -----*- C++ -*-===//
//
// A resize's source columns and weights are known when compiling. A body reads
// them by looking its own position up:
//
//   %x = lwk.index affine_map<(y, x) -> (x)>
//   %i = arith.index_cast %x : index to i32
//   %column = lwk.lookup %i in dense<[0, 0, 1, 1, 2, 2]> : ...
//
// The vectorizer then knows every lane's value, and so every address.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_CODEGEN_KERNELS_POSITIONTABLE_H
#define LANEWISE_CODEGEN_KERNELS_POSITIONTABLE_H

#include "lanewise/Codegen/Kernels/Access.h"

namespace lanewise {

class PositionTable {
public:
  /// Matches such a look-up, or its cast to an index.
  static std::optional<PositionTable> of(mlir::Value value);
  /// All position tables in `nest`.
  static llvm::SmallVector<PositionTable, 0> findAll(lwk::NestOp nest);

  const LinearForm &getPosition() const { return position; }
  /// The one dimension that the position moves along, if there is just one.
  std::optional<unsigned> getDim() const;
  mlir::Type getElementType() const { return entries.getElementType(); }
  int64_t size() const { return entries.size(); }
  /// Whether a load's address depends on it.
  bool isIndex() const { return indexes; }

  /// An entry's bits, sign-extended. Beyond the table they are zero.
  int64_t at(int64_t place) const;
  /// The least and the greatest entry.
  Interval getRange() const;
  double getMean() const;
  /// By how much an entry exceeds the one before, on average.
  double getMeanSlope() const;

  /// Among the `length` coordinates from `first`, finds the longest run in
  /// which entries `step` apart always differ by the same amount. The result
  /// counts from `first`, and `high` is past its end. Nothing if the run covers
  /// less than half of the coordinates.
  std::optional<Interval> findRegularRun(int64_t first, int64_t length,
                                         int64_t step) const;

private:
  PositionTable(LinearForm position, mlir::DenseElementsAttr entries,
                bool indexes);

  LinearForm position;
  mlir::DenseElementsAttr entries;
  int64_t width;
  bool indexes;
};

} // namespace lanewise

#endif // LANEWISE_CODEGEN_KERNELS_POSITIONTABLE_H
