//===- BodyEmitter.cpp - A scalar body on groups of lanes -----------------===//

#include "BodyEmitter.h"

#include "Plan.h"
#include "Turns.h"

#include "lanewise/Dialect/Kernel/ScalarOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace lanewise;

/// The ops that `roots` depend on. The search stops at loads and `lwk.word`s.
static SetVector<Operation *> getLaneSlice(ValueRange roots) {
  SetVector<Operation *> slice;
  SmallVector<Value> pending(roots);
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val().getDefiningOp();
    if (op && slice.insert(op) && !isa<lwk::LoadOp, lwk::WordOp>(op))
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
    for (Operation *op : slice) {
      if (auto load = dyn_cast<lwk::LoadOp>(op))
        locateLoad(load, frame);
      else if (auto word = dyn_cast<lwk::WordOp>(op))
        locateWord(word, frame);
    }
  }
  streams.emitPrefetches();
}

Value BodyEmitter::emitScalar(Value value, const Point &point) {
  Frame single({{point}, 1}, /*scalar=*/true);
  return emit(value, single);
}

void BodyEmitter::locateLoad(lwk::LoadOp load, Frame &frame) {
  if (std::optional<WindowGather> gather =
          WindowGather::locate(code, cursor, streams, load, frame.group,
                               std::bind_front(&BodyEmitter::emitScalar, this)))
    frame.gathers[load] = std::move(*gather);
  else
    frame.places[load] = locate(load, frame.group);
}

SmallVector<Place> BodyEmitter::locate(lwk::LoadOp load, const Group &group,
                                       Type wordType) {
  return streams.locate(Access(load), group.points,
                        std::bind_front(&BodyEmitter::emitScalar, this),
                        wordType);
}

/// Whether the bytes of `word` are loaded from consecutive addresses.
static bool liesTogether(lwk::WordOp word) {
  auto first = word.getFirst().getDefiningOp<lwk::LoadOp>();
  for (auto [byte, value] : llvm::enumerate(word->getOperands())) {
    auto load = value.getDefiningOp<lwk::LoadOp>();
    if (!load || load.getBuffer() != first.getBuffer() ||
        !load.getIndices().empty())
      return false;
    LinearForm own = Access(load).getOffset(),
               start = Access(first).getOffset();
    if (own.dims != start.dims ||
        own.constant != start.constant + int64_t(byte))
      return false;
  }
  return true;
}

/// Whether, at each point of the group, the word's bytes lie together, and are
/// all in the padding or all outside it.
bool BodyEmitter::isWhole(lwk::WordOp word, const Group &group) {
  auto [together, isNew] = contiguousWords.try_emplace(word);
  if (isNew)
    together->second = liesTogether(word);
  if (!together->second)
    return false;
  Operation *first = word.getFirst().getDefiningOp();
  for (Value byte : word->getOperands()) {
    Operation *load = byte.getDefiningOp();
    if (getGuard(load) == getGuard(first))
      continue;
    SmallVector<LinearForm> guards[] = {
        getGuardForms(first, cursor.origin.size()),
        getGuardForms(load, cursor.origin.size())};
    for (const Point &point : group.points)
      if (cursor.test(code, guards[0], point) !=
          cursor.test(code, guards[1], point))
        return false;
  }
  return true;
}

void BodyEmitter::locateWord(lwk::WordOp word, Frame &frame) {
  if (isWhole(word, frame.group)) {
    frame.places[word] = locate(word.getFirst().getDefiningOp<lwk::LoadOp>(),
                                frame.group, word.getType());
    return;
  }
  for (Operation *op : getLaneSlice(word->getOperands()))
    if (auto load = dyn_cast<lwk::LoadOp>(op))
      frame.places[op] = locate(load, frame.group);
}

Value BodyEmitter::emitWord(lwk::WordOp word, Frame &frame) {
  int64_t lanes = frame.group.lanes;
  Type type = word.getType(), byteType = word.getFirst().getType();
  if (auto whole = frame.places.find(word); whole != frame.places.end()) {
    auto fill = word.getFirst().getDefiningOp<lwk::LoadOp>().getFillAttr();
    return loader.loadVector(
        type,
        fill ? IntegerAttr::get(
                   type, APInt::getSplat(type.getIntOrFloatBitWidth(),
                                         cast<IntegerAttr>(fill).getValue()))
             : nullptr,
        whole->second, lanes);
  }

  // A byte that is the same in all lanes is taken from where it was loaded.
  SmallVector<Element> bytes;
  SmallVector<bool> varies;
  for (Value operand : word->getOperands()) {
    Value byte = code.broadcast(emit(operand, frame), lanes);
    std::optional<Element> sole = getSplatSource(byte);
    if (SplatElementsAttr fill; matchPattern(byte, m_Constant(&fill)))
      sole = {code.broadcast(code.constant(fill.getSplatValue<TypedAttr>()),
                             registerBytes)};
    varies.push_back(!sole);
    bytes.push_back(sole.value_or(Element{byte}));
    bytes.back().source =
        sliceLanes(code, bytes.back().source, 0, registerBytes);
  }
  int64_t each = getLanesPerRegister(type);
  auto assembleWords = [&](int64_t first, int64_t count) {
    SmallVector<Element> elements;
    for (int64_t lane = first; lane < first + count; ++lane)
      for (auto [byte, moves] : llvm::zip(bytes, varies))
        elements.push_back({byte.source, moves ? lane : byte.lane});
    elements.resize(registerBytes);
    return code.make<vector::BitCastOp>(VectorType::get(each, type),
                                        assemble(code, byteType, elements));
  };
  if (!llvm::is_contained(varies, true))
    return takeEvery(code, assembleWords(0, 1), 0, 0, lanes);
  SmallVector<Value> registers;
  for (int64_t first = 0; first < lanes; first += each)
    registers.push_back(assembleWords(first, each));
  return sliceLanes(code, concatenate(code, registers), 0, lanes);
}

Value BodyEmitter::emit(Value value, size_t group) {
  return emit(value, frames[group]);
}

Value BodyEmitter::emitVector(Value value, size_t group) {
  return code.broadcast(emit(value, group), frames[group].group.lanes);
}

ArrayRef<Place> BodyEmitter::getOrigins(Value value, size_t group) const {
  auto found = frames[group].places.find(value.getDefiningOp<lwk::LoadOp>());
  if (found == frames[group].places.end())
    return {};
  return found->second;
}

void BodyEmitter::bind(Value value, size_t group, Value emitted) {
  frames[group].values[value] = emitted;
}

Value BodyEmitter::emitIndex(lwk::IndexOp index, Type type,
                             const Group &group) {
  LinearForm form(index.getMap().getResult(0), index.getMap().getNumDims());
  Value moving = cursor.getMovingPart(code, form);
  if (!type.isIndex())
    moving = code.make<arith::IndexCastOp>(type, moving);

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
  auto isVector = [](Value value) { return isa<VectorType>(value.getType()); };
  int64_t lanes = frame.group.lanes;

  // If the operand is one lane of a register copied to all lanes, apply the op
  // to that register instead. It then runs once for all of the register's
  // lanes, and a multiply can read the lane directly. An extension that feeds a
  // multiply stays, since a widening multiply absorbs it. Outside a reduction,
  // only a float product is likely to feed such a multiply.
  std::optional<Element> sole;
  bool feedsMultiply =
      isa<arith::ExtSIOp, arith::ExtUIOp>(op) &&
      llvm::all_of(op->getUsers(), llvm::IsaPred<arith::MulIOp>);
  if ((isa<lwk::ReduceOp>(op->getParentOp()) || isa<arith::MulFOp>(op)) &&
      !feedsMultiply && !operands.empty() && isSpeculatable(op) &&
      llvm::none_of(llvm::drop_begin(operands), isVector))
    sole = getSplatSource(operands.front());
  if (sole) {
    operands.front() = sole->source;
    lanes = getNumLanes(sole->source);
  }

  Operation *copy = op->clone();
  if (llvm::any_of(operands, isVector)) {
    for (Value &operand : operands)
      operand = code.broadcast(operand, lanes);
    OpResult result = copy->getOpResult(0);
    result.setType(VectorType::get(lanes, result.getType()));
  }
  copy->setOperands(operands);
  Value result = code.insert(copy);
  if (!sole)
    return result;
  int64_t each = std::min(lanes, getLanesPerRegister(result.getType()));
  return takeEvery(code,
                   sliceLanes(code, result, sole->lane / each * each, each),
                   sole->lane % each, 0, frame.group.lanes);
}

Value BodyEmitter::emit(Value value, Frame &frame) {
  Operation *op = value.getDefiningOp();
  if (Value known = frame.values.lookup(value))
    return known;
  if (!op || (!op->hasTrait<OpTrait::ConstantLike>() &&
              !op->getParentOfType<lwk::NestOp>()))
    return value;

  // Compute an index in the type that it is cast to, since 64-bit lanes are
  // slow.
  auto index = isa<arith::IndexCastOp, arith::IndexCastUIOp>(op)
                   ? op->getOperand(0).getDefiningOp<lwk::IndexOp>()
                   : dyn_cast<lwk::IndexOp>(op);
  const Group &group = frame.group;
  Value result;
  if (index)
    result = emitIndex(index, value.getType(), group);
  else if (auto inside = dyn_cast<lwk::InsideOp>(op))
    result = emitInside(inside, group);
  else if (auto word = dyn_cast<lwk::WordOp>(op))
    result = emitWord(word, frame);
  else if (auto gather = frame.gathers.find(op); gather != frame.gathers.end())
    result = gather->second.emit(code);
  else if (std::optional<PositionTable> table =
               isa<lwk::LookupOp>(op) ? PositionTable::of(value) : std::nullopt)
    result = emitPositionTable(code, cursor, *table, group);
  else if (auto load = dyn_cast<lwk::LoadOp>(op))
    result =
        frame.scalar
            ? loader.loadScalar(load.getFillAttr(), locate(load, group).front())
            : loader.loadVector(load.getType(), load.getFillAttr(),
                                frame.places.at(op), group.lanes);
  else
    result = emitElementwise(op, frame);
  return frame.values[value] = result;
}
