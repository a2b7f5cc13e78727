//===- CodeBuilder.cpp - Builds loops of shared, hoisted ops --------------===//

#include "CodeBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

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
    cached = constant(detached.getI64IntegerAttr(value));
  return cached;
}

Value CodeBuilder::number(OpFoldResult size) {
  if (std::optional<int64_t> fixed = getConstantIntValue(size))
    return number(*fixed);
  return make<arith::IndexCastOp>(detached.getI64Type(), cast<Value>(size));
}

Value CodeBuilder::broadcast(Value value, int64_t lanes) {
  if (isa<VectorType>(value.getType()))
    return value;
  return make<vector::BroadcastOp>(VectorType::get(lanes, value.getType()),
                                   value);
}

Value CodeBuilder::advance(Value pointer, Value bytes) {
  if (matchPattern(bytes, m_Zero()))
    return pointer;
  return make<LLVM::GEPOp>(pointer.getType(), detached.getI8Type(), pointer,
                           ValueRange(bytes));
}

Value CodeBuilder::load(Type type, Value pointer, int64_t alignment) {
  return make<LLVM::LoadOp>(type, pointer, unsigned(alignment));
}

void CodeBuilder::store(Value value, Value pointer, int64_t alignment) {
  scopes.back()->push_back(
      LLVM::StoreOp::create(detached, loc, value, pointer, alignment));
}

SmallVector<Value> CodeBuilder::loop(Value begin, Value end, int64_t step,
                                     double trips, ValueRange initial,
                                     LoopBody body) {
  // The loop joins its block last, behind all that was hoisted out of it.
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
