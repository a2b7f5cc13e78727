//===- Lookup.cpp - Tables as tbl and tbx ---------------------------------===//

#include "Lookup.h"

#include "Registers.h"
#include "lanewise/Codegen/Machine.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace lanewise;
using namespace lanewise::neon;

/// How many entries a byte can index, and one instruction can.
static constexpr int64_t pageSize = 256, groupSize = 64;

namespace {
class LookupSelector {
public:
  LookupSelector(ModuleOp module, const CodegenOptions &options);
  void select(lwk::LookupOp op);

private:
  Operation *findHoldingLoop(Block *block) const;
  SmallVector<Value> loadGroup(LaneBuilder &b, ArrayRef<int8_t> bytes);
  Value lookUpBytes(LaneBuilder &b, Value index, ArrayRef<int8_t> bytes);
  Value lookUpEntries(LaneBuilder &b, Value index, ArrayRef<uint64_t> entries,
                      unsigned width);

  TablePool pool;
  bool inOrder;
  /// Loops without a look-up, and the loops around them. A table hoisted out of
  /// those would waste their registers.
  DenseSet<Operation *> otherLoops;
  /// The code during which a group of a table stays in registers: a loop and
  /// what follows it, or the start of a block up to its first loop.
  using Stretch = PointerUnion<Operation *, Block *>;
  DenseMap<std::pair<Stretch, Attribute>, SmallVector<Value>> resident;
  DenseMap<Stretch, int64_t> residentSize;
};
} // namespace

static bool fitsRegisters(lwk::LookupOp op) {
  return isa<VectorType>(op.getType()) &&
         op.getTable().size() * getLaneWidth(op.getType()) / 8 <=
             maxResidentTableBytes;
}

LookupSelector::LookupSelector(ModuleOp module, const CodegenOptions &options)
    : pool(module), inOrder(options.inOrder) {
  module.walk([&](LoopLikeOpInterface loop) {
    if (!loop->walk([](lwk::LookupOp) { return WalkResult::interrupt(); })
             .wasInterrupted())
      for (Operation *op = loop; op && otherLoops.insert(op).second;)
        op = op->getParentOp();
  });
}

/// The outermost loop around `block` that tables can be hoisted out of.
Operation *LookupSelector::findHoldingLoop(Block *block) const {
  Operation *outermost = nullptr;
  for (Operation *op = block->getParentOp();
       isa<LoopLikeOpInterface>(op) && !otherLoops.contains(op);
       op = op->getParentOp())
    outermost = op;
  return outermost;
}

/// Loads up to four registers with one instruction, which puts them in a row as
/// `tbl` needs them.
SmallVector<Value> LookupSelector::loadGroup(LaneBuilder &b,
                                             ArrayRef<int8_t> bytes) {
  SmallVector<int8_t> padded(bytes);
  padded.resize(llvm::alignTo(bytes.size(), registerBytes));
  int64_t size = padded.size(), count = size / registerBytes;
  auto table = DenseElementsAttr::get(
      RankedTensorType::get(size, b.getI8Type()), ArrayRef(padded));
  auto type = VectorType::get(registerBytes, b.getI8Type());
  auto load = [&]() -> SmallVector<Value> {
    Value address = pool.getAddress(b, table);
    if (count == 1)
      return {LLVM::LoadOp::create(b, type, address)};
    Value group =
        callIntrinsic(b, "ld1x" + Twine(count),
                      LLVM::LLVMStructType::getLiteral(
                          b.getContext(), SmallVector<Type>(count, type)),
                      address);
    return llvm::map_to_vector(llvm::seq(count), [&](int64_t i) -> Value {
      return LLVM::ExtractValueOp::create(b, group, i);
    });
  };

  Operation *loop = findHoldingLoop(b.getBlock()), *start = loop;
  for (auto it = b.getInsertionPoint(); !start && it != b.getBlock()->begin();)
    if (isa<LoopLikeOpInterface>(*--it))
      start = &*it;
  Stretch stretch = start ? Stretch(start) : b.getBlock();
  SmallVector<Value> &group = resident[{stretch, table}];
  if (!group.empty())
    return group;
  if (residentSize[stretch] + size > maxResidentTableBytes)
    return load();
  residentSize[stretch] += size;
  OpBuilder::InsertionGuard guard(b);
  if (loop)
    b.setInsertionPoint(loop);
  return group = load();
}

Value LookupSelector::lookUpBytes(LaneBuilder &b, Value index,
                                  ArrayRef<int8_t> bytes) {
  SmallVector<SmallVector<Value>, 4> groups;
  for (size_t first = 0; first < bytes.size(); first += groupSize)
    groups.push_back(
        loadGroup(b, bytes.drop_front(first).take_front(groupSize)));

  return mapPieces(
      b, index, getRegisterLanes(index), [&](ArrayRef<Value> piece) {
        Value result, position = piece[0];
        for (auto [number, group] : llvm::enumerate(groups)) {
          if (number > 0)
            position = b.sub(position, groupSize);
          SmallVector<Value> operands(group);
          operands.push_back(position);
          // Out-of-order cores split tbx into more steps than tbl and orr take,
          // but have fewer pipes for tbl, so they get a mix.
          bool merges = inOrder ? number > 0 : number == 1;
          if (merges)
            operands.insert(operands.begin(), result);
          Value found =
              callIntrinsic(b, (merges ? "tbx" : "tbl") + Twine(group.size()),
                            position.getType(), operands);
          result = merges || !result ? found : b.bitOr(result, found);
        }
        return result;
      });
}

/// Looks up the halves of wide entries apart, and joins them.
Value LookupSelector::lookUpEntries(LaneBuilder &b, Value index,
                                    ArrayRef<uint64_t> entries,
                                    unsigned width) {
  if (width == 8)
    return lookUpBytes(b, index,
                       SmallVector<int8_t>(entries.begin(), entries.end()));
  unsigned half = width / 2;
  auto upper =
      llvm::map_to_vector(entries, [&](uint64_t x) { return x >> half; });
  Value high = lookUpEntries(b, index, upper, half);
  return b.join(high, lookUpEntries(b, index, entries, half));
}

void LookupSelector::select(lwk::LookupOp op) {
  auto table = cast<DenseElementsAttr>(op.getTable());
  if (!fitsRegisters(op))
    return;
  LaneBuilder b(op);
  unsigned width = getLaneWidth(op.getType());
  auto entries = llvm::map_to_vector(
      table.bitcast(b.getIntegerType(width)).getValues<APInt>(),
      [](const APInt &entry) { return entry.getZExtValue(); });

  Value index = op.getIndex(), result;
  Value inPage = b.resize(index, 8);
  if (getLaneWidth(index) == 8) {
    result =
        lookUpEntries(b, inPage, ArrayRef(entries).take_front(pageSize), width);
  } else {
    Value page = b.resize(b.min(b.shr(index, 8, /*isUnsigned=*/true), 255), 8);
    result = b.get(withLaneWidth(op.getType(), width), 0);
    for (int64_t first = 0; first < table.size(); first += pageSize) {
      Value found = lookUpEntries(
          b, inPage, ArrayRef(entries).drop_front(first).take_front(pageSize),
          width);
      result = b.select(b.equal(page, first / pageSize), found, result);
    }
  }
  op.replaceAllUsesWith(b.bitcast(result, table.getElementType()));
  op.erase();
}

void neon::selectLookups(ModuleOp module, const CodegenOptions &options) {
  LookupSelector selector(module, options);
  module.walk([&](lwk::LookupOp op) { selector.select(op); });
}
