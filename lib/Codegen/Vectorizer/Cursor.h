//===- Cursor.h - Where in a nest the code under construction is -*- C++ -*-==//

#ifndef LANEWISE_CODEGEN_VECTORIZER_CURSOR_H
#define LANEWISE_CODEGEN_VECTORIZER_CURSOR_H

#include "CodeBuilder.h"
#include "lanewise/Codegen/Kernels/Access.h"

namespace lanewise {

/// The constant part of a point's coordinates. The open loops add the rest.
using Point = llvm::SmallVector<int64_t, 8>;

/// The points in the lanes of a vector. Any lanes beyond them are idle.
struct Group {
  llvm::SmallVector<Point, 0> points;
  int64_t lanes = 1;
};

/// Whether a guard holds at a point: never if `possible` is false, else where
/// `condition`, an i1, is true, or always if that is null.
struct Verdict {
  bool possible = true;
  mlir::Value condition;
  bool operator==(const Verdict &) const = default;
};

/// The box of points that is being emitted, and the loops around it. Its
/// dimensions are the nest's and then the reduction's.
struct Cursor {
  /// A loop whose body is still being emitted.
  struct OpenLoop {
    unsigned dim;
    mlir::Value index;
    /// The index is a multiple of `spacing`, from zero to no more than `last`.
    int64_t last, spacing = 1;
  };

  /// What the open loops add to `form`.
  mlir::Value getMovingPart(CodeBuilder &code, const LinearForm &form) const;
  Interval getMovingRange(const LinearForm &form) const;
  /// The values of `form` over all of the box and all of the open loops.
  Interval getRange(const LinearForm &form) const;
  Verdict test(CodeBuilder &code, llvm::ArrayRef<LinearForm> guard,
               const Point &point) const;
  /// The points of the box along `dims`, the last dimension moving fastest.
  llvm::SmallVector<Point, 0> enumerate(const Point &start,
                                        llvm::ArrayRef<int64_t> dims) const;

  llvm::SmallVector<OpenLoop> loops;
  Point origin;
  Point lengths;
  /// The accesses that the plan prefetches for, and how many bytes ahead.
  const llvm::DenseMap<mlir::Operation *, int64_t> *prefetchDistances = nullptr;
};

/// The guard of a load or an `lwk.inside`.
llvm::SmallVector<LinearForm> getGuardForms(mlir::Operation *op,
                                            unsigned numDims);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_VECTORIZER_CURSOR_H
