//===- Access.cpp - The maps and guards of a nest -------------------------===//

#include "lanewise/Codegen/Kernels/Access.h"

#include "lanewise/Codegen/Kernels/Sizes.h"
#include "lanewise/Codegen/Passes.h"
#include "lanewise/Limits.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace lanewise;

LinearForm::LinearForm(AffineExpr expr, unsigned numDims, unsigned numSymbols)
    : LinearForm(numDims, numSymbols) {
  add(expr, 1);
}

void LinearForm::add(AffineExpr expr, int64_t factor) {
  if (auto number = dyn_cast<AffineConstantExpr>(expr)) {
    constant += factor * number.getValue();
  } else if (auto dim = dyn_cast<AffineDimExpr>(expr)) {
    dims[dim.getPosition()] += factor;
  } else if (auto symbol = dyn_cast<AffineSymbolExpr>(expr)) {
    symbols[symbol.getPosition()] += factor;
  } else if (auto binary = cast<AffineBinaryOpExpr>(expr);
             expr.getKind() == AffineExprKind::Add) {
    add(binary.getLHS(), factor);
    add(binary.getRHS(), factor);
  } else {
    add(binary.getLHS(),
        factor * cast<AffineConstantExpr>(binary.getRHS()).getValue());
  }
}

AffineExpr LinearForm::toExpr(MLIRContext *context) const {
  AffineExpr expr = getAffineConstantExpr(0, context);
  for (auto [i, factor] : llvm::enumerate(dims))
    expr = expr + getAffineDimExpr(i, context) * factor;
  for (auto [i, factor] : llvm::enumerate(symbols))
    expr = expr + getAffineSymbolExpr(i, context) * factor;
  return expr + constant;
}

int64_t LinearForm::at(ArrayRef<int64_t> point) const {
  int64_t value = constant;
  for (auto [factor, coordinate] : llvm::zip(dims, point))
    value += factor * coordinate;
  return value;
}

Interval LinearForm::over(ArrayRef<int64_t> extents) const {
  Interval range{constant, constant};
  for (auto [factor, extent] : llvm::zip(dims, extents))
    (factor < 0 ? range.low : range.high) +=
        factor * (ShapedType::isDynamic(extent) ? openExtentBound : extent - 1);
  return range;
}

int64_t lanewise::getByteWidth(Type type) {
  type = getElementTypeOrSelf(type);
  return type.isIntOrFloat() ? (type.getIntOrFloatBitWidth() + 7) / 8 : 8;
}

int64_t Access::getElementBytes() const { return getByteWidth(getType()); }

AffineMap Access::getMap() const {
  return isStore() ? cast<lwk::StoreOp>(op).getMap()
                   : cast<lwk::LoadOp>(op).getMap();
}

bool Access::gathers() const {
  return llvm::any_of(getIndices(), [&](Value index) {
    return getNest().getRegion().isAncestor(index.getParentRegion());
  });
}

void Access::redirect(Value buffer, AffineMap map) const {
  op->setOperand(getBufferPosition(), buffer);
  op->setAttr("map", AffineMapAttr::get(map));
}

/// The guess for an open extent. It is large enough that the stride of the next
/// outer dimension never looks dense.
static constexpr int64_t nominalExtent = 101;

static int64_t guessOpenExtent(Value buffer, unsigned dim) {
  if (!isa_and_present<lwk::ViewOp, memref::AllocOp>(buffer.getDefiningOp()))
    return nominalExtent;
  OpFoldResult size = getBufferSizes(buffer)[dim];
  return std::max(nominalExtent, findUsualSize(size).value_or(
                                     nominalExtent * Factors({size}).constant));
}

/// The extents that make up the buffer's strides, with guesses for open ones.
/// Outer guesses shrink where the buffer would be larger than any tensor.
static SmallVector<int64_t> getNominalExtents(Value buffer, AffineMap map) {
  SmallVector<int64_t> extents(cast<MemRefType>(buffer.getType()).getShape());
  int64_t room = lw::kMaxElements;
  for (auto [extent, index] : llvm::zip(extents, map.getResults())) {
    int64_t least = std::max<int64_t>(extent, 1);
    // An open extent is taken to hold one step of each loop.
    if (ShapedType::isDynamic(extent)) {
      LinearForm form(index, map.getNumDims(), map.getNumSymbols());
      for (int64_t step : form.dims)
        least = std::max(least, std::abs(step));
    }
    room /= least;
  }
  for (size_t dim = extents.size(); dim-- > 1;) {
    if (ShapedType::isStatic(extents[dim]))
      continue;
    extents[dim] =
        std::min(guessOpenExtent(buffer, dim), std::max<int64_t>(room, 2));
    room /= extents[dim];
  }
  return extents;
}

LinearForm Access::getOffset() const {
  AffineMap map = getMap();
  SmallVector<int64_t> extents = getNominalExtents(getBuffer(), map);
  LinearForm offset(map.getNumDims(), map.getNumSymbols());
  int64_t stride = 1;
  for (unsigned dim = map.getNumResults(); dim-- > 0;) {
    if (dim < getOuterStrides(getBuffer()).size())
      stride += nominalExtent;
    offset.add(map.getResult(dim), stride);
    if (dim > 0)
      stride *= extents[dim];
  }
  return offset;
}

SmallVector<Access> lanewise::getAccesses(Operation *nest) {
  SmallVector<Access> accesses;
  nest->walk([&](Operation *op) {
    if (isa<lwk::LoadOp, lwk::StoreOp>(op))
      accesses.emplace_back(op);
  });
  return accesses;
}

SmallVector<lwk::NestOp> lanewise::getNests(Operation *root) {
  SmallVector<lwk::NestOp> nests;
  root->walk<WalkOrder::PreOrder>([&](lwk::NestOp nest) {
    nests.push_back(nest);
    return WalkResult::skip();
  });
  return nests;
}

bool lanewise::isUnconstrained(lwk::NestOp nest) {
  return nest.getRange().empty() && !nest.getSequentialDim();
}

/// Whether `op` may create an alias of a buffer that it takes.
static bool passesBuffersOn(Operation *op) {
  return op->hasTrait<OpTrait::IsTerminator>() || op->getNumRegions() > 0 ||
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<BaseMemRefType>) ||
         (isPure(op) && !isa<memref::DimOp>(op));
}

BufferUses::BufferUses(Value root, size_t maxUses) {
  Operation *source = root.getDefiningOp();
  returned = !source;
  complete =
      source
          ? isa<memref::AllocOp, lwk::DataOp, bufferization::ToBufferOp>(source)
          : isa<FunctionOpInterface>(root.getParentBlock()->getParentOp());
  SmallVector<Value> aliases{root};
  while (!aliases.empty()) {
    Value alias = aliases.pop_back_val();
    bool isShifted = lwk::getRootBuffer(alias) != root;
    for (Operation *user : alias.getUsers()) {
      if (maxUses-- == 0) {
        complete = false;
        return;
      }
      if (auto load = dyn_cast<lwk::LoadOp>(user); load && !isShifted)
        loads.push_back(load);
      else if (auto store = dyn_cast<lwk::StoreOp>(user); store && !isShifted)
        stores.push_back(store);
      else if (auto view = dyn_cast<ViewLikeOpInterface>(user))
        aliases.push_back(view.getViewDest());
      else if (isa<bufferization::ToTensorOp>(user))
        returned = true;
      else if (passesBuffersOn(user))
        complete = false;
      else if (!isPure(user))
        others.push_back(
            {user, mightHaveEffect<MemoryEffects::Write>(user, alias)});
    }
  }
}

lwk::ReduceOp lanewise::getReduction(lwk::NestOp nest) {
  auto reductions = nest.getOps<lwk::ReduceOp>();
  return reductions.empty() ? nullptr : *reductions.begin();
}

SmallVector<OpFoldResult> lanewise::getAllExtents(lwk::NestOp nest) {
  SmallVector<OpFoldResult> extents = nest.getExtents();
  if (lwk::ReduceOp reduce = getReduction(nest))
    extents.append(reduce.getMixedExtents());
  return extents;
}

bool lanewise::isOrderSensitive(lwk::ReduceOp reduce) {
  return (reduce.getCombiner() == lwk::Combiner::Add ||
          reduce.getCombiner() == lwk::Combiner::Mul) &&
         llvm::any_of(reduce.getResultTypes(), llvm::IsaPred<FloatType>);
}

ArrayRef<AffineExpr> lanewise::getGuard(Operation *op) {
  IntegerSetAttr guard;
  if (auto load = dyn_cast<lwk::LoadOp>(op))
    guard = load.getGuardAttr();
  else if (auto inside = dyn_cast<lwk::InsideOp>(op))
    guard = inside.getGuardAttr();
  return guard ? guard.getValue().getConstraints() : ArrayRef<AffineExpr>();
}

SmallVector<int64_t> lanewise::countTapsInside(Operation *op, unsigned dim,
                                               unsigned tap) {
  constexpr int64_t maxPositions = 1 << 16;
  SmallVector<int64_t> domain = lwk::getDomain(op);
  if (!Interval{1, maxPositions}.contains(domain[dim]))
    return {};
  SmallVector<Interval> inside(domain[dim], {0, domain[tap] - 1});
  for (AffineExpr inequality : getGuard(op)) {
    LinearForm form(inequality, domain.size());
    int64_t slope = std::exchange(form.dims[dim], 0);
    int64_t tapSlope = std::exchange(form.dims[tap], 0);
    if (!slope && !tapSlope)
      continue;
    if (llvm::any_of(form.dims, std::identity()))
      return {};
    for (auto [position, taps] : llvm::enumerate(inside)) {
      int64_t rest = form.constant + slope * int64_t(position);
      taps = taps & Interval{-rest, unbounded.high} / tapSlope;
    }
  }
  return llvm::map_to_vector(inside, [](Interval taps) {
    return taps.empty() ? 0 : taps.high - taps.low + 1;
  });
}

IntegerSetAttr lanewise::makeGuard(ArrayRef<AffineExpr> inequalities,
                                   unsigned numDims) {
  if (inequalities.empty())
    return nullptr;
  return IntegerSetAttr::get(IntegerSet::get(
      numDims, 0, inequalities, SmallVector<bool>(inequalities.size(), false)));
}

SmallVector<AffineExpr> lanewise::getDimExprs(unsigned count,
                                              MLIRContext *context) {
  return llvm::to_vector(
      AffineMap::getMultiDimIdentityMap(count, context).getResults());
}

void lanewise::substituteDims(Operation *root,
                              ArrayRef<AffineExpr> replacements,
                              unsigned numDims) {
  MLIRContext *context = root->getContext();
  auto substitute = [&](AffineMap map) {
    SmallVector<AffineExpr> all(replacements);
    unsigned count = numDims;
    while (all.size() < map.getNumDims())
      all.push_back(getAffineDimExpr(count++, context));
    auto results = llvm::map_to_vector(map.getResults(), [&](AffineExpr expr) {
      return LinearForm(expr.replaceDims(all), count, map.getNumSymbols())
          .toExpr(context);
    });
    return AffineMap::get(count, map.getNumSymbols(), results, context);
  };
  root->walk([&](Operation *op) {
    if (isa<lwk::LoadOp, lwk::StoreOp, lwk::IndexOp>(op))
      op->setAttr("map",
                  AffineMapAttr::get(substitute(
                      op->getAttrOfType<AffineMapAttr>("map").getValue())));
    if (ArrayRef<AffineExpr> guard = getGuard(op); !guard.empty()) {
      IntegerSet set = op->getAttrOfType<IntegerSetAttr>("guard").getValue();
      AffineMap map =
          substitute(AffineMap::get(set.getNumDims(), 0, guard, context));
      op->setAttr("guard", makeGuard(map.getResults(), map.getNumDims()));
    }
  });
}

void lanewise::splitDim(lwk::NestOp nest, unsigned dim, int64_t inner) {
  unsigned rank = nest.getRank();
  lwk::ReduceOp reduce = dim < rank ? nullptr : getReduction(nest);
  SmallVector<AffineExpr> point = getDimExprs(dim + 2, nest.getContext());
  AffineExpr within = point.pop_back_val();
  point[dim] = point[dim] * inner + within;
  substituteDims(reduce ? reduce.getOperation() : nest, point, dim + 2);
  SmallVector<int64_t> extents(reduce ? reduce.getExtents()
                                      : nest.getStaticExtents());
  int64_t *outer = &extents[reduce ? dim - rank : dim];
  *outer /= inner;
  extents.insert(outer + 1, inner);
  if (reduce)
    reduce.setExtents(extents);
  else
    nest.setStaticExtents(extents);
}

LogicalResult lanewise::restateOn(Access access, Value buffer) {
  if (access.getMap().getNumSymbols() > 0)
    return failure();
  auto type = cast<MemRefType>(buffer.getType());
  if (haveEqualSizes(getBufferSizes(access.getBuffer()),
                     getBufferSizes(buffer))) {
    access.redirect(buffer, access.getMap());
    return success();
  }
  if (!type.hasStaticShape() || !access.getType().hasStaticShape() ||
      !getGuard(access.getOperation()).empty())
    return failure();

  // Split each loop that would wrap around a dimension of the new shape.
  SmallVector<int64_t> strides = computeStrides(type.getShape());
  lwk::NestOp nest = access.getNest();
  // Splitting a reduction could change the order of a float sum.
  auto reduce = access.getOperation()->getParentOfType<lwk::ReduceOp>();
  bool splitsSum = reduce && reduce->hasAttr(orderedAttrName);
  for (int64_t stride : strides) {
    for (unsigned dim = 0;
         dim < (splitsSum ? access.getMap().getNumDims() : nest.getRank());
         ++dim) {
      int64_t step = access.getOffset().dims[dim];
      int64_t extent = lwk::getDomain(access.getOperation())[dim];
      if (step > 0 && step < stride && stride % step == 0 &&
          extent > stride / step && extent % (stride / step) == 0)
        splitDim(nest, dim, stride / step);
    }
  }

  LinearForm rest = access.getOffset();
  SmallVector<int64_t> domain = lwk::getDomain(access.getOperation());
  SmallVector<AffineExpr> indices;
  for (auto [stride, extent] : llvm::zip(strides, type.getShape())) {
    LinearForm index(domain.size(), 0);
    for (auto [part, whole] : llvm::zip(index.dims, rest.dims)) {
      part = whole / stride;
      whole %= stride;
    }
    index.constant = rest.constant / stride;
    rest.constant %= stride;
    if (Interval range = index.over(domain);
        range.low < 0 || range.high >= extent)
      return failure();
    indices.push_back(index.toExpr(buffer.getContext()));
  }
  access.redirect(
      buffer, AffineMap::get(domain.size(), 0, indices, buffer.getContext()));
  return success();
}

bool lanewise::readsWhatItOverwrites(Access store, Value root) {
  return llvm::all_of(getAccesses(store.getNest()), [&](Access access) {
    Operation *op = access.getOperation();
    return access.getRoot() != root ||
           (!access.isStore() && op->getParentOp() == store.getNest() &&
            getGuard(op).empty() && access.getIndices().empty() &&
            access.getType() == store.getType() &&
            access.getMap() == store.getMap() &&
            haveEqualSizes(getBufferSizes(access.getBuffer()),
                           getBufferSizes(store.getBuffer())));
  });
}

static void simplifyGuard(Operation *op) {
  SmallVector<int64_t> domain = lwk::getDomain(op);
  llvm::SmallSetVector<AffineExpr, 4> open;
  bool possible = true;
  for (AffineExpr inequality : getGuard(op)) {
    LinearForm form(inequality, domain.size());
    Interval range = form.over(domain);
    possible &= range.high >= 0;
    if (range.low < 0)
      open.insert(form.toExpr(op->getContext()));
  }
  auto load = dyn_cast<lwk::LoadOp>(op);
  if (possible && !open.empty()) {
    op->setAttr("guard", makeGuard(open.getArrayRef(), domain.size()));
  } else if (possible && load) {
    load.removeGuardAttr();
    load.removeFillAttr();
  } else {
    OpBuilder builder(op);
    TypedAttr value =
        load ? load.getFillAttr() : TypedAttr(builder.getBoolAttr(possible));
    op->replaceAllUsesWith(
        arith::ConstantOp::create(builder, op->getLoc(), value));
    op->erase();
  }
}

void lanewise::simplifyBody(lwk::NestOp nest) {
  SmallVector<Operation *> ops;
  nest.getRegion().walk([&](Operation *op) {
    if (!getGuard(op).empty())
      simplifyGuard(op);
  });
  nest.getRegion().walk([&](Operation *op) { ops.push_back(op); });
  (void)applyOpPatternsGreedily(ops, FrozenRewritePatternSet(),
                                GreedyRewriteConfig().setStrictness(
                                    GreedyRewriteStrictness::ExistingOps));

  // With the stores last, no write stands between two equal loads.
  for (lwk::StoreOp store : llvm::to_vector(nest.getOps<lwk::StoreOp>()))
    store->moveBefore(nest.getBody(), nest.getBody()->end());
  IRRewriter rewriter(nest.getContext());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, nest);
}
