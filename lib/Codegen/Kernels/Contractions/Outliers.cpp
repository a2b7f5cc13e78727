//===- Outliers.cpp - Weights beyond a signed byte ------------------------===//
//
// Without its zero point, an unsigned weight may not fit the signed byte that a
// dot product takes. Usually only the extremes of a tensor do not.
//
//   lwk.reduce add over [5, 5] { x[i + s, j + t, c] * (w[s, t, c] - 143) }
//
// becomes, if all those lie at the window's centre:
//
//   lwk.reduce add over [5, 5] { x[i + s, j + t, c] * clamped[c, s, t] }
//     + x[i + 2, j + 2, c] * excess[c]
//
//===----------------------------------------------------------------------===//

#include "Outliers.h"

#include "ByteFactors.h"
#include "ConstantTables.h"
#include "lanewise/Dialect/Kernel/ConstantReader.h"
#include "lanewise/Dialect/Kernel/LaneBuilder.h"

using namespace mlir;
using namespace lanewise;

static constexpr int64_t maxOutlierTaps = 4;
/// Correcting one tap costs about as much as the alternative, a second dot
/// product, does for this many taps.
static constexpr int64_t tapsPerOutlier = 6;

static int64_t clampToByte(int64_t weight) {
  return std::clamp<int64_t>(weight, INT8_MIN, INT8_MAX);
}

bool lanewise::peelOutliers(const Contraction &contraction) {
  std::optional<ByteFactors> bytes = ByteFactors::match(contraction);
  if (!bytes ||
      Interval{INT8_MIN, INT8_MAX}.contains(bytes->weights.findRange()))
    return false;
  lwk::ReduceOp reduce = contraction.reduce;
  lwk::NestOp nest = contraction.getNest();
  unsigned rank = nest.getRank();
  SmallVector<int64_t> domain = lwk::getDomain(bytes->data.load);
  auto channels = llvm::filter_to_vector(llvm::seq(rank), [&](unsigned dim) {
    return contraction.weights.dims[dim];
  });
  auto taps = llvm::to_vector(llvm::seq<unsigned>(rank, domain.size()));
  lwk::ConstantReader original(bytes->weights.load);
  LinearForm source = Access(bytes->weights.load).getOffset();
  auto getWeight = [&](const Position &point) {
    return bytes->weights.interpret(original.read(source.at(point)));
  };
  auto getExcess = [&](const Position &point) {
    return getWeight(point) - clampToByte(getWeight(point));
  };

  SmallVector<Position> outliers;
  forEachPoint(Position(domain.size()), taps, domain, [&](const Position &tap) {
    bool exceeds = false;
    forEachPoint(tap, channels, domain, [&](const Position &point) {
      exceeds |= getExcess(point) != 0;
    });
    if (exceeds)
      outliers.push_back(tap);
  });
  if (std::ssize(outliers) >
      std::min(maxOutlierTaps,
               llvm::product_of(reduce.getExtents()) / tapsPerOutlier))
    return false;

  LaneBuilder b(&reduce.getBody()->back());
  auto loadTable = [&](Type type, ArrayRef<unsigned> dims, unsigned numDims,
                       function_ref<int64_t(const Position &)> getBits) {
    return b.resize(
        lwk::LoadOp::create(b, createTable(nest, type, dims, domain, getBits),
                            AffineMap::getMultiDimMapWithTargets(
                                numDims, dims, b.getContext())),
        32);
  };
  Value clamped = loadTable(
      b.getI8Type(), llvm::to_vector(llvm::concat<unsigned>(channels, taps)),
      domain.size(),
      [&](const Position &point) { return clampToByte(getWeight(point)); });
  reduce.getBody()->back().setOperands(
      b.mul(contraction.data.values.front(), clamped));

  // The bias stays next to the sum, whose accumulators start from it.
  Value sum = reduce.getResult(0);
  if (Value biased = matchAddend(sum).first)
    sum = biased;
  auto uses = llvm::to_vector(llvm::make_pointer_range(sum.getUses()));
  b.setInsertionPointAfterValue(sum);
  for (const Position &tap : outliers) {
    SmallVector<AffineExpr> point = getDimExprs(rank, b.getContext());
    for (int64_t coordinate : llvm::drop_begin(tap, rank))
      point.push_back(b.getAffineConstantExpr(coordinate));
    Operation *load = b.clone(*bytes->data.load);
    substituteDims(load, point, rank);
    Value data = b.add(b.resize(load->getResult(0), 16, bytes->data.isUnsigned),
                       bytes->data.offset);
    Value excess = loadTable(b.getI16Type(), channels, rank, [&](Position at) {
      llvm::copy(llvm::drop_begin(tap, rank), at.begin() + rank);
      return getExcess(at);
    });
    sum = b.add(sum, b.mul(b.resize(data, 32), excess));
  }
  for (OpOperand *use : uses)
    use->set(sum);
  simplifyBody(nest);
  return true;
}
