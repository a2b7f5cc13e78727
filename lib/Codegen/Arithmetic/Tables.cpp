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

/// Moves the lanes to general registers eight bytes at a time, where cutting
/// them apart keeps no vector pipe busy.
static SmallVector<Value> takeIndices(LaneBuilder &b, Value vector) {
  unsigned width = getLaneWidth(vector);
  int64_t lanes = getNumLanes(vector), each = 64 / width;
  if (lanes % each)
    return llvm::map_to_vector(
        vector::ToElementsOp::create(b, vector).getElements(),
        [&](Value lane) { return b.resize(lane, 64, /*isUnsigned=*/true); });
  Value words = b.createOrFold<vector::BitCastOp>(
      VectorType::get(lanes / each, b.getI64Type()), vector);
  SmallVector<Value> indices;
  for (Value word : vector::ToElementsOp::create(b, words).getElements())
    for (unsigned shift = 0; shift < 64; shift += width)
      indices.push_back(b.bitAnd(b.shr(word, shift, /*isUnsigned=*/true),
                                 llvm::maxUIntN(width)));
  return indices;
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
  uint64_t highest = llvm::maxUIntN(getLaneWidth(index));
  if (auto shift = index.getDefiningOp<arith::ShRUIOp>())
    highest >>=
        std::clamp<int64_t>(matchInteger(shift.getRhs()).value_or(0), 0, 63);
  if (highest >= uint64_t(table.size())) {
    // All indices past the end meet one more entry, a zero.
    index = b.min(index, table.size(), /*isUnsigned=*/true);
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
  return vector::FromElementsOp::create(
      b, op.getType(), llvm::map_to_vector(takeIndices(b, index), load));
}
