//===- Chain.h - Nests that can run strip by strip --------------*- C++ -*-===//
//
// Buffers are flat here, so a reshape between two nests needs no care. Each
// nest moves along its outermost dimension, and each access then sweeps through
// its buffer at a constant stride. Nests can take turns if the sweeps through
// every buffer between them keep pace, the writers a little ahead.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_CODEGEN_SCHEDULE_CHAIN_H
#define LANEWISE_CODEGEN_SCHEDULE_CHAIN_H

#include "lanewise/Codegen/Kernels/Access.h"

namespace lanewise {

/// At position `p` of a nest's dimension, an access touches the elements from
/// `stride * p + reach.low` to `stride * p + reach.high`.
struct Sweep {
  Access access;
  mlir::Value root;
  /// False if that formula does not hold, as for a gather of rows.
  bool isLinear = false;
  int64_t stride = 0;
  Interval reach;
};

/// The sweeps of one nest. They are computed once for all chains that are
/// tried.
struct NestSweeps {
  explicit NestSweeps(lwk::NestOp nest);

  lwk::NestOp nest;
  /// Along dimension 0; and along dimension 1, with dimension 0 held at zero.
  llvm::SmallVector<Sweep, 0> along[2];
  bool guardsFirstDim = false;
};

/// A nest in a chain. Strip `s` runs its positions from `step * s + lead` up to
/// `step * (s + 1) + lead`, as far as they lie within `extent`.
struct ChainStage {
  const NestSweeps *sweeps;
  unsigned dim = 0;
  int64_t extent = 0, step = 0, lead = 0;

  lwk::NestOp getNest() const { return sweeps->nest; }
  llvm::ArrayRef<Sweep> getSweeps() const { return sweeps->along[dim]; }
};

/// A buffer that some stages write and later ones read. Strip `s` touches the
/// `advance + carry` elements from `advance * s + base`.
struct Link {
  mlir::Value root;
  /// The accesses to the buffer, in order, each with the number of its stage.
  llvm::SmallVector<std::pair<unsigned, const Sweep *>, 4> sweeps;
  int64_t base = 0, advance = 0, carry = 0;
  /// Whether nothing outside the chain uses the buffer.
  bool isPrivate = false;

  int64_t getElements() const;
  /// Whether the buffer shrinks to what one strip touches. Between two strips
  /// the carry is copied to the front, so the two places must not overlap.
  bool rolls() const {
    return isPrivate && carry <= advance && advance + carry < getElements();
  }
};

struct Chain {
  /// The shortest strips in which `nests` can run, if there are any. With a
  /// `batch` above 1, the nests fall into so many independent parts, such as
  /// images, and the strips cut each part.
  static std::optional<Chain> form(llvm::ArrayRef<NestSweeps> nests,
                                   int64_t batch);

  /// Makes every strip twice as long.
  void doubleSteps();
  /// The strips in each part of the batch.
  int64_t countStrips() const;

  int64_t batch = 1;
  llvm::SmallVector<ChainStage> stages;
  llvm::SmallVector<Link, 0> links;
};

/// Moves the nests into a loop over strips. `workingSet` is the bytes that one
/// strip touches, which the kernels are planned for.
void buildStripLoop(const Chain &chain, int64_t workingSet);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_SCHEDULE_CHAIN_H
