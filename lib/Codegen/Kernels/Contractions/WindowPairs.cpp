//===- WindowPairs.cpp - Two windows that share their words ---------------===//
//
// A depthwise dot product takes a word of four bytes from a column of the
// window, and shuffles must gather it. A window of three rows leaves a byte
// free, with which the word also serves the window below.
//
//   lwk.nest [56, 56, 96] {
//     lwk.reduce add over [3, 3] { x[i + s, j + t, c] * w[s, t, c] }
//
// becomes, where `shifted[p]` has the weights from row p on, and else zeros:
//
//   lwk.nest [28, 2, 56, 96] {
//     lwk.reduce add over [4, 3] { x[2i + s, j + t, c] * shifted[p, c, s, t] }
//
//===----------------------------------------------------------------------===//

#include "WindowPairs.h"

#include "ByteFactors.h"
#include "ConstantTables.h"
#include "lanewise/Dialect/Kernel/ConstantReader.h"
#include "lanewise/Dialect/Kernel/LaneBuilder.h"

using namespace mlir;
using namespace lanewise;

/// The dimension of the nest along which `load` moves as it does from one row
/// of its window to the next, if it has an even extent.
static std::optional<unsigned> findRows(const Contraction &contraction,
                                        lwk::LoadOp load) {
  lwk::NestOp nest = contraction.getNest();
  SmallVector<AffineExpr> forms(getGuard(load));
  llvm::append_range(forms, load.getMap().getResults());
  for (unsigned dim : contraction.getRows())
    if (int64_t extent = nest.getStaticExtents()[dim];
        extent > 0 && extent % 2 == 0 &&
        llvm::all_of(forms, [&](AffineExpr expr) {
          LinearForm form(expr, load.getMap().getNumDims());
          return form.dims[dim] == form.dims[nest.getRank()];
        }))
      return dim;
  return std::nullopt;
}

bool lanewise::pairWindows(const Contraction &contraction) {
  lwk::ReduceOp reduce = contraction.reduce;
  lwk::NestOp nest = contraction.getNest();
  std::optional<ByteFactors> bytes = ByteFactors::match(contraction);
  SmallVector<int64_t> window(reduce.getExtents());
  // Taller windows already have more weights than registers.
  if (!bytes || window.size() != 2 || window[0] != 3 ||
      !Interval{INT8_MIN, INT8_MAX}.contains(bytes->weights.findRange()))
    return false;
  std::optional<unsigned> rows = findRows(contraction, bytes->data.load);
  if (!rows)
    return false;

  splitDim(nest, *rows, 2);
  unsigned member = *rows + 1, tap = nest.getRank();
  ++window[0];
  reduce.setExtents(window);
  SmallVector<int64_t> domain = lwk::getDomain(bytes->data.load);
  SmallVector<AffineExpr> point = getDimExprs(domain.size(), nest.getContext());
  point[tap] = point[tap] - point[member];
  substituteDims(reduce, point, domain.size());

  lwk::LoadOp weights = bytes->weights.load;
  lwk::ConstantReader original(weights);
  LinearForm source = Access(weights).getOffset();
  auto dims = llvm::filter_to_vector(
      llvm::seq<unsigned>(domain.size()), [&](unsigned dim) {
        return dim == member || dim >= tap || source.dims[dim] != 0;
      });
  LaneBuilder b(&reduce.getBody()->back());
  Value table =
      createTable(nest, b.getI8Type(), dims, domain, [&](const Position &at) {
        int64_t row = at[tap] - at[member];
        return row < 0 || row + 1 == window[0]
                   ? 0
                   : bytes->weights.interpret(original.read(source.at(at)));
      });
  Value shifted = lwk::LoadOp::create(b, table,
                                      AffineMap::getMultiDimMapWithTargets(
                                          domain.size(), dims, b.getContext()));
  reduce.getBody()->back().setOperands(
      b.mul(contraction.data.values.front(), b.resize(shifted, 32)));
  simplifyBody(nest);
  return true;
}
