//===- SeparateWindows.cpp - A large window as two short ones -------------===//
//
//   lwk.nest [H, W] { max over [7, 7] of x[y + i - 3, x + j - 3] ... }
//
// becomes
//
//   lwk.nest [H, W] { columns[y, x] = max over [7] of x[y + i - 3, x] }
//   lwk.nest [H, W] { max over [7] of columns[y, x + j - 3] ... }
//
// This pass runs after `lw-select-arithmetic`, whose proofs need to see whole
// sums.
//
//===----------------------------------------------------------------------===//

#include "lanewise/Codegen/Kernels/Access.h"
#include "lanewise/Codegen/Passes.h"
#include "lanewise/Dialect/Kernel/LaneBuilder.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

namespace lanewise {
#define GEN_PASS_DEF_SEPARATEWINDOWSPASS
#include "lanewise/Codegen/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;

/// A tile already shares the columns of its windows. So a second nest pays only
/// if the window's height is more than this many times its stride.
static constexpr int64_t tapsPerStep = 4;

namespace {

/// A dimension of the nest, and the one of its reduction that slides with it.
struct Slide {
  unsigned index, dim, tap;
  int64_t step;

  bool owns(AffineExpr expr) const {
    return expr.isFunctionOfDim(dim) || expr.isFunctionOfDim(tap);
  }
};

class Window {
public:
  static std::optional<Window> match(lwk::NestOp nest);
  void separate();

private:
  bool isSeparable(ArrayRef<AffineExpr> guard) const;
  /// The inequalities of the guard of `op` that involve `across`, or with
  /// `isAcross` false, the others.
  IntegerSetAttr filterGuard(Operation *op, bool isAcross) const;
  Value reduceColumns();
  void countRows();

  lwk::NestOp nest;
  lwk::ReduceOp reduce;
  lwk::LoadOp load;
  /// Set if the reduction also counts the taps outside the padding.
  lwk::InsideOp counted;
  Slide down, across;
  /// What a column in the padding reduces to.
  TypedAttr paddingColumn;
};

} // namespace

static std::optional<Slide> findSlide(lwk::LoadOp load, unsigned tap) {
  AffineMap map = load.getMap();
  unsigned rank = Access(load).getNest().getRank();
  for (auto [index, expr] : llvm::enumerate(map.getResults())) {
    LinearForm form(expr, map.getNumDims());
    auto dim =
        unsigned(llvm::find_if(form.dims, std::identity()) - form.dims.begin());
    if (!form.dims[tap] || dim >= rank ||
        size_t(llvm::count(form.dims, 0)) + 2 != form.dims.size())
      continue;
    Slide slide{unsigned(index), dim, tap, std::abs(form.dims[dim])};
    if (llvm::count_if(map.getResults(),
                       [&](AffineExpr e) { return slide.owns(e); }) == 1)
      return slide;
  }
  return std::nullopt;
}

/// The test that makes `term` one or zero.
static lwk::InsideOp matchCount(Value term) {
  if (auto choice = term.getDefiningOp<arith::SelectOp>();
      choice && matchInteger(choice.getTrueValue()) == 1 &&
      matchInteger(choice.getFalseValue()) == 0)
    return choice.getCondition().getDefiningOp<lwk::InsideOp>();
  auto extension = term.getDefiningOp<arith::ExtUIOp>();
  return extension ? extension.getIn().getDefiningOp<lwk::InsideOp>() : nullptr;
}

bool Window::isSeparable(ArrayRef<AffineExpr> guard) const {
  return llvm::all_of(guard, [&](AffineExpr inequality) {
    const Slide &own = across.owns(inequality) ? across : down;
    LinearForm form(inequality, across.tap + 1);
    form.dims[own.dim] = form.dims[own.tap] = 0;
    return llvm::none_of(form.dims, std::identity());
  });
}

std::optional<Window> Window::match(lwk::NestOp nest) {
  Window window;
  window.nest = nest;
  lwk::ReduceOp reduce = window.reduce = getReduction(nest);
  if (!reduce || reduce.isOpen() || reduce.getExtents().size() != 2 ||
      isOrderSensitive(reduce) || reduce.getCombiner() == lwk::Combiner::Mul ||
      !isUnconstrained(nest) || reduce.getNumResults() > 2 ||
      reduce.getNumResults() == 0 ||
      ShapedType::isDynamicShape(nest.getStaticExtents()))
    return std::nullopt;
  ValueRange terms = reduce.getBody()->back().getOperands();
  Operation *source = terms.front().getDefiningOp();
  bool isUnsigned = isa_and_present<arith::ExtUIOp>(source);
  if (isUnsigned || isa_and_present<arith::ExtSIOp>(source))
    source = source->getOperand(0).getDefiningOp();
  lwk::LoadOp load = window.load = dyn_cast_if_present<lwk::LoadOp>(source);
  if (!load || load->getParentOp() != reduce || !load.getIndices().empty() ||
      !load.getBuffer().getType().hasStaticShape())
    return std::nullopt;

  std::optional<Slide> down = findSlide(load, nest.getRank());
  std::optional<Slide> across = findSlide(load, nest.getRank() + 1);
  ArrayRef<int64_t> taps = reduce.getExtents();
  if (!down || !across || taps[0] <= tapsPerStep * down->step ||
      taps[1] <= 2 * across->step ||
      load.getBuffer().getType().getDimSize(across->index) >
          2 * across->step * nest.getStaticExtents()[across->dim])
    return std::nullopt;
  window.down = *down;
  window.across = *across;
  bool adds = reduce.getCombiner() == lwk::Combiner::Add;
  if (terms.size() == 2) {
    window.counted = matchCount(terms.back());
    if (!adds || !window.counted || getByteWidth(terms.back().getType()) > 4 ||
        !window.isSeparable(getGuard(window.counted)) ||
        countTapsInside(window.counted, down->dim, down->tap).empty())
      return std::nullopt;
  }
  if (!window.isSeparable(getGuard(load)))
    return std::nullopt;

  window.paddingColumn = load.getFillAttr();
  if (auto fill = dyn_cast_if_present<IntegerAttr>(window.paddingColumn)) {
    unsigned bits = getLaneWidth(terms.front());
    APInt term =
        isUnsigned ? fill.getValue().zext(bits) : fill.getValue().sext(bits);
    window.paddingColumn =
        IntegerAttr::get(terms.front().getType(), adds ? term * taps[0] : term);
  }
  return window;
}

IntegerSetAttr Window::filterGuard(Operation *op, bool isAcross) const {
  return makeGuard(llvm::filter_to_vector(getGuard(op),
                                          [&](AffineExpr inequality) {
                                            return across.owns(inequality) ==
                                                   isAcross;
                                          }),
                   across.tap + 1);
}

/// Keeps only dimension `kept` of the two that `reduce` has.
static void keepTaps(lwk::ReduceOp reduce, unsigned kept) {
  MLIRContext *context = reduce.getContext();
  unsigned rank = reduce.getParentOp().getRank();
  SmallVector<AffineExpr> point = getDimExprs(rank + 1, context);
  point.insert(point.end() - kept, getAffineConstantExpr(0, context));
  substituteDims(reduce, point, rank + 1);
  reduce.setExtents({reduce.getExtents()[kept]});
}

/// Builds the first nest, and returns the buffer of its results.
Value Window::reduceColumns() {
  LaneBuilder b(nest);
  MLIRContext *context = b.getContext();
  SmallVector<int64_t> extents(nest.getStaticExtents());
  extents[across.dim] = load.getBuffer().getType().getDimSize(across.index);
  Value term = reduce.getBody()->back().getOperand(0);
  Value columns =
      memref::AllocOp::create(b, MemRefType::get(extents, term.getType()));
  auto first = lwk::NestOp::create(b, getAsIndexOpFoldResult(context, extents));
  b.setInsertionPointToStart(first.getBody());
  auto column = lwk::ReduceOp::create(b, term.getType(), reduce.getCombiner(),
                                      reduce.getExtents());
  lwk::StoreOp::create(b, column.getResult(0), columns,
                       b.getMultiDimIdentityMap(extents.size()));

  b.createBlock(&column.getRegion());
  SmallVector<AffineExpr> indices(load.getMap().getResults());
  indices[across.index] = b.getAffineDimExpr(across.dim);
  IntegerSetAttr guard = filterGuard(load, /*isAcross=*/false);
  IRMapping copies;
  copies.map(
      load.getResult(),
      lwk::LoadOp::create(b, load.getType(), load.getBuffer(), ValueRange(),
                          AffineMapAttr::get(AffineMap::get(across.tap + 1, 0,
                                                            indices, context)),
                          guard, guard ? load.getFillAttr() : nullptr));
  if (term != load)
    b.clone(*term.getDefiningOp(), copies);
  lwk::YieldOp::create(b, copies.lookup(term));
  keepTaps(column, 0);
  return columns;
}

/// Makes the reduction count only columns. That count is then multiplied by the
/// number of rows outside the padding, which comes from a table.
void Window::countRows() {
  Value count = reduce.getResult(1);
  auto rows = llvm::map_to_vector(
      countTapsInside(counted, down.dim, down.tap),
      [&](int64_t taps) { return APInt(getLaneWidth(count), taps); });

  LaneBuilder b(reduce->getNextNode());
  Value row = lwk::IndexOp::create(
      b, AffineMap::get(nest.getRank(), 0, b.getAffineDimExpr(down.dim)));
  Value total = b.mul(
      count,
      b.lookup(arith::IndexCastOp::create(b, b.getI32Type(), row),
               DenseElementsAttr::get(
                   RankedTensorType::get(int64_t(rows.size()), count.getType()),
                   rows)));
  count.replaceAllUsesExcept(total, total.getDefiningOp());
  if (IntegerSetAttr columns = filterGuard(counted, /*isAcross=*/true)) {
    counted.setGuardAttr(columns);
  } else {
    b.setInsertionPoint(counted);
    counted.replaceAllUsesWith(b.get(b.getI1Type(), 1));
    counted.erase();
  }
}

void Window::separate() {
  Value columns = reduceColumns();
  Operation *yield = reduce.getBody()->getTerminator();
  LaneBuilder b(yield);
  SmallVector<AffineExpr> indices = getDimExprs(nest.getRank(), b.getContext());
  indices[across.dim] = load.getMap().getResult(across.index);
  IntegerSetAttr guard = filterGuard(load, /*isAcross=*/true);
  yield->setOperand(
      0, lwk::LoadOp::create(b, yield->getOperand(0).getType(), columns,
                             ValueRange(),
                             AffineMapAttr::get(AffineMap::get(
                                 across.tap + 1, 0, indices, b.getContext())),
                             guard, guard ? paddingColumn : nullptr));
  if (counted)
    countRows();
  keepTaps(reduce, 1);
  simplifyBody(nest);
}

namespace {
struct SeparateWindowsPass
    : lanewise::impl::SeparateWindowsPassBase<SeparateWindowsPass> {
  void runOnOperation() override {
    for (lwk::NestOp nest : getNests(getOperation()))
      if (std::optional<Window> window = Window::match(nest))
        window->separate();
  }
};
} // namespace
