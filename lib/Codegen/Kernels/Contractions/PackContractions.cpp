//===- PackContractions.cpp - Laying weights out for the multiplier -------===//
//
//   lwk.nest [M, N] { lwk.reduce add over [K] { x[m, k] * w[n, k] } }
//
// gets its weights in panels of 16 columns, each of which a tile reads in one
// run:
//
//   lwk.nest [M, N / 16, 16] {
//     lwk.reduce add over [K] { x[m, k] * p[i, k, j] }
//   }
//
// If `w` is a constant, so is `p`. Otherwise a nest before this one fills it.
//
//===----------------------------------------------------------------------===//

#include "ByteProducts.h"
#include "ConstantTables.h"
#include "Nibbles.h"
#include "Outliers.h"
#include "SideNests.h"
#include "WindowPairs.h"
#include "lanewise/Codegen/Cost/CostModel.h"
#include "lanewise/Codegen/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace lanewise {
#define GEN_PASS_DEF_PACKCONTRACTIONSPASS
#include "lanewise/Codegen/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;

using When = WeightLayout::When;

static constexpr int64_t panelChannels = 16;
/// Larger weights do not fit the first cache, so their layout matters.
static constexpr double largeBytes = 32 << 10;
/// Constants are unpacked into the workspace only up to so many elements.
static constexpr double maxUnpackedElements = 4 << 20;

static double countBytes(lwk::LoadOp load) {
  return double(Access(load).getType().getNumElements() *
                Access(load).getElementBytes());
}

/// How many different weights the contraction has.
static double countWeights(const Contraction &contraction) {
  SmallVector<int64_t> domain =
      lwk::getDomain(&lwk::ReduceOp(contraction.reduce).getBody()->back());
  double count = 1;
  for (unsigned dim : contraction.weights.dims.set_bits())
    count *= double(ShapedType::isDynamic(domain[dim]) ? 1 : domain[dim]);
  return count;
}

static bool loadsConstantWeights(lwk::LoadOp load) {
  std::optional<Contraction> contraction =
      Contraction::match(getReduction(Access(load).getNest()));
  return contraction && contraction->weights.isConstant() &&
         contraction->weights.cone.contains(load);
}

/// Whether something else reads the same large constant, as a gather does with
/// tied embeddings. A packed copy would then store it twice. The answer decides
/// the order of a float sum, so it must not depend on where fusion has put that
/// reader.
static bool isTied(const Factor &weights) {
  return llvm::any_of(weights.loads, [](lwk::LoadOp load) {
    return countBytes(load) > largeBytes &&
           !llvm::all_of(BufferUses(Access(load).getRoot()).loads,
                         loadsConstantWeights);
  });
}

/// The dimensions of the nest that the weights vary along. That along which the
/// result is densest comes last, for the lanes.
static SmallVector<unsigned> findChannels(const Contraction &contraction) {
  lwk::NestOp nest = contraction.getNest();
  auto channels =
      llvm::filter_to_vector(llvm::seq(nest.getRank()), [&](unsigned dim) {
        return contraction.weights.dims[dim];
      });
  LinearForm stored = getAccesses(nest).back().getOffset();
  if (!channels.empty())
    std::iter_swap(llvm::min_element(channels,
                                     [&](unsigned a, unsigned b) {
                                       return std::abs(stored.dims[a]) <
                                              std::abs(stored.dims[b]);
                                     }),
                   channels.end() - 1);
  return channels;
}

/// Whether lanes can read the weights where they are, from lines that stay in
/// the first cache.
static bool liesWell(const Contraction &contraction, unsigned lanes) {
  constexpr int64_t fewLines = 64;
  ArrayRef<int64_t> depth = lwk::ReduceOp(contraction.reduce).getExtents();
  return !isa<IntegerType>(contraction.weights.values.front().getType()) &&
         contraction.weights.movesBy(lanes, 1) &&
         (countPoints(depth) <= fewLines ||
          countPoints(contraction.getNest().getStaticExtents()[lanes]) <=
              panelChannels);
}

static WeightLayout chooseLayout(Contraction &contraction) {
  bool isConstant = contraction.weights.isConstant();
  if (isConstant && isTied(contraction.weights)) {
    // The other factor is packed instead, and has the lanes.
    isConstant = false;
    if (contraction.reusesWeights())
      std::swap(contraction.data, contraction.weights);
  }
  WeightLayout layout{When::Never, findChannels(contraction)};
  if (layout.channels.empty())
    return layout;
  lwk::ReduceOp reduce = contraction.reduce;
  ArrayRef<int64_t> extents = contraction.getNest().getStaticExtents();
  auto isOpen = [&](unsigned dim) {
    return ShapedType::isDynamic(extents[dim]);
  };
  // Weights that repeat, as in a sliding window over them, would grow.
  bool repeats =
      !contraction.weights.dims.test(contraction.weights.dims.size() - 1) ||
      llvm::none_of(contraction.weights.loads, [&](lwk::LoadOp load) {
        return !Access(load).isFlat() ||
               double(Access(load).getType().getNumElements()) >=
                   countWeights(contraction);
      });
  if (repeats && countPoints(reduce.getExtents()) > 1)
    return layout;
  if (isConstant && !reduce.isOpen() && llvm::none_of(layout.channels, isOpen))
    layout.when = When::Compiling;
  else if (contraction.reusesWeights() &&
           !liesWell(contraction, layout.channels.back()) &&
           (!isOrderSensitive(reduce) || reduce->hasAttr(orderedAttrName)))
    layout.when = When::Running;
  return layout;
}

/// Shortens `nest` to whole panels, and returns a copy for the other columns.
static lwk::NestOp splitOffLastPanel(lwk::NestOp nest, unsigned lanes) {
  OpBuilder builder(nest.getContext());
  builder.setInsertionPointAfter(nest);
  auto rest = cast<lwk::NestOp>(builder.clone(*nest));
  SmallVector<int64_t> extents(nest.getStaticExtents());
  int64_t all = extents[lanes], whole = all / panelChannels * panelChannels;
  extents[lanes] = whole;
  nest.setStaticExtents(extents);
  extents[lanes] = all - whole;
  rest.setStaticExtents(extents);
  SmallVector<AffineExpr> point =
      getDimExprs(nest.getRank(), nest.getContext());
  point[lanes] = point[lanes] + whole;
  substituteDims(rest, point, nest.getRank());
  return rest;
}

/// Splits the columns into panels, so that a tile reads its weights in one run.
/// Returns the nest for the columns that fill no panel, or null.
static lwk::NestOp formPanels(Contraction &contraction, WeightLayout &layout) {
  lwk::NestOp nest = contraction.getNest(), rest;
  unsigned lanes = layout.channels.back();
  int64_t extent = nest.getStaticExtents()[lanes];
  if (extent <= panelChannels || contraction.data.dims[lanes])
    return nullptr;
  if (extent % panelChannels) {
    auto width =
        double(Access(contraction.weights.loads.front()).getElementBytes());
    if (layout.when != When::Compiling ||
        countWeights(contraction) * width <= largeBytes)
      return nullptr;
    rest = splitOffLastPanel(nest, lanes);
  }
  splitDim(nest, lanes, panelChannels);
  for (unsigned &dim : layout.channels)
    if (dim > lanes)
      ++dim;
  layout.channels.push_back(lanes + 1);
  contraction.update();
  return rest;
}

static const Tile *findFloatTile(const Contraction &contraction,
                                 const CodegenOptions &options) {
  Value term =
      lwk::ReduceOp(contraction.reduce).getBody()->back().getOperand(0);
  if (!isFusedProduct(term, options.halfPrecision))
    return nullptr;
  return findTiles(term.getType().isF32() ? Tile::Operands::F32
                                          : Tile::Operands::F16,
                   contraction.countRows(), options)
      .front();
}

static SmallVector<unsigned> getDims(const Contraction &contraction,
                                     const WeightLayout &layout) {
  return layout.getDims(contraction.getNest().getRank(),
                        contraction.weights.dims.size());
}

static void packElements(Contraction &contraction, const WeightLayout &layout) {
  for (lwk::LoadOp load : llvm::to_vector(contraction.weights.loads)) {
    if (load->getParentOp() != contraction.reduce.getOperation())
      continue;
    packConstant(load, getDims(contraction, layout));
    if (AffineMap map = load.getMap();
        load.getType().isInteger(8) &&
        map.isFunctionOfDim(map.getNumDims() - 1) &&
        pairNibblesAlongDepth(load))
      contraction = *Contraction::match(contraction.reduce);
  }
}

/// The weights before their final extensions, which are not worth storing: a
/// multiply widens its operands at little or no cost.
static Factor getNarrowWeights(const Contraction &contraction) {
  SmallVector<Value> values;
  for (Value value : contraction.weights.values) {
    while (isa_and_present<arith::ExtSIOp, arith::ExtUIOp, arith::ExtFOp>(
        value.getDefiningOp()))
      value = value.getDefiningOp()->getOperand(0);
    if (!Factor(contraction.reduce, value).loads.empty())
      values.push_back(value);
  }
  return {contraction.reduce, values};
}

/// Whether computing the weights from the stored constants is costly enough to
/// do it once, ahead of all rows.
static bool needsUnpacking(const Factor &weights) {
  return llvm::any_of(weights.cone, llvm::IsaPred<lwk::IndexOp, arith::MulFOp>);
}

/// Restates a contraction with constant weights so that it takes fewer dot
/// products, or fewer shuffles for them.
static void prepareForWords(Contraction &contraction, WeightLayout &layout,
                            const CodegenOptions &options) {
  lwk::ReduceOp reduce = contraction.reduce;
  auto update = [&] {
    contraction = *Contraction::match(reduce);
    layout.channels = findChannels(contraction);
  };
  bool isDepthwise = contraction.data.dims[layout.channels.back()];
  // With long rows and many columns, the sums of the data's rows are cheap, and
  // they correct any number of outliers.
  constexpr int64_t longRow = 16;
  bool hasLongRows = !isDepthwise && reduce.getExtents().back() >= longRow;
  if (!(hasLongRows && contraction.countColumns() >= columnsForDataSums) &&
      peelOutliers(contraction))
    update();
  // Pairs load more weights, and an in-order core is short of loads.
  if (isDepthwise && !options.inOrder && pairWindows(contraction))
    update();
}

/// Packs one contraction. Returns the nest that was split off for the last
/// columns, which must be packed too, or null.
static lwk::NestOp pack(Contraction contraction,
                        const CodegenOptions &options) {
  lwk::ReduceOp reduce = contraction.reduce;
  WeightLayout layout = chooseLayout(contraction);
  if (contraction.multipliesRows() && reduce.getResult(0).getType().isInteger())
    layout.when = When::Never;
  else if (layout.channels.empty() ||
           (layout.when == When::Never && contraction.getColumns().empty()))
    return nullptr;
  // The new layout depends on the dimensions that fusion split, and so must not
  // decide the order of a float sum.
  if (layout.when == When::Compiling && isOrderSensitive(reduce))
    reduce->setAttr(orderedAttrName, UnitAttr::get(reduce.getContext()));
  if (layout.when == When::Compiling && options.dotProduct)
    prepareForWords(contraction, layout, options);
  lwk::NestOp rest =
      layout.when == When::Never ? nullptr : formPanels(contraction, layout);

  const Tile *tile = selectByteProducts(contraction, layout, options);
  if (!tile)
    tile = findFloatTile(contraction, options);
  if (tile)
    reduce->setAttr(tileAttrName,
                    StringAttr::get(reduce.getContext(), tile->name));
  if (layout.when == When::Compiling && (!tile || tile->depth == 1))
    packElements(contraction, layout);

  if (Factor weights = getNarrowWeights(contraction);
      !weights.values.empty() &&
      (layout.when == When::Running ||
       (layout.when == When::Compiling && needsUnpacking(weights) &&
        contraction.reusesWeights() &&
        countWeights(contraction) <= maxUnpackedElements)))
    computeAhead(reduce, weights, getDims(contraction, layout));
  simplifyBody(contraction.getNest());
  return rest;
}

namespace {
struct PackContractionsPass
    : lanewise::impl::PackContractionsPassBase<PackContractionsPass> {
  void runOnOperation() override {
    CodegenOptions options = CodegenOptions::lookup(getOperation());
    for (lwk::NestOp nest : getNests(getOperation())) {
      if (!isUnconstrained(nest))
        continue;
      pairNibblesOfGathers(nest);
      while (std::optional<Contraction> contraction =
                 Contraction::match(nest ? getReduction(nest) : nullptr))
        nest = pack(*contraction, options);
    }
  }
};
} // namespace
