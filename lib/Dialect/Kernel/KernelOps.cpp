//===- KernelOps.cpp - The lwk dialect and the kernel form ----------------===//

#include "lanewise/Dialect/Kernel/KernelOps.h"

#include "lanewise/Dialect/Kernel/Linearity.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

using namespace mlir;
using namespace lanewise::lwk;

#include "lanewise/Dialect/Kernel/KernelDialect.cpp.inc"
#include "lanewise/Dialect/Kernel/KernelOpsEnums.cpp.inc"

#define GET_OP_CLASSES
#include "lanewise/Dialect/Kernel/KernelOps.cpp.inc"

void KernelDialect::initialize() {
  registerKernelOps();
  registerScalarOps();
}

void KernelDialect::registerKernelOps() {
  addOperations<
#define GET_OP_LIST
#include "lanewise/Dialect/Kernel/KernelOps.cpp.inc"
      >();
}

Operation *KernelDialect::materializeConstant(OpBuilder &builder,
                                              Attribute value, Type type,
                                              Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}

Value lanewise::lwk::getRootBuffer(Value buffer) {
  while (auto view = buffer.getDefiningOp<ViewOp>())
    buffer = view.getSource();
  return buffer;
}

TypedAttr lanewise::lwk::getIdentity(Combiner combiner, Type type) {
  if (auto real = dyn_cast<FloatType>(type)) {
    const llvm::fltSemantics &format = real.getFloatSemantics();
    switch (combiner) {
    case Combiner::Add:
      return FloatAttr::get(type, 0.0);
    case Combiner::Mul:
      return FloatAttr::get(type, 1.0);
    case Combiner::MaxNum:
    case Combiner::MinNum:
      return FloatAttr::get(type, APFloat::getQNaN(format));
    default:
      return FloatAttr::get(type,
                            APFloat::getInf(format, combiner == Combiner::Max));
    }
  }
  unsigned width = type.getIntOrFloatBitWidth();
  switch (combiner) {
  case Combiner::Mul:
    return IntegerAttr::get(type, 1);
  case Combiner::Max:
    return IntegerAttr::get(type, APInt::getSignedMinValue(width));
  case Combiner::Min:
    return IntegerAttr::get(type, APInt::getSignedMaxValue(width));
  case Combiner::UMin:
    return IntegerAttr::get(type, APInt::getAllOnes(width));
  default:
    return IntegerAttr::get(type, 0);
  }
}

StringRef lanewise::lwk::getCombiningOpName(Combiner combiner, Type type) {
  bool real = isa<FloatType>(type);
  switch (combiner) {
  case Combiner::Add:
    return real ? "arith.addf" : "arith.addi";
  case Combiner::Mul:
    return real ? "arith.mulf" : "arith.muli";
  case Combiner::Max:
    return real ? "arith.maximumf" : "arith.maxsi";
  case Combiner::Min:
    return real ? "arith.minimumf" : "arith.minsi";
  case Combiner::UMax:
    return "arith.maxui";
  case Combiner::UMin:
    return "arith.minui";
  case Combiner::MaxNum:
    return "arith.maxnumf";
  case Combiner::MinNum:
    return "arith.minnumf";
  }
  llvm_unreachable("unknown combiner");
}

SmallVector<int64_t> lanewise::lwk::getDomain(Operation *op) {
  SmallVector<int64_t> domain(op->getParentOfType<NestOp>().getStaticExtents());
  if (auto reduce = op->getParentOfType<ReduceOp>())
    llvm::append_range(domain, reduce.getExtents());
  return domain;
}

/// Checks that `exprs` are linear functions of the point at which `op` runs.
static LogicalResult verifyOverDomain(Operation *op, unsigned numDims,
                                      ArrayRef<AffineExpr> exprs) {
  if (!op->getParentOfType<NestOp>())
    return op->emitOpError("must be inside a nest");
  size_t rank = getDomain(op).size();
  if (numDims != rank)
    return op->emitOpError()
           << "takes " << numDims << " dimensions, but the point has " << rank;
  if (!llvm::all_of(exprs, isLinear))
    return op->emitOpError("must be linear in the point");
  return success();
}

static LogicalResult verifyGuard(Operation *op, IntegerSet guard) {
  if (guard.getNumSymbols() || guard.getNumEqualities())
    return op->emitOpError("guard must hold only inequalities on the point");
  return verifyOverDomain(op, guard.getNumDims(), guard.getConstraints());
}

static LogicalResult verifyAccess(Operation *op, AffineMap map, Value buffer,
                                  size_t numIndices) {
  if (map.getNumResults() != cast<MemRefType>(buffer.getType()).getRank() ||
      map.getNumSymbols() != numIndices)
    return op->emitOpError("map must have one result per dimension of the "
                           "buffer, and one symbol per index");
  return verifyOverDomain(op, map.getNumDims(), map.getResults());
}

void NestOp::build(OpBuilder &builder, OperationState &state,
                   ArrayRef<OpFoldResult> extents) {
  auto [fixed, dynamic] = decomposeMixedValues(extents);
  build(builder, state, dynamic, fixed, ValueRange());
  state.regions.front()->emplaceBlock();
}

SmallVector<OpFoldResult> NestOp::getExtents() {
  return getMixedValues(getStaticExtents(), getDynamicExtents(), getContext());
}

void NestOp::setExtents(ArrayRef<OpFoldResult> extents) {
  auto [fixed, dynamic] = decomposeMixedValues(extents);
  setStaticExtents(fixed);
  getDynamicExtentsMutable().assign(dynamic);
}

LogicalResult NestOp::verify() {
  if (llvm::any_of(getStaticExtents(), [](int64_t extent) {
        return extent < 1 && ShapedType::isStatic(extent);
      }))
    return emitOpError("extents must be positive");
  if (!getRange().empty() &&
      (getRange().size() != 2 || getRangeDim() >= getRank()))
    return emitOpError("range must be the begin and end of a dimension");
  if (llvm::hasNItemsOrMore(getOps<ReduceOp>(), 2))
    return emitOpError("may hold only one reduction");
  return success();
}

LogicalResult ReduceOp::verifyRegions() {
  if (llvm::any_of(getExtents(), [](int64_t extent) { return extent < 1; }))
    return emitOpError("extents must be positive");
  auto yield = dyn_cast<YieldOp>(getBody()->back());
  if (!yield || yield.getOperandTypes() != getResultTypes())
    return emitOpError("must yield one term of each result's type");
  return success();
}

void LoadOp::build(OpBuilder &builder, OperationState &state, Value buffer,
                   AffineMap map) {
  build(builder, state, cast<MemRefType>(buffer.getType()).getElementType(),
        buffer, ValueRange(), map, IntegerSetAttr(), TypedAttr());
}

LogicalResult LoadOp::verify() {
  if (getType() != getBuffer().getType().getElementType())
    return emitOpError("must give an element of the buffer");
  if (getGuardAttr()) {
    if (!getFillAttr() || getFillAttr().getType() != getType())
      return emitOpError("fill must have the result's type");
    if (failed(verifyGuard(*this, getGuardAttr().getValue())))
      return failure();
  }
  return verifyAccess(*this, getMap(), getBuffer(), getIndices().size());
}

LogicalResult StoreOp::verify() {
  return verifyAccess(*this, getMap(), getBuffer(), 0);
}

LogicalResult IndexOp::verify() {
  if (getMap().getNumResults() != 1 || getMap().getNumSymbols())
    return emitOpError("map must have one result and no symbols");
  return verifyOverDomain(*this, getMap().getNumDims(), getMap().getResults());
}

LogicalResult InsideOp::verify() {
  return verifyGuard(*this, getGuardAttr().getValue());
}

void DataOp::build(OpBuilder &builder, OperationState &state,
                   ElementsAttr value) {
  ShapedType type = value.getShapedType();
  build(builder, state, MemRefType::get(type.getShape(), type.getElementType()),
        value);
}

std::vector<char> DataOp::getBytes() {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(getValue()))
    return resource.getData().vec();
  auto dense = cast<DenseElementsAttr>(getValue());
  if (!dense.isSplat())
    return dense.getRawData().vec();
  std::vector<char> bytes;
  for (int64_t i = 0; i < dense.size(); ++i)
    llvm::append_range(bytes, dense.getRawData());
  return bytes;
}
