//===- OpenSlots.cpp - Sharing the workspace among buffers of open size ---===//

#include "OpenSlots.h"

#include "lanewise/Codegen/Kernels/Sizes.h"
#include "lanewise/Codegen/Passes.h"

using namespace mlir;
using namespace lanewise;

void lanewise::assignSlots(func::FuncOp function,
                           ArrayRef<OpenBuffer> buffers) {
  if (buffers.empty())
    return;
  // Any order is correct. With the largest first, each slot's size is that of
  // its first buffer.
  UsualSizes usual(function);
  SmallVector<std::pair<double, size_t>> order;
  for (auto [index, buffer] : llvm::enumerate(buffers)) {
    memref::AllocOp alloc = buffer.first;
    auto bytes = double(getByteWidth(alloc.getType()));
    for (OpFoldResult size : getBufferSizes(alloc))
      bytes *= double(usual.get(size));
    order.emplace_back(-bytes, index);
  }
  llvm::sort(order);

  // For each slot, its buffers' lifetimes, as a map from last step to first.
  SmallVector<std::map<unsigned, unsigned>> slots;
  for (size_t index : llvm::make_second_range(order)) {
    auto [alloc, span] = buffers[index];
    auto *slot =
        llvm::find_if(slots, [&](const std::map<unsigned, unsigned> &taken) {
          auto next = taken.lower_bound(span.first);
          return next == taken.end() || next->second > span.last;
        });
    if (slot == slots.end())
      slot = &slots.emplace_back();
    slot->emplace(span.last, span.first);
    alloc->setAttr(workspaceSlotAttrName,
                   Builder(alloc).getI64IntegerAttr(slot - slots.begin()));
  }
}
