//===- Summary.cpp - What `lanewise check` says of a model ----------------===//

#include "Summary.h"

#include "lanewise/Dialect/LW/LWOps.h"
#include "lanewise/Support/Diagnostics.h"
#include "lanewise/Target/Header.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace lanewise {

static void printRow(raw_ostream &out, StringRef label, const Twine &text) {
  out << llvm::formatv("{0,-11}{1}\n", label, makePrintable(text.str()));
}

static std::string countOps(func::FuncOp entry) {
  std::map<StringRef, unsigned> counts;
  entry.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!op->hasTrait<OpTrait::ConstantLike>() &&
        !op->hasTrait<OpTrait::IsTerminator>() && !lw::computesSizes(op))
      ++counts[op->getName().getStringRef()];
    return lw::isLW(op) ? WalkResult::advance() : WalkResult::skip();
  });
  auto items = llvm::map_range(counts, [](const auto &count) {
    return (count.first + " " + Twine(count.second)).str();
  });
  return counts.empty() ? "none" : llvm::join(items, ", ");
}

void printSummary(ArrayRef<std::string> paths, const Model &model,
                  const CompiledModel &compiled, const Target &target,
                  raw_ostream &out) {
  out << makePrintable(llvm::join(paths, ", ")) << ": every op is supported\n";
  for (const Port &port : model.signature.inputs)
    printRow(out, "input", port.name + ": " + port.describeType());
  for (const Port &port : model.signature.outputs) {
    std::string text = port.name + ": " + port.describeType();
    for (auto [axis, count] : port.counts)
      text += llvm::formatv(", of which {0} are used along axis {1}",
                            model.signature.outputs[count].name, axis);
    printRow(out, "output", text);
  }
  printRow(out, "ops", countOps(model.getEntry()));
  const ModelInterface &interface = compiled.interface;
  for (const SizeCondition &condition : interface.entry.conditions)
    printRow(out, "needs", condition.format(interface.getSizeNames()));
  std::optional<int64_t> largest = interface.getLargestWorkspace();
  printRow(out, "workspace",
           Twine(largest.value_or(interface.entry.workspace.front().factor)) +
               " bytes" +
               (!largest ? ", and more with the open dimensions"
                : interface.entry.workspace.size() > 1 ? " at most"
                                                       : ""));
  if (interface.entry.hasState())
    printRow(out, "state", Twine(interface.entry.stateBytes) + " bytes");
  printRow(out, "constants", Twine(compiled.object.constantBytes) + " bytes");
  printRow(out, "code", Twine(compiled.object.codeBytes) + " bytes");
  printRow(out, "stack", Twine(compiled.object.stackBytes) + " bytes");
  for (auto [index, variant, size] :
       llvm::enumerate(target.getVariants(), compiled.variants)) {
    StringRef remark = !llvm::is_contained(target.rankVariants(), index)
                           ? "; it runs only when called by name, since an "
                             "earlier one suits the same CPUs"
                       : target.isForLittleCores(index)
                           ? "; it is chosen on in-order cores"
                           : "";
    uint32_t needs = variant.getRequiredFeatures();
    printRow(
        out, "variant",
        llvm::formatv(
            "{0} adds {1} bytes of code and {2} of constants, and needs {3}{4}",
            variant.getCodegenOptions().cpu, size.codeBytes, size.constantBytes,
            needs ? describeExtensions(needs) : "no extension", remark));
  }
}

} // namespace lanewise
