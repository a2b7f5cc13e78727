//===- Tables.cpp - Look-ups that load lane by lane -----------------------===//

#include "lanewise/Codegen/Arithmetic/Expansion.h"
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

Value lanewise::lookUpInMemory(LaneBuilder &b, lwk::LookupOp op,
                               TablePool &pool) {
  auto table = cast<DenseElementsAttr>(op.getTable());
  Value address = pool.getAddress(b, table);
  Type entry = table.getElementType();
  return expandLookup(b, op, [&](Value index) -> Value {
    return LLVM::LoadOp::create(
        b, entry,
        LLVM::GEPOp::create(b, address.getType(), entry, address,
                            b.resize(index, 64, /*isUnsigned=*/true)));
  });
}
