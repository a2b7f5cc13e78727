//===- Nibbles.cpp - Constants of four bits, two to a byte ----------------===//
//
//   %w = lwk.load %table at (k, n)
//
// becomes, with `k` split into `j` and `h`:
//
//   %pair = lwk.load %half_as_long at (j, n)
//   %w = (%pair << 4 - 4 * h) >> 4
//
// A tile that covers both values of `h` loads once, and shifts by constants.
//
//===----------------------------------------------------------------------===//

#include "Nibbles.h"

#include "ConstantTables.h"
#include "lanewise/Dialect/Kernel/ConstantReader.h"
#include "lanewise/Dialect/Kernel/LaneBuilder.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace lanewise;

/// A smaller table is not worth the instructions.
static constexpr int64_t leastBytes = 2048;

/// Whether the nibbles are unsigned, if the table is worth halving.
static std::optional<bool> matchNibbles(lwk::LoadOp load) {
  auto data = Access(load).getRoot().getDefiningOp<lwk::DataOp>();
  if (!data || load.getGuardAttr() || !load.getType().isInteger() ||
      std::ssize(data.getStoredBytes()) < leastBytes ||
      BufferUses(data).loads.size() != 1)
    return std::nullopt;
  Interval range = findByteRange(load, /*isUnsigned=*/false);
  if (range.low >= -8 && range.high < 8)
    return false;
  if (range.low >= 0 && range.high < 16 && load.getType().isInteger(8))
    return true;
  return std::nullopt;
}

/// Packs the table of `load` two nibbles to a byte, and unpacks them after the
/// load. `axis` is indexed by the dimensions `half`, of extent 2, and `rest`.
/// Afterwards `rest` alone indexes it, and `half` selects the nibble.
static Value pairNibbles(lwk::LoadOp load, bool isUnsigned, unsigned axis,
                         unsigned half, unsigned rest) {
  AffineMap map = load.getMap();
  LinearForm index(map.getResult(axis), map.getNumDims(), map.getNumSymbols());
  SmallVector<int64_t> shape(load.getBuffer().getType().getShape());
  SmallVector<int64_t> strides = computeStrides(shape);
  int64_t partner = index.dims[half] * strides[axis];
  strides[axis] *= index.dims[rest];
  shape[axis] /= 2;
  constexpr int64_t lowNibbles = 0x0F0F0F0F0F0F0F0F;
  lwk::ConstantReader original(load);
  Value table =
      createTable(Access(load).getNest(), load.getType(),
                  llvm::to_vector(llvm::seq<unsigned>(shape.size())), shape,
                  [&](const Position &point) {
                    int64_t first = linearize(point, strides);
                    return (original.read(first) & lowNibbles) |
                           (original.read(first + partner) & lowNibbles) << 4;
                  });

  LaneBuilder b(load);
  SmallVector<AffineExpr> indices(map.getResults());
  indices[axis] = b.getAffineDimExpr(rest);
  auto pair = cast<lwk::LoadOp>(b.clone(*load));
  Access(pair).redirect(table,
                        AffineMap::get(map.getNumDims(), map.getNumSymbols(),
                                       indices, b.getContext()));
  Value count = lwk::IndexOp::create(
      b, b.getIndexType(),
      AffineMap::get(map.getNumDims(), 0, b.getAffineDimExpr(half) * -4 + 4));
  Value high =
      b.shl(pair, Value(arith::IndexCastOp::create(b, load.getType(), count)));
  Value value = load.getType().isInteger(8) ? b.shr(high, 4, isUnsigned)
                                            : b.bitAnd(high, ~lowNibbles);
  load.replaceAllUsesWith(value);
  load.erase();
  return value;
}

/// The dimension of the nest or of its reduction that runs over all of `axis`,
/// if its extent is even.
static std::optional<unsigned> findEvenDim(lwk::LoadOp load, unsigned axis) {
  auto dim = dyn_cast<AffineDimExpr>(load.getMap().getResult(axis));
  int64_t extent = load.getBuffer().getType().getDimSize(axis);
  if (!dim || extent % 2 || lwk::getDomain(load)[dim.getPosition()] != extent)
    return std::nullopt;
  return dim.getPosition();
}

Value lanewise::pairNibblesAlongDepth(lwk::LoadOp load) {
  std::optional<bool> isUnsigned = matchNibbles(load);
  lwk::NestOp nest = Access(load).getNest();
  for (unsigned axis = load.getMap().getNumResults();
       isUnsigned && axis-- > 0;) {
    if (std::optional<unsigned> dim = findEvenDim(load, axis);
        dim && *dim >= nest.getRank()) {
      splitDim(nest, *dim, 2);
      return pairNibbles(load, *isUnsigned, axis, *dim + 1, *dim);
    }
  }
  return nullptr;
}

void lanewise::pairNibblesOfGathers(lwk::NestOp nest) {
  for (lwk::LoadOp load : llvm::to_vector(nest.getOps<lwk::LoadOp>())) {
    if (!Access(load).gathers() || load.getMap().getNumResults() == 0 ||
        !load.getType().isInteger(8))
      continue;
    // A byte holds one element of each half of a row, so lanes stay in order.
    unsigned axis = load.getMap().getNumResults() - 1;
    std::optional<unsigned> dim = findEvenDim(load, axis);
    if (std::optional<bool> isUnsigned =
            dim ? matchNibbles(load) : std::nullopt) {
      splitDim(nest, *dim, nest.getStaticExtents()[*dim] / 2);
      pairNibbles(load, *isUnsigned, axis, *dim, *dim + 1);
    }
  }
}
