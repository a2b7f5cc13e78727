//===- Address.cpp - Where vector code loads and stores -------------------===//

#include "Address.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace lanewise;

/// Drops casts and zero indices, so that equal addresses compare equal.
static Address normalize(Value buffer, Value index) {
  if (auto cast = buffer.getDefiningOp<memref::CastOp>())
    buffer = cast.getSource();
  return {buffer, index && !matchPattern(index, m_Zero()) ? index : nullptr};
}

std::optional<Address> Address::of(Operation *op) {
  auto [buffer, indices] =
      llvm::TypeSwitch<Operation *, std::pair<Value, ValueRange>>(op)
          .Case<vector::LoadOp, vector::StoreOp>([](auto access) {
            return std::pair(access.getBase(), access.getIndices());
          })
          .Case<memref::LoadOp, memref::StoreOp, memref::PrefetchOp>(
              [](auto access) {
                return std::pair(access.getMemref(), access.getIndices());
              })
          .Default(std::pair<Value, ValueRange>());
  if (indices.size() != 1 ||
      !cast<MemRefType>(buffer.getType()).getLayout().isIdentity())
    return std::nullopt;
  return normalize(buffer, indices.front());
}

std::optional<ChosenAddress> lanewise::matchChoice(Address address) {
  auto buffers = address.buffer.getDefiningOp<arith::SelectOp>();
  if (!buffers)
    return std::nullopt;
  Value ifTrue, ifFalse;
  if (address.index) {
    auto indices = address.index.getDefiningOp<arith::SelectOp>();
    if (!indices || indices.getCondition() != buffers.getCondition())
      return std::nullopt;
    ifTrue = indices.getTrueValue();
    ifFalse = indices.getFalseValue();
  }
  return ChosenAddress{buffers.getCondition(),
                       normalize(buffers.getTrueValue(), ifTrue),
                       normalize(buffers.getFalseValue(), ifFalse)};
}

std::optional<OffsetAddress> lanewise::matchOffset(Address address) {
  if (!address.index || matchChoice(address))
    return std::nullopt;
  if (auto sum = address.index.getDefiningOp<arith::AddIOp>())
    return OffsetAddress{normalize(address.buffer, sum.getLhs()), sum.getRhs()};
  return OffsetAddress{{address.buffer, nullptr}, address.index};
}

Block *lanewise::findInnermostBlock(ArrayRef<Value> values) {
  auto getDepth = [](Block *block) {
    int depth = 0;
    for (; block && block->getParentOp();
         block = block->getParentOp()->getBlock())
      ++depth;
    return depth;
  };
  Block *innermost = nullptr;
  for (Value value : values)
    if (value &&
        (!innermost || getDepth(value.getParentBlock()) > getDepth(innermost)))
      innermost = value.getParentBlock();
  return innermost;
}
