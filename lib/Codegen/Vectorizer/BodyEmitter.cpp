//===- BodyEmitter.cpp - A scalar body on groups of lanes -----------------===//

#include "BodyEmitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace lanewise;

SetVector<Operation *> lanewise::getLaneSlice(ValueRange roots) {
  SetVector<Operation *> slice;
  SmallVector<Value> pending(roots);
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val().getDefiningOp();
    if (op && slice.insert(op) && !isa<lwk::LoadOp>(op))
      llvm::append_range(pending, op->getOperands());
  }
  return slice;
}

BodyEmitter::BodyEmitter(CodeBuilder &code, const Cursor &cursor,
                         ArrayRef<Group> groups, ValueRange roots)
    : code(code), cursor(cursor), streams(code, cursor), loader(code) {
  SetVector<Operation *> slice = getLaneSlice(roots);
  for (const Group &group : groups) {
    Frame &frame = frames.emplace_back(group, /*scalar=*/false);
    for (Operation *op : slice)
      if (auto load = dyn_cast<lwk::LoadOp>(op))
        frame.places[op] = locate(load, group);
  }
}

SmallVector<Place> BodyEmitter::locate(lwk::LoadOp load, const Group &group) {
  return streams.locate(Access(load), group.points,
                        [&](Value index, const Point &point) {
                          Frame single({{point}, 1}, /*scalar=*/true);
                          return emit(index, single);
                        });
}

Value BodyEmitter::emit(Value value, size_t group) {
  return emit(value, frames[group]);
}

Value BodyEmitter::emitVector(Value value, size_t group) {
  return code.broadcast(emit(value, group), frames[group].group.lanes);
}

void BodyEmitter::bind(Value value, size_t group, Value emitted) {
  frames[group].values[value] = emitted;
}

Value BodyEmitter::emitIndex(lwk::IndexOp index, Type type,
                             const Group &group) {
  LinearForm form(index.getMap().getResult(0), index.getMap().getNumDims());
  Value moving = cursor.getMovingPart(code, form);
  if (type.isIndex())
    moving = code.make<arith::IndexCastOp>(type, moving);
  else if (type != moving.getType())
    moving = code.make<arith::TruncIOp>(type, moving);

  SmallVector<Attribute> fixed;
  unsigned bits = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  for (const Point &point : group.points)
    fixed.push_back(IntegerAttr::get(
        type, APInt(64, form.at(point), /*isSigned=*/true).trunc(bits)));
  if (llvm::all_equal(fixed))
    return code.make<arith::AddIOp>(
        moving, code.constant(cast<TypedAttr>(fixed.front())));
  fixed.resize(group.lanes, fixed.front());
  return code.make<arith::AddIOp>(
      code.broadcast(moving, group.lanes),
      code.constant(
          DenseElementsAttr::get(VectorType::get(group.lanes, type), fixed)));
}

Value BodyEmitter::emitInside(lwk::InsideOp inside, const Group &group) {
  SmallVector<LinearForm> guard = getGuardForms(inside, cursor.origin.size());
  SmallVector<Verdict> verdicts;
  for (const Point &point : group.points)
    verdicts.push_back(cursor.test(code, guard, point));
  if (Verdict first = verdicts.front(); llvm::all_equal(verdicts))
    return first.condition
               ? first.condition
               : code.constant(code.getBuilder().getBoolAttr(first.possible));

  SmallVector<bool> possible(group.lanes);
  for (auto [lane, verdict] : llvm::enumerate(verdicts))
    possible[lane] = verdict.possible;
  Value mask = code.constant(DenseElementsAttr::get(
      VectorType::get(group.lanes, inside.getType()), possible));
  for (auto [lane, verdict] : llvm::enumerate(verdicts))
    if (verdict.condition)
      mask =
          code.make<vector::InsertOp>(verdict.condition, mask, int64_t(lane));
  return mask;
}

Value BodyEmitter::emitElementwise(Operation *op, Frame &frame) {
  SmallVector<Value> operands;
  for (Value operand : op->getOperands())
    operands.push_back(emit(operand, frame));
  Operation *copy = op->clone();
  if (llvm::any_of(ValueRange(operands).getTypes(),
                   llvm::IsaPred<VectorType>)) {
    for (Value &operand : operands)
      operand = code.broadcast(operand, frame.group.lanes);
    OpResult result = copy->getOpResult(0);
    result.setType(VectorType::get(frame.group.lanes, result.getType()));
  }
  copy->setOperands(operands);
  return code.insert(copy);
}

Value BodyEmitter::emit(Value value, Frame &frame) {
  Operation *op = value.getDefiningOp();
  if (Value known = frame.values.lookup(value))
    return known;
  if (!op || (!op->hasTrait<OpTrait::ConstantLike>() &&
              !op->getParentOfType<lwk::NestOp>()))
    return value;

  // An index is counted in the type that it is cast to: 64-bit lanes are dear.
  auto index = isa<arith::IndexCastOp, arith::IndexCastUIOp>(op)
                   ? op->getOperand(0).getDefiningOp<lwk::IndexOp>()
                   : dyn_cast<lwk::IndexOp>(op);
  const Group &group = frame.group;
  Value result;
  if (index)
    result = emitIndex(index, value.getType(), group);
  else if (auto inside = dyn_cast<lwk::InsideOp>(op))
    result = emitInside(inside, group);
  else if (auto load = dyn_cast<lwk::LoadOp>(op))
    result = frame.scalar
                 ? loader.loadScalar(load, locate(load, group).front())
                 : loader.loadVector(load, frame.places.at(op), group.lanes);
  else
    result = emitElementwise(op, frame);
  return frame.values[value] = result;
}
