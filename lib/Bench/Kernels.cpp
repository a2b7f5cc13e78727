//===- Kernels.cpp - What each kernel does and touches --------------------===//

#include "Kernels.h"

#include "lanewise/Codegen/Arithmetic/Passes.h"
#include "lanewise/Codegen/Kernels/Access.h"
#include "lanewise/Codegen/Kernels/Contraction.h"
#include "lanewise/Codegen/Kernels/Sizes.h"
#include "lanewise/Codegen/Passes.h"
#include "lanewise/Dialect/Kernel/ScalarOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/SymbolTable.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace lanewise {

namespace {
/// The sizes in one call of a kernel, and in the entry that makes it.
struct CallSizes {
  UsualSizes &entry;
  func::CallOp call;

  /// The entry's value for a kernel's argument.
  Value getPassed(Value value) {
    auto argument = dyn_cast<BlockArgument>(value);
    bool isKernels = argument &&
                     isa<func::FuncOp>(argument.getOwner()->getParentOp()) &&
                     !argument.getOwner()->getParentOp()->isAncestor(call);
    return isKernels ? call.getOperand(argument.getArgNumber()) : value;
  }

  uint64_t get(OpFoldResult size) {
    auto value = dyn_cast<Value>(size);
    return value ? entry.get(getPassed(value)) : *getConstantIntValue(size);
  }

  /// As `lwk::getDomain`.
  SmallVector<uint64_t> getDomain(Operation *op) {
    auto extents = op->getParentOfType<lwk::NestOp>().getExtents();
    if (auto reduce = op->getParentOfType<lwk::ReduceOp>())
      llvm::append_range(extents, reduce.getMixedExtents());
    return llvm::map_to_vector(extents,
                               [&](OpFoldResult size) { return get(size); });
  }

  /// The size of `buffer`. For an open input or output, whose size is not known
  /// here, it is the largest `uint64_t`.
  uint64_t getBytes(Value buffer) {
    buffer = getPassed(buffer);
    auto type = cast<MemRefType>(buffer.getType());
    if (!type.hasStaticShape() &&
        !isa_and_present<memref::AllocOp, lwk::ViewOp>(buffer.getDefiningOp()))
      return std::numeric_limits<uint64_t>::max();
    uint64_t bytes = getByteWidth(type);
    for (OpFoldResult size : getBufferSizes(buffer))
      bytes *= get(size);
    return bytes;
  }
};
} // namespace

/// The points at which a load or a store may reach a new element.
static uint64_t countPoints(Operation *access, AffineMap map,
                            CallSizes &sizes) {
  uint64_t points = 1;
  for (auto [dim, extent] : llvm::enumerate(sizes.getDomain(access)))
    if (map.getNumSymbols() || map.isFunctionOfDim(dim))
      points = llvm::SaturatingMultiply(points, extent);
  return points;
}

/// The bytes that the loads, or the stores, of `nest` touch. Each buffer counts
/// at most its size.
template <typename AccessOp>
static uint64_t countBytes(lwk::NestOp nest, CallSizes &sizes,
                           function_ref<Value(AccessOp)> getValue) {
  DenseMap<Value, uint64_t> covered;
  nest.walk([&](AccessOp access) {
    Value root = lwk::getRootBuffer(access.getBuffer());
    uint64_t &bytes = covered[root];
    bytes = llvm::SaturatingMultiplyAdd<uint64_t>(
        countPoints(access, access.getMap(), sizes),
        getByteWidth(getValue(access).getType()), bytes);
    bool isOpen = !cast<MemRefType>(root.getType()).hasStaticShape();
    bytes = std::min(bytes, sizes.getBytes(isOpen ? access.getBuffer() : root));
  });
  return llvm::sum_of(llvm::make_second_range(covered), uint64_t{0});
}

/// The products of two loaded values that a reduction sums.
static void countMultiplyAdds(lwk::NestOp nest, CallSizes &sizes,
                              Demand &demand) {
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
    for (uint64_t extent : sizes.getDomain(yield))
      count = llvm::SaturatingMultiply(count, extent);
    // Two f16 products cost as much as one of f32.
    (isa<FloatType>(type) ? demand.floatMultiplyAdds
                          : demand.integerMultiplyAdds) +=
        type.isF16() ? count / 2 : count;
  }
}

static KernelReport describeKernel(func::FuncOp kernel, CallSizes &sizes) {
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
      nest, sizes, [](lwk::LoadOp load) { return load.getResult(); });
  report.cost.bytesWritten = countBytes<lwk::StoreOp>(
      nest, sizes, [](lwk::StoreOp store) { return store.getValue(); });
  report.demand = {report.cost.bytesRead, report.cost.bytesWritten};
  countMultiplyAdds(nest, sizes, report.demand);
  return report;
}

SmallVector<func::CallOp> getKernelCalls(func::FuncOp entry) {
  SmallVector<func::CallOp> calls;
  entry.walk([&](func::CallOp call) { calls.push_back(call); });
  return calls;
}

void describeKernels(func::FuncOp source, func::FuncOp entry,
                     ArrayRef<RankedTensorType> inputs, Report &report) {
  UsualSizes entrySizes(entry, inputs);
  SourceIndex sources(source);
  SymbolTable symbols(entry->getParentOp());
  llvm::MapVector<Value, WorkspaceBuffer> buffers;
  for (auto [index, call] : llvm::enumerate(getKernelCalls(entry))) {
    CallSizes sizes{entrySizes, call};
    KernelReport &kernel = report.kernels.emplace_back(
        describeKernel(symbols.lookup<func::FuncOp>(call.getCallee()), sizes));
    kernel.sources = sources.lookup(call.getLoc());

    for (Value operand : call.getOperands()) {
      auto alloc = lwk::getStorage(operand).getDefiningOp<memref::AllocOp>();
      if (!alloc || !alloc->hasAttr(workspaceOffsetAttrName))
        continue;
      auto offset = cast<IntegerAttr>(alloc->getAttr(workspaceOffsetAttrName));
      WorkspaceBuffer fresh = {uint64_t(offset.getInt()), sizes.getBytes(alloc),
                               index};
      buffers.try_emplace(alloc, fresh).first->second.lastKernel = index;
    }
  }
  llvm::append_range(report.buffers, llvm::make_second_range(buffers));
}

} // namespace lanewise
