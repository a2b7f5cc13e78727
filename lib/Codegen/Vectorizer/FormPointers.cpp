//===- FormPointers.cpp - From indexed memrefs to pointers ----------------===//
//
// Upstream's lowering computes each address afresh, from a base and an index.
// This pass keeps the pointers that the vectorizer chose (see Address.h):
//
//   %next = arith.addi %row, %c4
//   %v = vector.load %a[%next] : memref<1024xf32>, vector<4xf32>
//
// becomes, with offsets in bytes and each pointer outside the loops that do not
// change it:
//
//   %start = lwk.address %a
//   %pointer = llvm.getelementptr %start[%rowBytes]
//   %next = llvm.getelementptr %pointer[16]
//   %v = llvm.load %next
//
//===----------------------------------------------------------------------===//

#include "Address.h"
#include "Plan.h"
#include "lanewise/Codegen/Kernels/Access.h"
#include "lanewise/Codegen/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"

namespace lanewise {
#define GEN_PASS_DEF_FORMPOINTERSPASS
#include "lanewise/Codegen/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;

namespace {

/// Rewrites the accesses of one function, which must be given in program order.
class PointerFormer {
public:
  explicit PointerFormer(MLIRContext *context)
      : builder(context), pointerType(LLVM::LLVMPointerType::get(context)) {}

  void rewrite(Operation *op, Address address);

private:
  /// Builds an op as far out of the loops as `operands` allow.
  template <typename Op, typename... Args>
  Value hoist(ArrayRef<Value> operands, Args &&...args) {
    builder.setInsertionPoint(
        findInnermostBlock(operands)->findAncestorOpInBlock(*access));
    return builder.createOrFold<Op>(access->getLoc(),
                                    std::forward<Args>(args)...);
  }
  Value toBytes(Value elements, int64_t width);
  Value buildBytes(Value elements, int64_t width);
  Value getStart(Value buffer);
  Value getPointer(Address address);
  Value buildPointer(Address address);
  void load(Value pointer, unsigned alignment);
  void store(Value pointer, unsigned alignment);

  OpBuilder builder;
  Type pointerType;
  Operation *access = nullptr;
  DenseMap<std::pair<Value, int64_t>, Value> byteCounts;
  DenseMap<std::pair<Value, Value>, Value> pointers;
};

} // namespace

Value PointerFormer::toBytes(Value elements, int64_t width) {
  if (width == 1)
    return elements;
  if (Value known = byteCounts.lookup({elements, width}))
    return known;
  Value bytes = buildBytes(elements, width);
  return byteCounts[{elements, width}] = bytes;
}

/// Multiplies the stride of a product by `width`, and not its result, so that
/// the multiplication is hoisted out of the loop.
Value PointerFormer::buildBytes(Value elements, int64_t width) {
  if (auto product = elements.getDefiningOp<arith::MulIOp>()) {
    Value count = product.getLhs(), stride = toBytes(product.getRhs(), width);
    return hoist<arith::MulIOp>({count, stride}, count, stride);
  }
  if (auto choice = elements.getDefiningOp<arith::SelectOp>()) {
    Value ifTrue = toBytes(choice.getTrueValue(), width);
    Value ifFalse = toBytes(choice.getFalseValue(), width);
    return hoist<arith::SelectOp>({choice.getCondition(), ifTrue, ifFalse},
                                  choice.getCondition(), ifTrue, ifFalse);
  }
  auto function = access->getParentOfType<func::FuncOp>();
  builder.setInsertionPointToStart(&function.front());
  Value factor =
      arith::ConstantIndexOp::create(builder, access->getLoc(), width);
  return hoist<arith::MulIOp>({elements}, elements, factor);
}

Value PointerFormer::getStart(Value buffer) {
  if (auto flat = buffer.getDefiningOp<memref::ReinterpretCastOp>();
      flat && flat.getStaticOffsets().front() == 0)
    return getPointer({flat.getSource(), nullptr});
  ElementsAttr contents;
  if (auto constant = buffer.getDefiningOp<bufferization::ToBufferOp>();
      constant && matchPattern(constant.getTensor(), m_Constant(&contents)))
    buffer = hoist<lwk::DataOp>({buffer}, contents);
  return hoist<lwk::AddressOp>({buffer}, pointerType, buffer);
}

Value PointerFormer::getPointer(Address address) {
  if (Value known = pointers.lookup(address.getKey()))
    return known;
  Value pointer = buildPointer(address);
  return pointers[address.getKey()] = pointer;
}

Value PointerFormer::buildPointer(Address address) {
  if (std::optional<ChosenAddress> choice = matchChoice(address)) {
    Value ifTrue = getPointer(choice->ifTrue);
    Value ifFalse = getPointer(choice->ifFalse);
    return hoist<arith::SelectOp>({choice->condition, ifTrue, ifFalse},
                                  choice->condition, ifTrue, ifFalse);
  }
  std::optional<OffsetAddress> sum = matchOffset(address);
  if (!sum)
    return getStart(address.buffer);
  Value base = getPointer(sum->base);
  Value bytes = toBytes(sum->offset, getByteWidth(address.buffer.getType()));
  bytes = hoist<arith::IndexCastOp>({bytes}, builder.getI64Type(), bytes);
  return hoist<LLVM::GEPOp>({base, bytes}, pointerType, builder.getI8Type(),
                            base, ValueRange(bytes));
}

static bool hasOneLane(Value value) {
  auto type = dyn_cast<VectorType>(value.getType());
  return type && type.getNumElements() == 1;
}

/// A load from a pointer can have any type, unlike one from a memref. So the
/// casts that follow the load are folded into it.
void PointerFormer::load(Value pointer, unsigned alignment) {
  Value loaded = access->getResult(0);
  while (loaded.hasOneUse()) {
    Operation *user = *loaded.user_begin();
    if (!isa<vector::BitCastOp>(user) &&
        !(isa<vector::ExtractOp>(user) && hasOneLane(loaded)))
      break;
    loaded = user->getResult(0);
  }
  loaded.replaceAllUsesWith(LLVM::LoadOp::create(
      builder, access->getLoc(), loaded.getType(), pointer, alignment));
}

void PointerFormer::store(Value pointer, unsigned alignment) {
  Value value = access->getOperand(0);
  if (auto cast = value.getDefiningOp<vector::BitCastOp>();
      cast && hasOneLane(cast.getSource()))
    if (auto word = cast.getSource().getDefiningOp<vector::BroadcastOp>())
      value = word.getSource();
  // The cast keeps LLVM from turning a zip and its store into an st2 of half
  // registers.
  if (auto zip = value.getDefiningOp<vector::ShuffleOp>();
      zip && zip.getType().getNumElements() * getByteWidth(zip.getType()) ==
                 registerBytes) {
    Type halves = VectorType::get(2, builder.getI64Type());
    value = hoist<vector::BitCastOp>({value}, halves, value);
    builder.setInsertionPoint(access);
  }
  LLVM::StoreOp::create(builder, access->getLoc(), value, pointer, alignment);
  access->erase();
}

void PointerFormer::rewrite(Operation *op, Address address) {
  access = op;
  Value pointer = getPointer(address);
  builder.setInsertionPoint(op);
  unsigned alignment = getByteWidth(address.buffer.getType());
  if (auto prefetch = dyn_cast<memref::PrefetchOp>(op)) {
    LLVM::Prefetch::create(builder, op->getLoc(), pointer,
                           prefetch.getIsWrite(), prefetch.getLocalityHint(),
                           prefetch.getIsDataCache());
    op->erase();
  } else if (op->getNumResults() == 0) {
    store(pointer, alignment);
  } else {
    load(pointer, alignment);
  }
}

namespace {
struct FormPointersPass
    : lanewise::impl::FormPointersPassBase<FormPointersPass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    PointerFormer former(&getContext());
    function.walk([&](Operation *op) {
      if (std::optional<Address> address = Address::of(op))
        former.rewrite(op, *address);
    });
    function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
      if (op->getNumResults() == 1 && op->getNumRegions() == 0 &&
          isOpTriviallyDead(op) && !isa<memref::AllocOp>(op))
        op->erase();
    });
  }
};
} // namespace
