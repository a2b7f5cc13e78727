//===- StripLoop.cpp - A chain as a loop over strips ----------------------===//
//
// Two nests, where each row of the second reads three rows of the first:
//
//   %t = memref.alloc() : memref<6400xf32>            // 100 rows of 64
//   lwk.nest [100, 64] { ... store to %t ... }
//   lwk.nest [100, 64] { ... load from %t ... }
//
// In strips of four rows, the writer runs one row ahead:
//
//   %rows = memref.alloc() : memref<384xf32>          // 4 + 2 rows
//   scf.for %s = 0 to 26 {
//     %t = lwk.window %rows at (256 * %s - 128)
//     lwk.nest [100, 64] range (4 * %s), (4 * %s + 4) along [0] { ... }
//     lwk.nest [100, 64] range (4 * %s - 1), (4 * %s + 3) along [0] { ... }
//     scf.if (%s != 25) { lwk.nest [128] { copy the last two rows forward } }
//   }
//
// Each range is clamped to its nest, so the first and last strips are short.
// The bodies keep their coordinates and guards, and so their results.
//
//===----------------------------------------------------------------------===//

#include "Chain.h"
#include "lanewise/Codegen/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace lanewise;

namespace {

class StripLoopBuilder {
public:
  explicit StripLoopBuilder(const Chain &chain)
      : chain(chain), builder(chain.stages.back().getNest().getLoc(),
                              chain.stages.back().getNest()) {}

  void build(int64_t workingSet);

private:
  Value number(int64_t value) {
    return arith::ConstantIndexOp::create(builder, value);
  }
  /// `value * factor + addend`.
  Value scale(Value value, int64_t factor, Value addend) {
    return builder.createOrFold<arith::AddIOp>(
        builder.createOrFold<arith::MulIOp>(value, number(factor)), addend);
  }
  /// Goes on inside a new loop, and returns its index.
  Value enterLoop(int64_t trips);
  Value allocate(const Link &link);
  void openWindow(const Link &link, Value storage, int64_t workingSet);
  void moveIn(const ChainStage &stage);
  void carryForward(const Link &link, Value storage);

  const Chain &chain;
  ImplicitLocOpBuilder builder;
  Value part, strip;
};

} // namespace

static MemRefType getFlatType(const Link &link, int64_t elements) {
  return MemRefType::get(elements, getElementTypeOrSelf(link.root));
}

Value StripLoopBuilder::enterLoop(int64_t trips) {
  if (trips == 1)
    return number(0);
  Value begin = number(0), end = number(trips), step = number(1);
  auto loop = scf::ForOp::create(builder, begin, end, step);
  builder.setInsertionPointToStart(loop.getBody());
  return loop.getInductionVar();
}

Value StripLoopBuilder::allocate(const Link &link) {
  return memref::AllocOp::create(builder,
                                 getFlatType(link, link.advance + link.carry));
}

static void eraseWithViews(Operation *buffer) {
  while (!buffer->use_empty())
    eraseWithViews(*buffer->user_begin());
  buffer->erase();
}

void StripLoopBuilder::openWindow(const Link &link, Value storage,
                                  int64_t workingSet) {
  Value origin = scale(part, link.getElements() / chain.batch,
                       scale(strip, link.advance, number(link.base)));
  auto window = lwk::WindowOp::create(
      builder, getFlatType(link, link.getElements()), storage, origin);
  window->setAttr(workingSetAttrName, builder.getI64IntegerAttr(workingSet));
  for (const Sweep *sweep : llvm::make_second_range(link.sweeps)) {
    AffineExpr offset = sweep->access.getOffset().toExpr(builder.getContext());
    AffineMap map = sweep->access.getMap();
    sweep->access.redirect(
        window, AffineMap::get(map.getNumDims(), map.getNumSymbols(), offset));
  }
}

void StripLoopBuilder::moveIn(const ChainStage &stage) {
  auto getPosition = [&](int64_t lead) {
    Value position = scale(strip, stage.step, number(lead));
    if (lead < 0)
      position = builder.createOrFold<arith::MaxSIOp>(position, number(0));
    position =
        builder.createOrFold<arith::MinSIOp>(position, number(stage.extent));
    return stage.dim == 0 ? scale(part, stage.extent, position) : position;
  };
  lwk::NestOp nest = stage.getNest();
  if (stage.dim == 1)
    nest.setRangeOf(0, part, scale(part, 1, number(1)), 1);
  Value begin = getPosition(stage.lead);
  nest.setRangeOf(stage.dim, begin, getPosition(stage.lead + stage.step),
                  std::min(stage.step, stage.extent));
  nest->moveBefore(builder.getInsertionBlock(), builder.getInsertionPoint());
}

void StripLoopBuilder::carryForward(const Link &link, Value storage) {
  // The copy belongs to no op of the model.
  OpBuilder copier(builder);
  Location loc = builder.getUnknownLoc();
  MemRefType type = getFlatType(link, link.carry);
  Value from = lwk::PartOp::create(copier, loc, type, storage, link.advance);
  Value to = lwk::PartOp::create(copier, loc, type, storage, 0);
  auto nest = lwk::NestOp::create(
      copier, loc, ArrayRef<OpFoldResult>(copier.getIndexAttr(link.carry)));
  copier.setInsertionPointToStart(nest.getBody());
  AffineMap each = copier.getDimIdentityMap();
  lwk::StoreOp::create(copier, loc,
                       lwk::LoadOp::create(copier, loc, from, each), to, each);
}

void StripLoopBuilder::build(int64_t workingSet) {
  // A buffer with a carry is allocated outside the loop. The others go inside,
  // where they can share workspace with each other.
  llvm::MapVector<const Link *, Value> carrying;
  for (const Link &link : chain.links)
    if (link.rolls() && link.carry > 0)
      carrying[&link] = allocate(link);

  int64_t strips = chain.countStrips();
  part = enterLoop(chain.batch);
  strip = enterLoop(strips);
  SmallVector<const Link *> rolling;
  for (const Link &link : chain.links)
    if (link.rolls())
      rolling.push_back(&link);
  for (auto [index, stage] : llvm::enumerate(chain.stages)) {
    for (const Link *link : rolling)
      if (link->sweeps.front().first == index)
        openWindow(*link, link->carry ? carrying[link] : allocate(*link),
                   workingSet);
    moveIn(stage);
  }

  if (carrying.empty() || strips == 1)
    return;
  Value goesOn = arith::CmpIOp::create(builder, arith::CmpIPredicate::ne, strip,
                                       number(strips - 1));
  builder.setInsertionPointToStart(
      scf::IfOp::create(builder, goesOn).thenBlock());
  for (auto [link, storage] : carrying)
    carryForward(*link, storage);
}

void lanewise::buildStripLoop(const Chain &chain, int64_t workingSet) {
  StripLoopBuilder(chain).build(workingSet);
  for (const Link &link : chain.links)
    if (link.rolls())
      eraseWithViews(link.root.getDefiningOp());
}
