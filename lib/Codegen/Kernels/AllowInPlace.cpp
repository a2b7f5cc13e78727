//===- AllowInPlace.cpp - Results that may replace an argument ------------===//

#include "lanewise/Codegen/Kernels/Access.h"
#include "lanewise/Codegen/Kernels/Ports.h"
#include "lanewise/Codegen/Kernels/Sizes.h"
#include "lanewise/Codegen/Options.h"
#include "lanewise/Codegen/Passes.h"

namespace lanewise {
#define GEN_PASS_DEF_ALLOWINPLACEPASS
#include "lanewise/Codegen/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;

/// Whether `output` can share the memory of `input`: once `store` has written a
/// position, nothing reads `input` there.
static bool mayReplace(const PortBuffer &output, Access store,
                       const PortBuffer &input) {
  if (!input.root || !haveEqualSizes(input.shape, output.shape) ||
      getElementTypeOrSelf(input.root) != getElementTypeOrSelf(output.root) ||
      !readsWhatItOverwrites(store, input.root))
    return false;
  lwk::NestOp nest = store.getNest();
  BufferUses uses(input.root);
  return uses.complete && uses.others.empty() &&
         isa<func::FuncOp>(nest->getParentOp()) &&
         llvm::none_of(uses.loads, [&](lwk::LoadOp load) {
           return nest->isBeforeInBlock(
               nest->getBlock()->findAncestorOpInBlock(*load));
         });
}

namespace {
struct AllowInPlacePass
    : lanewise::impl::AllowInPlacePassBase<AllowInPlacePass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (function.isExternal() || !CodegenOptions::lookup(function).inPlace)
      return;
    Builder builder(function);
    SmallVector<PortBuffer> ports = getPortBuffers(function);
    unsigned states = countStates(function);
    auto inputs =
        ArrayRef(ports).take_front(function.getNumArguments() - states);
    for (auto [index, output] :
         llvm::enumerate(ArrayRef(ports)
                             .drop_front(inputs.size() + states)
                             .drop_back(states))) {
      if (!output.root)
        continue;
      BufferUses uses(output.root);
      if (!uses.complete || !uses.others.empty() || uses.stores.size() != 1)
        continue;
      Access store(uses.stores.front());
      SmallVector<int64_t> aliases;
      for (auto [number, input] : llvm::enumerate(inputs))
        if (mayReplace(output, store, input))
          aliases.push_back(int64_t(number));
      if (aliases.empty())
        continue;
      store.getNest()->setAttr(inPlaceAttrName, builder.getUnitAttr());
      function.setResultAttr(index, mayAliasAttrName,
                             builder.getDenseI64ArrayAttr(aliases));
    }
  }
};
} // namespace
