//===- ApplyStrides.cpp - Nests that follow the caller's strides ----------===//
//
// Until this pass, nests take every tensor to be dense. The caller may choose
// the strides of a port's outer axes, and only the rest, a row, is dense. With
// one such axis,
//
//   lwk.load %x at (i, j) : memref<8x30xi8>
//
// becomes
//
//   %stride = lwk.stride of 0 axis 0
//   %rows = lwk.view %x strides [%stride]
//   lwk.load %rows at (i, j) : memref<8x30xi8, strided<[?, 1]>>
//
// A nest that reads %x reshaped to 240 elements first has its loop split at the
// ends of the rows. If that fails, the port is copied to or from a dense
// buffer.
//
//===----------------------------------------------------------------------===//

#include "TensorTable.h"
#include "lanewise/Codegen/Kernels/Access.h"
#include "lanewise/Codegen/Kernels/Ports.h"
#include "lanewise/Codegen/Kernels/Sizes.h"
#include "lanewise/Codegen/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace lanewise {
#define GEN_PASS_DEF_APPLYSTRIDESPASS
#include "lanewise/Codegen/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;

namespace {

/// An argument or a result that is made of dense rows.
class StridedPort {
public:
  StridedPort(func::FuncOp function, unsigned number, PortBuffer port)
      : function(function), number(number), port(std::move(port)),
        axes(getStridedAxes(function, number)) {}

  void apply();

private:
  /// A dimension of a view that is part of the port's strided `axis`. One step
  /// along it moves by `length` along that axis.
  struct Step {
    unsigned axis;
    Factors length;
  };

  SmallVector<Access> getAccesses() const;
  std::optional<SmallVector<Step>> findSteps(Access access) const;
  LogicalResult separateRows(Access access) const;
  void copyThroughWorkspace();

  func::FuncOp function;
  unsigned number;
  PortBuffer port;
  unsigned axes;
};

} // namespace

SmallVector<Access> StridedPort::getAccesses() const {
  BufferUses uses(port.root);
  SmallVector<Access> accesses;
  for (Operation *op : uses.loads)
    accesses.emplace_back(op);
  for (Operation *op : uses.stores)
    accesses.emplace_back(op);
  return accesses;
}

/// The steps of the dimensions outside the row, in the view that `access`
/// indexes. Nothing if one of its dimensions crosses the end of a row or of a
/// strided axis.
std::optional<SmallVector<StridedPort::Step>>
StridedPort::findSteps(Access access) const {
  SmallVector<OpFoldResult> sizes = getBufferSizes(access.getBuffer());
  SmallVector<Step> steps;
  size_t next = sizes.size();
  for (unsigned axis = axes + 1; axis-- > 0;) {
    Factors whole(axis == axes ? ArrayRef(port.shape).drop_front(axes)
                               : ArrayRef(port.shape[axis]));
    for (size_t end = next;; --next) {
      Factors covered(ArrayRef(sizes).slice(next, end - next));
      if (covered == whole)
        break;
      if (next == 0)
        return std::nullopt;
      if (axis < axes)
        steps.insert(steps.begin(), {axis, covered});
    }
  }
  if (next > 0)
    return std::nullopt;
  return steps;
}

/// Restates `access` so that `findSteps` succeeds for it.
LogicalResult StridedPort::separateRows(Access access) const {
  if (findSteps(access))
    return success();
  if (!isUnconstrained(access.getNest()))
    return failure();
  OpBuilder builder(access.getNest());
  SmallVector<OpFoldResult> sizes(ArrayRef(port.shape).take_front(axes));
  sizes.push_back(Factors(ArrayRef(port.shape).drop_front(axes))
                      .build(builder, port.root.getLoc()));
  llvm::erase_if(sizes, isOneInteger);
  return restateOn(access, createView(builder, port.root, sizes));
}

/// Redirects the nests to a dense buffer, and adds a nest that copies between
/// that and the port.
void StridedPort::copyThroughWorkspace() {
  Block &block = function.front();
  Location loc = port.root.getLoc();
  bool isInput = number < function.getNumArguments();
  Operation *first = block.getTerminator();
  SmallVector<OpFoldResult> sizes = port.shape;
  llvm::erase_if(sizes, isOneInteger);
  OpBuilder builder(first);
  if (isInput) {
    BufferUses uses(port.root);
    SmallVector<Operation *> readers(uses.loads.begin(), uses.loads.end());
    for (BufferUses::Other other : uses.others)
      readers.push_back(other.op);
    for (Operation *reader : readers)
      if (reader = block.findAncestorOpInBlock(*reader);
          reader->isBeforeInBlock(first))
        first = reader;
    builder.setInsertionPointAfterValue(port.root);
  }
  Value fresh = memref::AllocOp::create(
      builder, loc, ArrayRef(Factors(sizes).build(builder, loc)),
      getElementTypeOrSelf(port.root));
  if (isInput) {
    SmallVector<OpFoldResult> stated = port.shape;
    for (auto [size, extent] :
         llvm::zip(stated, cast<MemRefType>(port.root.getType()).getShape()))
      if (ShapedType::isDynamic(extent))
        size = getValueOrCreateConstantIndexOp(builder, loc, size);
    port.root.replaceAllUsesWith(createView(builder, fresh, stated));
  }
  builder.setInsertionPoint(first);
  StoredTensor from{port.shape, createView(builder, port.root, sizes)};
  StoredTensor to{port.shape, createView(builder, fresh, sizes)};
  if (!isInput) {
    OpOperand &result =
        first->getOpOperand(number - function.getNumArguments());
    auto tensor = result.get().getDefiningOp<bufferization::ToTensorOp>();
    result.set(bufferization::ToTensorOp::create(
        builder, loc, tensor.getType(), createView(builder, fresh, port.shape),
        /*restrict=*/true));
    tensor.erase();
    port.root = fresh;
  }
  NestBuilder copy(first, port.shape);
  to.store(copy.builder, loc, from.load(copy.builder, loc, copy.outerLoops),
           copy.outerLoops);
}

void StridedPort::apply() {
  if (!port.root ||
      llvm::all_of(ArrayRef(port.shape).take_front(axes), isOneInteger))
    return;
  if (!BufferUses(port.root).others.empty() ||
      llvm::any_of(getAccesses(),
                   [&](Access access) { return failed(separateRows(access)); }))
    copyThroughWorkspace();
  for (Access access : getAccesses()) {
    OpBuilder builder(access.getNest());
    Location loc = port.root.getLoc();
    SmallVector<Step> steps = *findSteps(access);
    auto strides = llvm::map_to_vector(steps, [&](Step step) {
      step.length.values.push_back(
          lwk::StrideOp::create(builder, loc, number, step.axis));
      return cast<Value>(step.length.build(builder, loc));
    });
    access.redirect(createView(builder, port.root,
                               getBufferSizes(access.getBuffer()), strides),
                    access.getMap());
  }
}

namespace {
struct ApplyStridesPass
    : lanewise::impl::ApplyStridesPassBase<ApplyStridesPass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    auto numbers =
        llvm::seq(function.getNumArguments() + function.getNumResults());
    if (function.isExternal() || llvm::none_of(numbers, [&](unsigned number) {
          return getStridedAxes(function, number) > 0;
        }))
      return;
    for (auto [number, port] : llvm::enumerate(getPortBuffers(function))) {
      if (port.root && getStridedAxes(function, number) > 0) {
        if (BufferUses uses(port.root); !uses.complete) {
          function.emitError("cannot follow all uses of strided tensor ")
              << number;
          return signalPassFailure();
        }
      }
      StridedPort(function, number, port).apply();
    }
  }
};
} // namespace
