//===- Ports.cpp - The caller's tensors, as buffers -----------------------===//

#include "lanewise/Codegen/Kernels/Ports.h"

#include "lanewise/Codegen/Kernels/Sizes.h"
#include "lanewise/Codegen/Passes.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace lanewise;

/// The value that the nests know an open dimension by.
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

SmallVector<PortBuffer> lanewise::getPortBuffers(func::FuncOp function) {
  SmallVector<PortBuffer> ports;
  SmallVector<Value> openSizes;
  Builder builder(function);
  for (BlockArgument argument : function.getArguments()) {
    PortBuffer &port = ports.emplace_back();
    auto type = dyn_cast<RankedTensorType>(argument.getType());
    auto stated = function.getArgAttrOfType<DenseI64ArrayAttr>(
        argument.getArgNumber(), argumentSizesAttrName);
    if (!type || !(stated || type.hasStaticShape()))
      continue;
    for (auto [axis, code] :
         llvm::enumerate(stated ? stated.asArrayRef() : type.getShape())) {
      if (code < 0 && size_t(~code) == openSizes.size())
        openSizes.push_back(findDim(argument, int64_t(axis)));
      port.shape.push_back(code < 0 ? OpFoldResult(openSizes[~code])
                                    : builder.getIndexAttr(code));
    }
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
