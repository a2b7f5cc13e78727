//===- Tables.cpp - Look-ups that load lane by lane -----------------------===//

#include "lanewise/Codegen/Arithmetic/Expansion.h"
#include "lanewise/Dialect/Kernel/Lanes.h"
#include "lanewise/Dialect/Kernel/ScalarSemantics.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace lanewise;

Value TablePool::getAddress(LaneBuilder &b, DenseElementsAttr table) {
  StringAttr &name = names[table];
  if (!name) {
    OpBuilder detached(b.getContext());
    auto type = LLVM::LLVMArrayType::get(table.getElementType(), table.size());
    name = symbols.insert(LLVM::GlobalOp::create(
        detached, b.getLoc(), type, /*isConstant=*/true, LLVM::Linkage::Private,
        "table", table, /*alignment=*/16));
  }
  return LLVM::AddressOfOp::create(b, b.getType<LLVM::LLVMPointerType>(), name);
}

Value lanewise::expandLookup(LaneBuilder &b, lwk::LookupOp op,
                             function_ref<Value(Value)> load) {
  Value index = op.getIndex();
  uint64_t last =
      std::min<uint64_t>(op.getTable().size() - 1,
                         lwk::scalar::asUnsigned(-1, getLaneWidth(index)));
  Value safe = b.min(index, last, /*isUnsigned=*/true);
  Value result;
  if (isa<VectorType>(op.getType()))
    result = vector::FromElementsOp::create(
        b, op.getType(),
        llvm::map_to_vector(vector::ToElementsOp::create(b, safe).getElements(),
                            load));
  else
    result = load(safe);
  return b.select(b.equal(safe, index), result, 0);
}

/// A vector as words of eight bytes in general registers. One that has just
/// been loaded is loaded again, which keeps no vector pipe busy.
static SmallVector<Value> takeWords(LaneBuilder &b, Value vector) {
  int64_t count = getNumLanes(vector) * getLaneWidth(vector) / 64;
  if (auto load = vector.getDefiningOp<LLVM::LoadOp>()) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(load);
    return llvm::map_to_vector(llvm::seq(count), [&](int32_t word) -> Value {
      Value address =
          LLVM::GEPOp::create(b, load.getAddr().getType(), b.getI64Type(),
                              load.getAddr(), ArrayRef<LLVM::GEPArg>{word});
      return LLVM::LoadOp::create(b, b.getI64Type(), address,
                                  load.getAlignment().value_or(1));
    });
  }
  Value words = b.createOrFold<vector::BitCastOp>(
      VectorType::get(count, b.getI64Type()), vector);
  return vector::ToElementsOp::create(b, words).getElements();
}

namespace {
/// An index as the bits of another value that a shift and a mask leave.
struct BitField {
  explicit BitField(Value index);

  Value source;
  unsigned first = 0, count;
};
} // namespace

BitField::BitField(Value index) : source(index), count(getLaneWidth(index)) {
  if (auto masked = source.getDefiningOp<arith::AndIOp>())
    if (int64_t mask = matchInteger(masked.getRhs()).value_or(0);
        mask > 0 && llvm::isMask_64(mask))
      std::tie(source, count) =
          std::pair(masked.getLhs(), llvm::countr_one(uint64_t(mask)));
  if (auto shift = source.getDefiningOp<arith::ShRUIOp>())
    if (int64_t bits = matchInteger(shift.getRhs()).value_or(0);
        bits > 0 && bits < getLaneWidth(source))
      std::tie(source, first) = std::pair(shift.getLhs(), bits);
  count = std::min(count, getLaneWidth(source) - first);
}

/// Extracts the lanes in general registers, where the extraction absorbs a
/// shift and a mask of the index.
static SmallVector<Value> takeIndices(LaneBuilder &b, Value vector) {
  unsigned width = getLaneWidth(vector);
  if (getNumLanes(vector) * width % 64)
    return llvm::map_to_vector(
        vector::ToElementsOp::create(b, vector).getElements(),
        [&](Value lane) { return b.resize(lane, 64, /*isUnsigned=*/true); });
  BitField field(vector);
  SmallVector<Value> indices;
  for (Value word : takeWords(b, field.source))
    for (unsigned first = field.first; first < 64; first += width)
      indices.push_back(b.bitAnd(b.shr(word, first, /*isUnsigned=*/true),
                                 llvm::maxUIntN(field.count)));
  return indices;
}

/// Joins bytes in general registers, so that the vector pipes take eight at a
/// time.
static Value joinBytes(LaneBuilder &b, ArrayRef<Value> bytes) {
  SmallVector<Value> words;
  for (auto [lane, byte] : llvm::enumerate(bytes)) {
    Value wide = b.shl(b.resize(byte, 64, /*isUnsigned=*/true), lane % 8 * 8);
    if (lane % 8 == 0)
      words.push_back(wide);
    else
      words.back() = b.bitOr(words.back(), wide);
  }
  return vector::BitCastOp::create(
      b, VectorType::get(std::ssize(bytes), b.getI8Type()),
      vector::FromElementsOp::create(
          b, VectorType::get(std::ssize(words), b.getI64Type()), words));
}

static DenseElementsAttr appendZero(DenseElementsAttr table) {
  Type entry = table.getElementType();
  SmallVector<char, 0> bytes;
  for (int64_t copies = table.isSplat() ? table.size() : 1; copies > 0;
       --copies)
    llvm::append_range(bytes, table.getRawData());
  bytes.append(entry.getIntOrFloatBitWidth() / 8, 0);
  return DenseElementsAttr::getFromRawBuffer(
      RankedTensorType::get(table.size() + 1, entry), bytes);
}

Value lanewise::lookUpInMemory(LaneBuilder &b, lwk::LookupOp op,
                               TablePool &pool) {
  auto table = cast<DenseElementsAttr>(op.getTable());
  Type entry = table.getElementType();
  Value index = op.getIndex();
  if (BitField field(index);
      llvm::maxUIntN(field.count) >= uint64_t(table.size())) {
    // Clamp the index to one more entry, a zero. Clamping before a shift leaves
    // the shift for `takeIndices` to absorb.
    bool isShift = field.first + field.count == getLaneWidth(index);
    unsigned shift = isShift ? field.first : 0;
    index = b.shr(b.min(isShift ? field.source : index, table.size() << shift,
                        /*isUnsigned=*/true),
                  shift, /*isUnsigned=*/true);
    table = appendZero(table);
  }
  Value address = pool.getAddress(b, table);
  auto load = [&](Value at) -> Value {
    return LLVM::LoadOp::create(
        b, entry,
        LLVM::GEPOp::create(b, address.getType(), entry, address, at));
  };
  if (!isa<VectorType>(op.getType()))
    return load(b.resize(index, 64, /*isUnsigned=*/true));
  SmallVector<Value> entries = llvm::map_to_vector(takeIndices(b, index), load);
  return entry.isInteger(8) && entries.size() % 8 == 0
             ? joinBytes(b, entries)
             : vector::FromElementsOp::create(b, op.getType(), entries);
}
