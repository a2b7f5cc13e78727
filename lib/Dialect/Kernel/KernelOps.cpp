//===- KernelOps.cpp - The lwk dialect and the kernel form ----------------===//

#include "lanewise/Dialect/Kernel/KernelOps.h"

#include "lanewise/Dialect/Kernel/Linearity.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace lanewise::lwk;

#include "lanewise/Dialect/Kernel/KernelDialect.cpp.inc"
#include "lanewise/Dialect/Kernel/KernelOpsEnums.cpp.inc"

#define GET_OP_CLASSES
#include "lanewise/Dialect/Kernel/KernelOps.cpp.inc"

void KernelDialect::initialize() {
  registerAttributes();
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

Value lanewise::lwk::getStorage(Value buffer) {
  while (auto view = buffer.getDefiningOp<ViewLikeOpInterface>())
    buffer = view.getViewSource();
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

bool lanewise::lwk::hasOnePlace(Value buffer) {
  Value storage = getStorage(buffer);
  Operation *source = storage.getDefiningOp();
  if (!source)
    return storage.getParentBlock()->isEntryBlock() &&
           storage.getParentBlock()
               ->getParentOp()
               ->hasTrait<OpTrait::IsIsolatedFromAbove>();
  return source->getNumRegions() == 0 &&
         llvm::none_of(source->getOperandTypes(),
                       llvm::IsaPred<BaseMemRefType>);
}

static LogicalResult verifyAccess(Operation *op, AffineMap map, Value buffer,
                                  size_t numIndices) {
  if (!hasOnePlace(buffer))
    return op->emitOpError("takes a buffer that may be one of several");
  if (map.getNumResults() != cast<MemRefType>(buffer.getType()).getRank() ||
      map.getNumSymbols() != numIndices)
    return op->emitOpError("map must have one result per dimension of the "
                           "buffer, and one symbol per index");
  return verifyOverDomain(op, map.getNumDims(), map.getResults());
}

void NestOp::build(OpBuilder &builder, OperationState &state,
                   ArrayRef<OpFoldResult> extents) {
  auto [fixed, dynamic] = decomposeMixedValues(extents);
  build(builder, state, dynamic, fixed, ValueRange(), ArrayRef<int64_t>(),
        ArrayRef<int64_t>(), IntegerAttr());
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

ValueRange NestOp::getRangeOf(unsigned dim) {
  ArrayRef<int64_t> dims = getRangeDims();
  const int64_t *found = llvm::find(dims, dim);
  if (found == dims.end())
    return {};
  return getRange().slice(2 * (found - dims.begin()), 2);
}

void NestOp::setRangeOf(unsigned dim, Value begin, Value end,
                        int64_t usualLength) {
  SmallVector<int64_t> dims(getRangeDims()), lengths(getUsualLengths());
  if (size_t old = llvm::find(dims, dim) - dims.begin(); old < dims.size()) {
    dims.erase(dims.begin() + old);
    lengths.erase(lengths.begin() + old);
    getRangeMutable().erase(2 * old, 2);
  }
  dims.push_back(dim);
  lengths.push_back(usualLength);
  getRangeMutable().append({begin, end});
  setRangeDims(dims);
  setUsualLengths(lengths);
}

SmallVector<int64_t> NestOp::getUsualExtents() {
  SmallVector<int64_t> extents(getStaticExtents());
  for (auto [dim, length] : llvm::zip(getRangeDims(), getUsualLengths()))
    extents[dim] = length;
  return extents;
}

static LogicalResult verifyExtents(Operation *op, ArrayRef<int64_t> extents,
                                   ValueRange dynamic) {
  if (llvm::any_of(extents, [](int64_t extent) {
        return extent < 1 && ShapedType::isStatic(extent);
      }))
    return op->emitOpError("extents must be positive");
  return verifyListOfOperandsOrIntegers(op, "extent", extents.size(), extents,
                                        dynamic);
}

LogicalResult NestOp::verify() {
  if (failed(verifyExtents(*this, getStaticExtents(), getDynamicExtents())))
    return failure();
  llvm::SmallDenseSet<int64_t> ranged;
  if (getRange().size() != 2 * getRangeDims().size() ||
      getUsualLengths().size() != getRangeDims().size() ||
      llvm::any_of(getUsualLengths(), [](int64_t n) { return n < 1; }) ||
      llvm::any_of(getRangeDims(), [&](int64_t dim) {
        return uint64_t(dim) >= getRank() || !ranged.insert(dim).second;
      }))
    return emitOpError("range must have a beginning, an end and a usual length "
                       "for each of some dimensions");
  if (getSequentialDim() >= uint64_t(getRank()))
    return emitOpError("has no dimension ") << *getSequentialDim();
  if (llvm::hasNItemsOrMore(getOps<ReduceOp>(), 2))
    return emitOpError("may hold only one reduction");
  return success();
}

/// Whether `load` reads what `store` writes at the same point or, with a
/// sequential `dim`, at another point along it.
static bool staysInLine(LoadOp load, StoreOp store,
                        std::optional<uint64_t> dim) {
  AffineMap read = load.getMap(), written = store.getMap();
  if (load->getParentOp() != store->getParentOp() || read.getNumSymbols() ||
      written.getNumSymbols() ||
      getRootBuffer(load.getBuffer()) != getRootBuffer(store.getBuffer()) ||
      load.getBuffer().getType() != store.getBuffer().getType())
    return false;
  if (read == written || !dim)
    return read == written;
  SmallVector<int64_t> point(written.getNumDims());
  auto from = written.compose(point), to = read.compose(point);
  point[*dim] = 1;
  int64_t steps = 0;
  for (auto [own, other, next] : llvm::zip(from, to, written.compose(point)))
    if (next != own)
      steps = (other - own) / (next - own);
  AffineExpr along = getAffineDimExpr(*dim, load.getContext());
  return simplifyAffineMap(read) ==
         simplifyAffineMap(
             written.replace(along, along + steps, written.getNumDims(), 0));
}

static bool areSeparateParts(Value a, Value b) {
  auto first = getRootBuffer(a).getDefiningOp<PartOp>();
  auto second = getRootBuffer(b).getDefiningOp<PartOp>();
  auto endsBefore = [](PartOp x, PartOp y) {
    return x.getOffset() + x.getType().getNumElements() <= y.getOffset();
  };
  return first && second && first.getSource() == second.getSource() &&
         (endsBefore(first, second) || endsBefore(second, first));
}

LogicalResult NestOp::verifyRegions() {
  for (StoreOp store : getOps<StoreOp>()) {
    Value written = getStorage(store.getBuffer());
    WalkResult found = walk([&](LoadOp load) -> WalkResult {
      if (getStorage(load.getBuffer()) != written ||
          areSeparateParts(load.getBuffer(), store.getBuffer()))
        return success();
      if (!staysInLine(load, store, getSequentialDim()))
        return load.emitOpError("may read what another point writes, which ")
               << (getSequentialDim() ? "lies off the sequential dimension"
                                      : "needs a sequential nest");
      if (store->isBeforeInBlock(load))
        return load.emitOpError("must come before the stores to its buffer");
      return success();
    });
    if (found.wasInterrupted())
      return failure();
  }
  return success();
}

LogicalResult PartOp::verify() {
  MemRefType whole = getSource().getType();
  auto first = int64_t(getOffset());
  if (whole.getElementType() != getType().getElementType() || first < 0 ||
      (whole.hasStaticShape() &&
       first > whole.getNumElements() - getType().getNumElements()))
    return emitOpError("must hold elements of its source");
  return success();
}

LogicalResult PickOp::verify() {
  if (getRegisters().empty() || getRegisters().size() > 4)
    return emitOpError("takes one to four registers");
  return success();
}

SmallVector<OpFoldResult> ReduceOp::getMixedExtents() {
  return getMixedValues(getExtents(), getDynamicExtents(), getContext());
}

void ReduceOp::setMixedExtents(ArrayRef<OpFoldResult> extents) {
  auto [fixed, dynamic] = decomposeMixedValues(extents);
  setExtents(fixed);
  getDynamicExtentsMutable().assign(dynamic);
}

/// Whether all `values` are defined outside the nest around `op`.
static bool areUniform(Operation *op, ValueRange values) {
  return llvm::none_of(values, [&](Value value) {
    return op->getParentRegion()->isAncestor(value.getParentRegion());
  });
}

LogicalResult ReduceOp::verifyRegions() {
  if (failed(verifyExtents(*this, getExtents(), getDynamicExtents())))
    return failure();
  if (!areUniform(*this, getDynamicExtents()))
    return emitOpError("needs the same extents at all points");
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

LogicalResult WordOp::verify() {
  if (8 * getBytes().size() != getType().getIntOrFloatBitWidth())
    return emitOpError("needs one operand for each byte of its result");
  return success();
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
  if (!areUniform(*this, getIndices()))
    return emitOpError("needs the same indices at all points");
  return verifyAccess(*this, getMap(), getBuffer(), getIndices().size());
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

ArrayRef<char> DataOp::getStoredBytes() {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(getValue()))
    return resource.getData();
  return cast<DenseElementsAttr>(getValue()).getRawData();
}

std::vector<char> DataOp::getBytes() {
  auto dense = dyn_cast<DenseElementsAttr>(getValue());
  if (!dense || !dense.isSplat())
    return getStoredBytes().vec();
  std::vector<char> bytes;
  for (int64_t i = 0; i < dense.size(); ++i)
    llvm::append_range(bytes, dense.getRawData());
  return bytes;
}
