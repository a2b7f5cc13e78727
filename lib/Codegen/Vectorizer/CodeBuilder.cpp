//===- CodeBuilder.cpp - Builds loops of shared, hoisted ops --------------===//

#include "CodeBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace lanewise;

unsigned CodeBuilder::SameOp::getHashValue(Operation *op) {
  return llvm::hash_combine(op->getName(), op->hashProperties(),
                            op->getResult(0).getType(),
                            llvm::hash_combine_range(op->getOperands()));
}

bool CodeBuilder::SameOp::isEqual(Operation *a, Operation *b) {
  if (a == b)
    return true;
  for (Operation *op : {a, b})
    if (op == getEmptyKey() || op == getTombstoneKey())
      return false;
  return a->getName() == b->getName() &&
         llvm::equal(a->getOperands(), b->getOperands()) &&
         a->getResult(0).getType() == b->getResult(0).getType() &&
         a->getRawDictionaryAttrs() == b->getRawDictionaryAttrs() &&
         a->getName().compareOpProperties(a->getPropertiesStorage(),
                                          b->getPropertiesStorage());
}

CodeBuilder::CodeBuilder(Block &target, Location loc)
    : detached(loc.getContext()), loc(loc), scopes{&target} {}

unsigned CodeBuilder::getDepth(Value value) const {
  const auto *scope = llvm::find(scopes, value.getParentBlock());
  return scope == scopes.end() ? 0 : scope - scopes.begin();
}

Value CodeBuilder::fold(Operation *op) {
  SmallVector<OpFoldResult, 1> folded;
  // A fold without a result changed the op in place, and may enable another.
  while (succeeded(op->fold(folded))) {
    if (folded.empty())
      continue;
    if (auto value = dyn_cast<Value>(folded.front()))
      return value;
    Operation *constant = op->getDialect()->materializeConstant(
        detached, cast<Attribute>(folded.front()), op->getResult(0).getType(),
        loc);
    return constant ? insert(constant) : nullptr;
  }
  return nullptr;
}

Value CodeBuilder::insert(Operation *op) {
  if (!op->hasTrait<OpTrait::ConstantLike>()) {
    if (Value folded = fold(op)) {
      op->erase();
      return folded;
    }
  }
  return share(op);
}

Value CodeBuilder::share(Operation *op) {
  if (auto [twin, isNew] = known.insert(op); !isNew) {
    op->erase();
    return (*twin)->getResult(0);
  }
  unsigned depth = 0;
  for (Value operand : op->getOperands())
    depth = std::max(depth, getDepth(operand));
  scopes[depth]->push_back(op);
  return op->getResult(0);
}

Value CodeBuilder::operator()(Value a, Value b, ArrayRef<int64_t> mask) {
  return make<vector::ShuffleOp>(a, b, mask);
}

Operation *CodeBuilder::createNamed(StringRef name, Value lhs, Value rhs) {
  return detached.create(loc, detached.getStringAttr(name), {lhs, rhs},
                         lhs.getType());
}

Value CodeBuilder::makeNamed(StringRef name, Value lhs, Value rhs) {
  return insert(createNamed(name, lhs, rhs));
}

bool CodeBuilder::hasNamed(StringRef name, Value lhs, Value rhs) {
  Operation *probe = createNamed(name, lhs, rhs);
  bool found = known.find_as(probe) != known.end();
  probe->erase();
  return found;
}

Value CodeBuilder::constant(TypedAttr value) {
  return make<arith::ConstantOp>(value);
}

Value CodeBuilder::number(int64_t value) {
  Value &cached = numbers[value];
  if (!cached)
    cached = constant(detached.getIndexAttr(value));
  return cached;
}

Value CodeBuilder::number(OpFoldResult size) {
  if (std::optional<int64_t> fixed = getConstantIntValue(size))
    return number(*fixed);
  return cast<Value>(size);
}

Value CodeBuilder::broadcast(Value value, int64_t lanes) {
  if (isa<VectorType>(value.getType()))
    return value;
  return make<vector::BroadcastOp>(VectorType::get(lanes, value.getType()),
                                   value);
}

Value CodeBuilder::getIndex(Address address) {
  return address.index ? address.index : number(0);
}

Address CodeBuilder::advance(Address address, Value elements) {
  if (matchPattern(elements, m_Zero()))
    return address;
  if (!address.index)
    return {address.buffer, elements};
  // Folding would swap the operands, or add up constants, and lose a pointer.
  return {address.buffer,
          share(arith::AddIOp::create(detached, loc, address.index, elements))};
}

Address CodeBuilder::select(Value condition, Address ifTrue, Address ifFalse) {
  auto anyLength = MemRefType::get(ShapedType::kDynamic,
                                   getElementTypeOrSelf(ifTrue.buffer));
  for (Value *buffer : {&ifTrue.buffer, &ifFalse.buffer})
    if (buffer->getType() != anyLength)
      *buffer = make<memref::CastOp>(anyLength, *buffer);
  Address chosen{
      make<arith::SelectOp>(condition, ifTrue.buffer, ifFalse.buffer), nullptr};
  if (ifTrue.index || ifFalse.index) {
    Value index = getIndex(ifTrue);
    chosen.index = make<arith::SelectOp>(condition, index, getIndex(ifFalse));
  }
  return chosen;
}

Address CodeBuilder::constantBuffer(ElementsAttr contents) {
  auto type =
      MemRefType::get(contents.getNumElements(), contents.getElementType());
  return {make<bufferization::ToBufferOp>(type, constant(contents),
                                          /*read_only=*/true),
          nullptr};
}

/// A vector of `element` with as many bits as `type`.
static VectorType withSameBits(Type type, Type element) {
  auto vector = dyn_cast<VectorType>(type);
  int64_t bits = (vector ? vector.getNumElements() : 1) *
                 getElementTypeOrSelf(type).getIntOrFloatBitWidth();
  return VectorType::get(bits / element.getIntOrFloatBitWidth(), element);
}

bool CodeBuilder::mayBeRewritten(Value buffer) const {
  if (rewritten.empty() || !isa<MemRefType>(buffer.getType()))
    return false;
  Operation *source = buffer.getDefiningOp();
  return rewritten.contains(buffer) ||
         (source && llvm::any_of(source->getOperands(), [&](Value operand) {
            return mayBeRewritten(operand);
          }));
}

Value CodeBuilder::placeLoad(Operation *load, Value buffer) {
  if (!mayBeRewritten(buffer))
    return share(load);
  scopes.back()->push_back(load);
  return load->getResult(0);
}

Value CodeBuilder::load(Type type, Address address) {
  Type element = getElementTypeOrSelf(address.buffer);
  Value index = getIndex(address);
  if (type == element)
    return placeLoad(
        memref::LoadOp::create(detached, loc, address.buffer, index),
        address.buffer);
  Value loaded = placeLoad(vector::LoadOp::create(detached, loc,
                                                  withSameBits(type, element),
                                                  address.buffer, index),
                           address.buffer);
  if (loaded.getType() == type)
    return loaded;
  Value &cast = castLoads[{loaded, type}];
  if (!cast) {
    Block *block = loaded.getParentBlock();
    cast = append<vector::BitCastOp>(
        block, withSameBits(type, getElementTypeOrSelf(type)), loaded);
    if (!isa<VectorType>(type))
      cast = append<vector::ExtractOp>(block, cast, 0);
  }
  return cast;
}

void CodeBuilder::store(Value value, Address address) {
  Type type = value.getType(), element = getElementTypeOrSelf(address.buffer);
  Value index = getIndex(address);
  Block *block = scopes.back();
  if (type == element) {
    append<memref::StoreOp>(block, value, address.buffer, index);
    return;
  }
  if (!isa<VectorType>(type)) {
    value = append<vector::BroadcastOp>(block, VectorType::get(1, type), value);
    value =
        append<vector::BitCastOp>(block, withSameBits(type, element), value);
  }
  append<vector::StoreOp>(block, value, address.buffer, index);
}

void CodeBuilder::prefetch(Address address, bool isWrite) {
  constexpr unsigned intoFirstCache = 3;
  Value index = getIndex(address);
  if (prefetched.insert(address.getKey()).second)
    append<memref::PrefetchOp>(
        scopes[std::max(getDepth(address.buffer), getDepth(index))],
        address.buffer, index, isWrite, intoFirstCache, /*isDataCache=*/true);
}

SmallVector<Value> CodeBuilder::loop(Value begin, Value end, int64_t step,
                                     double trips, ValueRange initial,
                                     LoopBody body) {
  // Insert the loop last, so that it follows the ops hoisted out of it.
  auto loop =
      scf::ForOp::create(detached, loc, begin, end, number(step), initial,
                         [](OpBuilder &, Location, Value, ValueRange) {});
  scopes.push_back(loop.getBody());
  SmallVector<Value> next =
      body(loop.getInductionVar(), loop.getRegionIterArgs());
  scopes.pop_back_val()->push_back(scf::YieldOp::create(detached, loc, next));
  scopes.back()->push_back(loop);
  tripsOfLoops[loop] = trips;
  return loop.getResults();
}
