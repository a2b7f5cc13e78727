//===- Ports.cpp - The caller's tensors, as buffers -----------------------===//

#include "lanewise/Codegen/Kernels/Ports.h"

#include "lanewise/Codegen/Kernels/Sizes.h"
#include "lanewise/Codegen/Passes.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace lanewise;

/// The `tensor.dim` that the nests use for an open dimension, moved to the
/// start of the function. It is created if there is none.
static Value findDim(BlockArgument argument, int64_t axis) {
  for (Operation *user : argument.getUsers())
    if (auto dim = dyn_cast<tensor::DimOp>(user);
        dim && dim.getConstantIndex() == axis) {
      dim->moveBefore(argument.getOwner(), argument.getOwner()->begin());
      OpBuilder builder(dim);
      dim.getIndexMutable().set(
          arith::ConstantIndexOp::create(builder, dim.getLoc(), axis));
      return dim;
    }
  auto builder = OpBuilder::atBlockBegin(argument.getOwner());
  return tensor::DimOp::create(builder, argument.getLoc(), argument, axis);
}

std::optional<SmallVector<OpFoldResult>>
lanewise::getArgumentShape(BlockArgument argument,
                           SmallVectorImpl<Value> &openSizes,
                           function_ref<Value(int64_t)> addSize) {
  auto type = dyn_cast<RankedTensorType>(argument.getType());
  auto stated = cast<func::FuncOp>(argument.getOwner()->getParentOp())
                    .getArgAttrOfType<DenseI64ArrayAttr>(
                        argument.getArgNumber(), argumentSizesAttrName);
  if (!type ||
      (stated ? stated.size() != type.getRank() : !type.hasStaticShape()))
    return std::nullopt;
  Builder builder(type.getContext());
  SmallVector<OpFoldResult> shape;
  for (auto [axis, code] :
       llvm::enumerate(stated ? stated.asArrayRef() : type.getShape())) {
    if (code >= 0) {
      shape.push_back(builder.getIndexAttr(code));
      continue;
    }
    size_t number = ~code;
    if (number > openSizes.size())
      return std::nullopt;
    if (number == openSizes.size())
      openSizes.push_back(addSize(int64_t(axis)));
    shape.push_back(openSizes[number]);
  }
  return shape;
}

DenseElementsAttr lanewise::getInitialState(func::FuncOp function,
                                            unsigned argument) {
  return function.getArgAttrOfType<DenseElementsAttr>(argument, stateAttrName);
}

unsigned lanewise::countStates(func::FuncOp function) {
  unsigned count = 0, all = function.getNumArguments();
  while (count < std::min(all, function.getNumResults()) &&
         getInitialState(function, all - count - 1) &&
         function.getArgumentTypes().drop_back(count).back() ==
             function.getResultTypes().drop_back(count).back())
    ++count;
  return count;
}

bool lanewise::isState(func::FuncOp function, unsigned argument) {
  return getInitialState(function, argument) &&
         argument + countStates(function) >= function.getNumArguments();
}

SmallVector<PortBuffer> lanewise::getPortBuffers(func::FuncOp function) {
  SmallVector<PortBuffer> ports;
  SmallVector<Value> openSizes;
  for (BlockArgument argument : function.getArguments()) {
    PortBuffer &port = ports.emplace_back();
    auto shape = getArgumentShape(argument, openSizes, [&](int64_t axis) {
      return findDim(argument, axis);
    });
    if (!shape)
      continue;
    port.shape = std::move(*shape);
    for (Operation *user : argument.getUsers())
      if (isa<bufferization::ToBufferOp>(user))
        port.root = user->getResult(0);
  }
  for (Value result : function.front().getTerminator()->getOperands()) {
    PortBuffer &port = ports.emplace_back();
    if (auto tensor = result.getDefiningOp<bufferization::ToTensorOp>())
      port = {lwk::getRootBuffer(tensor.getBuffer()),
              getBufferSizes(tensor.getBuffer())};
  }
  return ports;
}

unsigned lanewise::getStridedAxes(func::FuncOp function, unsigned port) {
  bool isInput = port < function.getNumArguments();
  unsigned index = isInput ? port : port - function.getNumArguments();
  auto count =
      isInput
          ? function.getArgAttrOfType<IntegerAttr>(index, stridedAttrName)
          : function.getResultAttrOfType<IntegerAttr>(index, stridedAttrName);
  auto type =
      dyn_cast<RankedTensorType>((isInput ? function.getArgumentTypes()
                                          : function.getResultTypes())[index]);
  return count && type ? count.getValue().getLimitedValue(type.getRank()) : 0;
}
