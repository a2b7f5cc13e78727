//===- Turns.h - Constants for each turn of the open loops ------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_VECTORIZER_TURNS_H
#define LANEWISE_CODEGEN_VECTORIZER_TURNS_H

#include "Cursor.h"
#include "lanewise/Codegen/Kernels/PositionTable.h"

namespace lanewise {

/// The positions of a table that the loops under construction visit. They are
/// evenly spaced, and each is a turn. What depends only on the turn is worked
/// out at compile time, and loaded from a constant with a row for each turn.
class Turns {
public:
  Turns(CodeBuilder &code, const Cursor &cursor, const PositionTable &table);

  /// What `table`, which has the same position, holds for `point` in each turn.
  /// With `ahead`, it is what the table holds so much further on, or at its
  /// end.
  llvm::SmallVector<int64_t> list(const PositionTable &table,
                                  const Point &point, int64_t ahead = 0) const;
  int64_t size() const { return (range.high - range.low) / spacing + 1; }

  /// The current turn's row of `rows`, which holds the bits of `size()` values
  /// of `type`, a scalar or a vector. Equal rows become a constant.
  mlir::Value load(llvm::ArrayRef<int64_t> rows, mlir::Type type) const;
  /// The current turn's entry as an index. Entries that grow evenly from zero
  /// need no table, and let a loop step its pointers.
  mlir::Value loadIndex(llvm::ArrayRef<int64_t> entries) const;

private:
  /// The current turn's number, times `factor`.
  mlir::Value count(int64_t factor) const;

  CodeBuilder &code;
  const Cursor &cursor;
  const LinearForm &position;
  Interval range;
  int64_t spacing = 0;
};

/// The entries of `table` for the lanes of `group`: a scalar if they agree.
mlir::Value emitPositionTable(CodeBuilder &code, const Cursor &cursor,
                              const PositionTable &table, const Group &group);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_VECTORIZER_TURNS_H
