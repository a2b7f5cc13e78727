//===- Access.h - The maps and guards of a nest -----------------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_KERNELS_ACCESS_H
#define LANEWISE_CODEGEN_KERNELS_ACCESS_H

#include "lanewise/Dialect/Kernel/KernelOps.h"
#include "lanewise/Support/Interval.h"

namespace lanewise {

/// The former name of `Interval`, kept for compatibility.
using IndexRange = Interval;

/// Stands in for the extent of an open dimension where a bound is needed.
inline constexpr int64_t openExtentBound = int64_t(1) << 40;

/// The extent that cost estimates assume for an open dimension.
inline constexpr int64_t openExtentGuess = 1000;

/// An affine expression as its coefficients.
struct LinearForm {
  llvm::SmallVector<int64_t> dims, symbols;
  int64_t constant = 0;

  LinearForm(unsigned numDims, unsigned numSymbols)
      : dims(numDims), symbols(numSymbols) {}
  LinearForm(mlir::AffineExpr expr, unsigned numDims, unsigned numSymbols = 0);

  void add(mlir::AffineExpr expr, int64_t factor);
  mlir::AffineExpr toExpr(mlir::MLIRContext *context) const;
  /// The value at `point`, with all symbols 0.
  int64_t at(llvm::ArrayRef<int64_t> point) const;
  /// The lowest and highest value over a box of these extents, with symbols 0.
  Interval over(llvm::ArrayRef<int64_t> extents) const;
};

/// A load or a store.
class Access {
public:
  explicit Access(mlir::Operation *op) : op(op) {}

  mlir::Operation *getOperation() const { return op; }
  bool isStore() const { return llvm::isa<lwk::StoreOp>(op); }
  lwk::NestOp getNest() const { return op->getParentOfType<lwk::NestOp>(); }
  mlir::Value getBuffer() const { return op->getOperand(getBufferPosition()); }
  mlir::Value getRoot() const { return lwk::getRootBuffer(getBuffer()); }
  mlir::MemRefType getType() const {
    return llvm::cast<mlir::MemRefType>(getBuffer().getType());
  }
  int64_t getElementBytes() const;
  /// Whether the buffer is dense and of constant shape, so that `getOffset` is
  /// exact.
  bool isFlat() const {
    return getType().hasStaticShape() && getType().getLayout().isIdentity();
  }
  mlir::AffineMap getMap() const;
  /// The values of the map's symbols.
  mlir::OperandRange getIndices() const {
    return op->getOperands().drop_front(getBufferPosition() + 1);
  }
  /// Whether an index differs from point to point.
  bool gathers() const;
  void redirect(mlir::Value buffer, mlir::AffineMap map) const;

  /// The offset from the buffer's start, in elements. Open extents and the
  /// caller's strides are replaced by guesses, so unless `isFlat` holds, the
  /// result is good only for comparing strides.
  LinearForm getOffset() const;

private:
  /// A store's first operand is the value.
  unsigned getBufferPosition() const { return isStore() ? 1 : 0; }

  mlir::Operation *op;
};

int64_t getByteWidth(mlir::Type type);

llvm::SmallVector<Access> getAccesses(mlir::Operation *nest);

/// The nests under `root` in program order, including those in loops and
/// branches.
llvm::SmallVector<lwk::NestOp> getNests(mlir::Operation *root);

/// Whether all points of the nest run, in any order. Only then may its
/// dimensions be split, joined or swapped.
bool isUnconstrained(lwk::NestOp nest);

/// Everything that uses a root buffer, through any view.
struct BufferUses {
  /// Any other op that touches the buffer, such as a call, or an access through
  /// a view with shifted indices.
  struct Other {
    mlir::Operation *op;
    bool writes;
  };

  /// Stops, incomplete, at more than `maxUses`.
  explicit BufferUses(mlir::Value root, size_t maxUses = SIZE_MAX);

  llvm::SmallVector<lwk::LoadOp> loads;
  llvm::SmallVector<lwk::StoreOp> stores;
  llvm::SmallVector<Other, 0> others;
  /// Whether the function's caller sees the contents.
  bool returned = false;
  /// False if there are too many uses, or aliases that cannot be followed.
  bool complete = true;
};

/// Null if the nest has none.
lwk::ReduceOp getReduction(lwk::NestOp nest);

/// The extents of the nest, and then those of its reduction.
llvm::SmallVector<mlir::OpFoldResult> getAllExtents(lwk::NestOp nest);

/// Whether the order of the terms can change the result.
bool isOrderSensitive(lwk::ReduceOp reduce);

/// The inequalities, each `expr >= 0`, of a load or an `lwk.inside`.
llvm::ArrayRef<mlir::AffineExpr> getGuard(mlir::Operation *op);

/// For each position along `dim`, counts the positions along `tap`, a dimension
/// of the reduction, that satisfy the guard of `op`. Inequalities that involve
/// neither dimension are ignored. Empty if one of the others involves a third
/// dimension, or if `dim` is very long.
llvm::SmallVector<int64_t> countTapsInside(mlir::Operation *op, unsigned dim,
                                           unsigned tap);

/// Null when there are no inequalities.
mlir::IntegerSetAttr makeGuard(llvm::ArrayRef<mlir::AffineExpr> inequalities,
                               unsigned numDims);

llvm::SmallVector<mlir::AffineExpr> getDimExprs(unsigned count,
                                                mlir::MLIRContext *context);

/// Rewrites the maps and guards in and under `root`, putting `replacements` for
/// the first dimensions. The replacements have `numDims` dimensions, and any
/// further old dimensions follow those.
void substituteDims(mlir::Operation *root,
                    llvm::ArrayRef<mlir::AffineExpr> replacements,
                    unsigned numDims);

/// Makes `dim`, of the nest or of its reduction, two dimensions. The second has
/// the extent `inner`, which divides it.
void splitDim(lwk::NestOp nest, unsigned dim, int64_t inner);

/// Makes `access` index `buffer`, another shape of the same elements, which may
/// split dimensions of its nest.
mlir::LogicalResult restateOn(Access access, mlir::Value buffer);

/// Whether each point of the store's nest reads `root` only at the position
/// that it stores to. The store could then overwrite `root`.
bool readsWhatItOverwrites(Access store, mlir::Value root);

/// Drops the inequalities that always hold, merges equal ops, folds, and erases
/// what is unused.
void simplifyBody(lwk::NestOp nest);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_KERNELS_ACCESS_H
