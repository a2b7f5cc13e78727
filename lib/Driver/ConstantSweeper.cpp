//===- ConstantSweeper.cpp - Frees the large constants that are used up ---===//

#include "lanewise/Driver/ConstantSweeper.h"

#include "mlir/IR/DialectResourceBlobManager.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

using namespace mlir;

namespace lanewise {

static DialectResourceBlobManager &getBlobs(MLIRContext &context) {
  return DenseResourceElementsHandle::getManagerInterface(&context)
      .getBlobManager();
}

/// The size in bytes of each resource that is not empty, by name.
static llvm::StringMap<size_t> listBlobs(MLIRContext &context) {
  llvm::StringMap<size_t> sizes;
  getBlobs(context).getBlobMap([&](const auto &entries) {
    for (const auto &[name, entry] : entries)
      if (entry.getBlob() && !entry.getBlob()->getData().empty())
        sizes[name] = entry.getBlob()->getData().size();
  });
  return sizes;
}

ConstantSweeper::ConstantSweeper(MLIRContext &context) : context(context) {
  older.insert_range(listBlobs(context).keys());
}

void ConstantSweeper::sweep(ArrayRef<ModuleOp> inUse) {
  // Below this total, freeing is not worth a walk over the IR.
  constexpr size_t leastBytes = 8 << 20;
  llvm::StringMap<size_t> unused = listBlobs(context);
  if (llvm::sum_of(llvm::map_range(
          unused, [](auto &blob) { return blob.second; })) < leastBytes)
    return;
  AttrTypeWalker walker;
  walker.addWalk([&](DenseResourceElementsAttr constant) {
    unused.erase(constant.getRawHandle().getKey());
  });
  for (ModuleOp module : inUse)
    if (module)
      module.walk([&](Operation *op) { walker.walk(op->getAttrDictionary()); });
  for (StringRef name : unused.keys())
    if (!older.contains(name))
      getBlobs(context).update(name, AsmResourceBlob());
#ifdef __GLIBC__
  // Return the freed pages to the system. glibc would keep them, although the
  // larger blocks that follow do not fit into the holes.
  malloc_trim(0);
#endif
}

void ConstantSweeper::consume(const Model &model, CompileOptions &options) {
  // Each variant is compiled from the model, so its constants must then stay.
  ModuleOp kept =
      options.target.getVariants().empty() ? nullptr : *model.module;
  options.onChange = [this, kept](ModuleOp lowered) { sweep({kept, lowered}); };
}

} // namespace lanewise
