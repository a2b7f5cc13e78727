//===- SourceIndex.cpp - The ops that a kernel was made from --------------===//

#include "lanewise/Driver/SourceIndex.h"

#include "lanewise/Dialect/LW/LWOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <map>

using namespace mlir;

namespace lanewise {

/// Calls `visit` on each name or line that `location` is made of.
static void forEachOrigin(Location location,
                          function_ref<void(Location)> visit) {
  if (auto fused = dyn_cast<FusedLoc>(location)) {
    for (Location part : fused.getLocations())
      forEachOrigin(part, visit);
  } else if (auto call = dyn_cast<CallSiteLoc>(location)) {
    forEachOrigin(call.getCallee(), visit);
  } else {
    visit(location);
  }
}

static std::string getName(Location origin) {
  if (auto name = dyn_cast<NameLoc>(origin))
    return name.getName().str();
  if (auto place = dyn_cast<FileLineColLoc>(origin); place && place.getLine())
    return "line " + std::to_string(place.getLine());
  return "unnamed";
}

SourceIndex::SourceIndex(func::FuncOp source) {
  source.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op->hasTrait<OpTrait::ConstantLike>() ||
        op->hasTrait<OpTrait::IsTerminator>() || lw::computesSizes(op))
      return WalkResult::skip();
    std::string mnemonic = op->getName().stripDialect().str();
    forEachOrigin(op->getLoc(), [&](Location origin) {
      auto [entry, isNew] = positions.try_emplace(origin, sources.size());
      if (isNew)
        sources.push_back({getName(origin), {}});
      std::vector<std::string> &ops = sources[entry->second].ops;
      if (!llvm::is_contained(ops, mnemonic))
        ops.push_back(mnemonic);
    });
    // The scalars in a linalg body are no ops of the model.
    return lw::isLW(op) || isa<scf::SCFDialect>(op->getDialect())
               ? WalkResult::advance()
               : WalkResult::skip();
  });
}

std::vector<SourceOp> SourceIndex::lookup(Location location) const {
  std::map<size_t, SourceOp> found;
  forEachOrigin(location, [&](Location origin) {
    if (auto entry = positions.find(origin); entry != positions.end())
      found[entry->second] = sources[entry->second];
  });
  auto ordered = llvm::make_second_range(found);
  return {ordered.begin(), ordered.end()};
}

} // namespace lanewise
