//===- Kernels.cpp - What each kernel does and touches --------------------===//

#include "Kernels.h"

#include "lanewise/Codegen/Arithmetic/Passes.h"
#include "lanewise/Codegen/Kernels/Access.h"
#include "lanewise/Codegen/Kernels/Contraction.h"
#include "lanewise/Codegen/Passes.h"
#include "lanewise/Dialect/Kernel/ScalarOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/SymbolTable.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace lanewise {

static uint64_t getBytes(Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  return type.getNumElements() * getByteWidth(type);
}

/// The points at which a load or a store may reach a new element.
static uint64_t countPoints(Operation *access, AffineMap map) {
  uint64_t points = 1;
  for (auto [dim, extent] : llvm::enumerate(lwk::getDomain(access)))
    if (map.getNumSymbols() || map.isFunctionOfDim(dim))
      points = llvm::SaturatingMultiply<uint64_t>(points, extent);
  return points;
}

/// What the accesses of one kind cover, but no buffer more than once.
template <typename AccessOp>
static uint64_t countBytes(lwk::NestOp nest,
                           function_ref<Value(AccessOp)> getValue) {
  DenseMap<Value, uint64_t> covered;
  nest.walk([&](AccessOp access) {
    uint64_t &bytes = covered[lwk::getRootBuffer(access.getBuffer())];
    bytes = llvm::SaturatingMultiplyAdd<uint64_t>(
        countPoints(access, access.getMap()),
        getByteWidth(getValue(access).getType()), bytes);
  });
  uint64_t total = 0;
  for (auto [buffer, bytes] : covered)
    total += std::min(bytes, getBytes(buffer));
  return total;
}

/// The products of two loaded values that a reduction sums.
static void countMultiplyAdds(lwk::NestOp nest, Demand &demand) {
  std::optional<Contraction> contraction =
      Contraction::match(getReduction(nest));
  if (!contraction)
    return;
  Operation *yield = &contraction->reduce.getBody()->back();
  Type type = yield->getOperand(0).getType();
  for (Value weight : contraction->weights.values) {
    if (matchPattern(weight, m_Constant()))
      continue;
    bool isWord =
        isa<lwk::Dot4Op, lwk::Dot8Op>(yield->getOperand(0).getDefiningOp());
    uint64_t count = isWord ? getByteWidth(weight.getType()) : 1;
    for (int64_t extent : lwk::getDomain(yield))
      count = llvm::SaturatingMultiply<uint64_t>(count, extent);
    // Two halves cost as much as one float.
    (isa<FloatType>(type) ? demand.floatMultiplyAdds
                          : demand.integerMultiplyAdds) +=
        type.isF16() ? count / 2 : count;
  }
}

static KernelReport describeKernel(func::FuncOp kernel) {
  KernelReport report{kernel.getName().str()};
  lwk::NestOp nest = *kernel.getOps<lwk::NestOp>().begin();
  auto arithmetic = nest->getAttrOfType<StringAttr>(arithmeticAttrName);
  report.arithmetic = arithmetic ? arithmetic.str() : "as written";
  if (lwk::ReduceOp reduce = getReduction(nest))
    if (auto tile = reduce->getAttrOfType<StringAttr>(tileAttrName))
      report.arithmetic =
          tile.str() + (arithmetic ? ", " + arithmetic.str() : "");
  report.runsInParts = !nest.getRange().empty();
  report.cost.bytesRead = countBytes<lwk::LoadOp>(
      nest, [](lwk::LoadOp load) { return load.getResult(); });
  report.cost.bytesWritten = countBytes<lwk::StoreOp>(
      nest, [](lwk::StoreOp store) { return store.getValue(); });
  report.demand = {report.cost.bytesRead, report.cost.bytesWritten};
  countMultiplyAdds(nest, report.demand);
  return report;
}

SmallVector<func::CallOp> getKernelCalls(func::FuncOp entry) {
  SmallVector<func::CallOp> calls;
  entry.walk([&](func::CallOp call) { calls.push_back(call); });
  return calls;
}

void describeKernels(func::FuncOp source, func::FuncOp entry, Report &report) {
  SourceIndex sources(source);
  SymbolTable symbols(entry->getParentOp());
  llvm::MapVector<Value, WorkspaceBuffer> buffers;
  for (auto [index, call] : llvm::enumerate(getKernelCalls(entry))) {
    KernelReport &kernel = report.kernels.emplace_back(
        describeKernel(symbols.lookup<func::FuncOp>(call.getCallee())));
    kernel.sources = sources.lookup(call.getLoc());

    for (Value operand : call.getOperands()) {
      auto alloc = lwk::getStorage(operand).getDefiningOp<memref::AllocOp>();
      if (!alloc || !alloc->hasAttr(workspaceOffsetAttrName))
        continue;
      auto offset = cast<IntegerAttr>(alloc->getAttr(workspaceOffsetAttrName));
      WorkspaceBuffer fresh = {uint64_t(offset.getInt()), getBytes(alloc),
                               index};
      buffers.try_emplace(alloc, fresh).first->second.lastKernel = index;
    }
  }
  llvm::append_range(report.buffers, llvm::make_second_range(buffers));
}

} // namespace lanewise
