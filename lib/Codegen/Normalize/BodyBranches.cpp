//===- BodyBranches.cpp - Branches and sizes in a linalg op's body --------===//
//
// A kernel's body has no regions. IREE writes a concatenation of open size as
//
//   linalg.generic { scf.if %j < 16 { %a[%i, %j] } else { %b[%i, %j - 16] } }
//
// which becomes an op for each side:
//
//   tensor.concat dim(1) linalg.generic { %a[%i, %j] },
//                        linalg.generic { %b[%i, (%j + 16) - 16] }
//
// Any other branch runs both sides, and selects.
//
//===----------------------------------------------------------------------===//

#include "Rewrites.h"

#include "Bodies.h"
#include "lanewise/Dialect/Kernel/Speculation.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace lanewise;

static bool isOutside(linalg::LinalgOp op, Value value) {
  return !op->isAncestor(value.getParentBlock()->getParentOp());
}

/// Moves the sizes that a body asks for, and arithmetic on them, out of it.
static void hoistSizes(linalg::LinalgOp op) {
  DenseSet<Value> sizes;
  op.getBlock()->walk([&](Operation *inner) {
    bool givesSize = isa<tensor::DimOp>(inner) ||
                     (isa<arith::AddIOp, arith::MulIOp, arith::SubIOp>(inner) &&
                      llvm::any_of(inner->getOperands(), [&](Value operand) {
                        return sizes.contains(operand);
                      }));
    if (givesSize && llvm::all_of(inner->getOperands(), [&](Value operand) {
          return isOutside(op, operand);
        })) {
      inner->moveBefore(op);
      sizes.insert(inner->getResult(0));
    }
  });
}

//===----------------------------------------------------------------------===//
// Concatenations
//===----------------------------------------------------------------------===//

/// Whether `value` is a sum or product of sizes and constants, none negative.
static bool isSize(Value value, int depth = 16) {
  Operation *op = value.getDefiningOp();
  if (isa_and_present<arith::AddIOp, arith::MulIOp>(op))
    return depth > 0 && isSize(op->getOperand(0), depth - 1) &&
           isSize(op->getOperand(1), depth - 1);
  return isa_and_present<tensor::DimOp>(op) || getConstantIntValue(value) >= 0;
}

namespace {
/// Branches on `index < bound` for one loop, each in the `else` of the last.
struct Pieces {
  static std::optional<Pieces> match(linalg::LinalgOp op);

  /// Copies what `block` does in one piece, and gives what it yields.
  Values copy(OpBuilder &builder, Block &block, size_t piece, ValueRange point,
              IRMapping &copies) const;

  unsigned loop = 0;
  SmallVector<scf::IfOp> branches;
  Values bounds;
};
} // namespace

std::optional<Pieces> Pieces::match(linalg::LinalgOp op) {
  if (!computesFromIndices(op))
    return std::nullopt;
  Pieces found;
  for (Block *block = op.getBlock();
       block && llvm::hasSingleElement(block->getOps<scf::IfOp>());
       block = found.branches.back().elseBlock()) {
    scf::IfOp branch = *block->getOps<scf::IfOp>().begin();
    auto test = branch.getCondition().getDefiningOp<arith::CmpIOp>();
    auto index =
        test ? test.getLhs().getDefiningOp<linalg::IndexOp>() : nullptr;
    if (!index || !branch.elseBlock() || !isOutside(op, test.getRhs()) ||
        !isSize(test.getRhs()) ||
        !llvm::is_contained(
            {arith::CmpIPredicate::slt, arith::CmpIPredicate::ult},
            test.getPredicate()) ||
        (!found.branches.empty() && index.getDim() != found.loop))
      break;
    found.loop = index.getDim();
    found.branches.push_back(branch);
    found.bounds.push_back(test.getRhs());
  }
  if (found.branches.empty())
    return std::nullopt;
  return found;
}

Values Pieces::copy(OpBuilder &builder, Block &block, size_t piece,
                    ValueRange point, IRMapping &copies) const {
  for (Operation &op : block.without_terminator()) {
    auto branch = dyn_cast<scf::IfOp>(op);
    size_t depth = llvm::find(branches, branch) - branches.begin();
    if (auto index = dyn_cast<linalg::IndexOp>(op))
      copies.map(index.getResult(), point[index.getDim()]);
    else if (depth < branches.size())
      copies.map(op.getResults(), copy(builder,
                                       depth == piece ? *branch.thenBlock()
                                                      : *branch.elseBlock(),
                                       piece, point, copies));
    else
      builder.clone(op, copies);
  }
  return llvm::map_to_vector(block.back().getOperands(), [&](Value value) {
    return copies.lookupOrDefault(value);
  });
}

static void splitIntoPieces(linalg::LinalgOp op) {
  std::optional<Pieces> pieces = Pieces::match(op);
  if (!pieces)
    return;
  IRRewriter rewriter(op);
  Location loc = op.getLoc();
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  SmallVector<OpFoldResult> shape =
      tensor::getMixedSizes(rewriter, loc, op.getDpsInits()[0]);
  // A bound may lie before the last one, or beyond the loop.
  Value extent =
      getValueOrCreateConstantIndexOp(rewriter, loc, shape[pieces->loop]);
  Values ends = {arith::ConstantIndexOp::create(rewriter, loc, 0)}, parts;
  for (Value bound : pieces->bounds)
    ends.push_back(rewriter.createOrFold<arith::MinSIOp>(
        loc, rewriter.createOrFold<arith::MaxSIOp>(loc, bound, ends.back()),
        extent));
  ends.push_back(extent);

  for (size_t piece : llvm::seq(ends.size() - 1)) {
    shape[pieces->loop] =
        getAsOpFoldResult(rewriter.createOrFold<arith::SubIOp>(
            loc, ends[piece + 1], ends[piece]));
    Value blank =
        tensor::EmptyOp::create(rewriter, loc, shape, type.getElementType());
    parts.push_back(buildPointwise(
        rewriter, loc, blank, op.getIndexingMapsArray(),
        [&](ValueRange own, ValueRange) {
          Values point = own;
          point[pieces->loop] = rewriter.createOrFold<arith::AddIOp>(
              loc, point[pieces->loop], ends[piece]);
          IRMapping copies;
          return pieces->copy(rewriter, *op.getBlock(), piece, point, copies);
        })[0]);
  }
  rewriter.replaceOpWithNewOp<tensor::ConcatOp>(op, type, pieces->loop, parts);
}

//===----------------------------------------------------------------------===//
// Other branches
//===----------------------------------------------------------------------===//

/// Runs both sides, if neither can do harm once its reads are clamped.
static void selectFromBoth(scf::IfOp branch) {
  auto op = branch->getParentOfType<linalg::LinalgOp>();
  if (!op || branch.getNumResults() == 0)
    return;
  SmallVector<Operation *> ops;
  for (Block *side : {branch.thenBlock(), branch.elseBlock()})
    llvm::append_range(ops,
                       llvm::make_pointer_range(side->without_terminator()));
  if (!llvm::all_of(ops, [&](Operation *inner) {
        if (auto extract = dyn_cast<tensor::ExtractOp>(inner))
          return isOutside(op, extract.getTensor());
        return lwk::isSafeToSpeculate(inner);
      }))
    return;
  for (Operation *inner : ops) {
    inner->moveBefore(branch);
    if (auto extract = dyn_cast<tensor::ExtractOp>(inner))
      for (unsigned axis : llvm::seq(extract.getIndices().size()))
        clampIndex(extract, axis);
  }
  OpBuilder builder(branch);
  for (auto [result, first, second] :
       llvm::zip(branch.getResults(), branch.thenYield().getOperands(),
                 branch.elseYield().getOperands()))
    result.replaceAllUsesWith(arith::SelectOp::create(
        builder, branch.getLoc(), branch.getCondition(), first, second));
  branch.erase();
}

void lanewise::flattenBodies(func::FuncOp function) {
  function.walk([](linalg::LinalgOp op) {
    hoistSizes(op);
    splitIntoPieces(op);
  });
  function.walk(selectFromBoth);
}
