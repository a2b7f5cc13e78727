//===- Folders.cpp - Ops that do nothing, or undo one another -------------===//

#include "lanewise/Dialect/LW/LWOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace lanewise::lw {

/// For the ops that do nothing when they keep their input's type.
static OpFoldResult foldIfTypeIsKept(Operation *op) {
  Value input = op->getOperand(0);
  return input.getType() == op->getResult(0).getType() ? input : Value();
}

/// For the ops of which only the last in a chain matters.
template <typename OpType>
static OpFoldResult foldChain(OpType op) {
  auto producer = op.getInput().template getDefiningOp<OpType>();
  if (!producer)
    return foldIfTypeIsKept(op);
  if (producer.getInput().getType() == op.getType())
    return producer.getInput();
  op.getInputMutable().assign(producer.getInput());
  return op.getResult();
}

/// For the ops that also clamp a stored value to a narrow storage range. They
/// do nothing only if the type has no such range.
static OpFoldResult foldIfAllValuesAreKept(Operation *op) {
  Type type = op->getResult(0).getType();
  if (!isFloat(type) && uint64_t(getStorageMax(type)) - getStorageMin(type) !=
                            llvm::maxUIntN(getStorageBits(type)))
    return {};
  return foldIfTypeIsKept(op);
}

OpFoldResult RequantizeOp::fold(FoldAdaptor) {
  return foldIfAllValuesAreKept(*this);
}

OpFoldResult CastOp::fold(FoldAdaptor) { return foldIfAllValuesAreKept(*this); }

OpFoldResult BitcastOp::fold(FoldAdaptor) { return foldChain(*this); }

OpFoldResult ReshapeOp::fold(FoldAdaptor) { return foldChain(*this); }

OpFoldResult BroadcastOp::fold(FoldAdaptor) { return foldChain(*this); }

OpFoldResult ClampOp::fold(FoldAdaptor) {
  if (getLowerBound() != -HUGE_VAL || getUpperBound() != HUGE_VAL)
    return {};
  return foldIfAllValuesAreKept(*this);
}

OpFoldResult ConcatOp::fold(FoldAdaptor) {
  // If one input has the result's type, the others are empty. That does not
  // follow if the axis is `?`.
  if (getType().isDynamicDim(getPositiveAxis()) && getNumOperands() > 1)
    return {};
  for (Value input : getInputs())
    if (input.getType() == getType())
      return input;
  return {};
}

OpFoldResult TransposeOp::fold(FoldAdaptor) {
  auto producer = getInput().getDefiningOp<TransposeOp>();
  if (!producer)
    return isIdentityPermutation(getPermutation()) ? foldIfTypeIsKept(*this)
                                                   : nullptr;
  SmallVector<int64_t> order =
      applyPermutation(producer.getPermutation(), getPermutation());
  if (isIdentityPermutation(order) &&
      producer.getInput().getType() == getType())
    return producer.getInput();
  setPermutation(order);
  getInputMutable().assign(producer.getInput());
  return getResult();
}

OpFoldResult SliceOp::fold(FoldAdaptor) {
  for (auto [axis, size] : llvm::enumerate(getSizes()))
    if (size > 1 && getStride(axis) != 1)
      return {};
  return foldIfTypeIsKept(*this);
}

OpFoldResult PadOp::fold(FoldAdaptor) {
  if (llvm::any_of(getPads(), [](int64_t amount) { return amount != 0; }))
    return {};
  return foldIfTypeIsKept(*this);
}

} // namespace lanewise::lw
