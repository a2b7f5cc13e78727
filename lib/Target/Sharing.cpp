//===- Sharing.cpp - What the variants of one object have in common -------===//

#include "lanewise/Target/MachineCode.h"
#include "lanewise/Target/Target.h"
#include "lanewise/Target/Variants.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/StructuralHash.h"
#include "llvm/Object/SymbolSize.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/FunctionComparator.h"

#include <map>

using namespace llvm;

namespace lanewise {

ModelInterface joinInterfaces(StringRef name,
                              ArrayRef<ModelInterface> variants) {
  ModelInterface joined = variants.front();
  joined.name = name;
  // The constant factor of each term, by the rest of the term. The constant
  // term sorts first.
  using Terms = std::map<Size, int64_t, Size::Order>;
  Terms largest;
  for (const ModelInterface &variant : variants) {
    Terms own;
    for (SizeProduct term : variant.entry.workspace) {
      int64_t factor = std::exchange(term.factor, 1);
      own[term.getSize()] += factor;
    }
    for (const auto &[size, factor] : own)
      largest[size] = std::max(largest[size], factor);
    for (auto [all, allowed] :
         zip_equal(joined.entry.aliases, variant.entry.aliases))
      erase_if(all,
               [&](int64_t input) { return !is_contained(allowed, input); });
  }
  joined.entry.workspace.clear();
  for (const auto &[size, factor] : largest)
    joined.entry.workspace.push_back(SizeProduct::of(size * factor));
  return joined;
}

uint64_t shareConstants(Module &module) {
  // LLVM uniques constants, so equal initializers have equal addresses.
  DenseMap<Constant *, GlobalVariable *> kept;
  uint64_t bytes = 0;
  for (GlobalVariable &global : make_early_inc_range(module.globals())) {
    if (!global.hasLocalLinkage())
      continue;
    auto [first, isNew] = kept.try_emplace(global.getInitializer(), &global);
    if (isNew) {
      bytes += module.getDataLayout().getTypeAllocSize(global.getValueType());
      continue;
    }
    first->second->setAlignment(std::max(first->second->getAlign().valueOrOne(),
                                         global.getAlign().valueOrOne()));
    global.replaceAllUsesWith(first->second);
    global.eraseFromParent();
  }
  return bytes;
}

static bool haveEqualBodies(Function &a, Function &b) {
  AttributeList own = b.getAttributes();
  scope_exit restore([&] { b.setAttributes(own); });
  b.setAttributes(
      own.removeFnAttributes(b.getContext())
          .addFnAttributes(b.getContext(),
                           {b.getContext(), a.getAttributes().getFnAttrs()}));
  GlobalNumberState numbers;
  return FunctionComparator(&a, &b, &numbers).compare() == 0;
}

/// The instructions of each of `kernels`, by its symbol.
static Expected<StringMap<std::string>>
compileApart(const Module &module, ArrayRef<Function *> kernels,
             const Target &target) {
  ValueToValueMapTy copies;
  std::unique_ptr<Module> part =
      CloneModule(module, copies, [&](const GlobalValue *value) {
        return is_contained(kernels, value);
      });
  SmallString<0> bytes;
  raw_svector_ostream out(bytes);
  if (Error error = emitMachineCode(*part, *target.createMachine(),
                                    CodeGenFileType::ObjectFile, out))
    return error;
  auto file = cantFail(object::ObjectFile::createObjectFile({bytes, ""}));
  StringMap<std::string> code;
  for (auto [symbol, size] : object::computeSymbolSizes(*file)) {
    if (cantFail(symbol.getType()) != object::SymbolRef::ST_Function)
      continue;
    object::SectionRef section = *cantFail(symbol.getSection());
    code[cantFail(symbol.getName()).drop_front(file->isMachO() ? 1 : 0)] =
        cantFail(section.getContents())
            .substr(cantFail(symbol.getAddress()) - section.getAddress(), size);
  }
  return code;
}

Error shareKernels(Module &module, const Target &target) {
  // Equal IR is not enough: each core may schedule it differently, or use its
  // extensions. So the candidates are compiled, and their bytes compared.
  std::map<stable_hash, SmallVector<Function *>> byHash;
  SmallVector<std::pair<Function *, Function *>> twins;
  SmallVector<Function *> candidates;
  for (Function &function : module) {
    if (!function.hasLocalLinkage())
      continue;
    SmallVector<Function *> &alike = byHash[StructuralHash(function)];
    for (Function *earlier : alike) {
      if (haveEqualBodies(*earlier, function)) {
        twins.emplace_back(earlier, &function);
        candidates.append({earlier, &function});
      }
    }
    alike.push_back(&function);
  }
  if (twins.empty())
    return Error::success();
  Expected<StringMap<std::string>> code =
      compileApart(module, candidates, target);
  if (!code)
    return code.takeError();
  SetVector<Function *> replaced;
  for (auto [earlier, later] : twins)
    if (!replaced.contains(earlier) &&
        code->lookup(earlier->getName()) == code->lookup(later->getName()) &&
        replaced.insert(later))
      later->replaceAllUsesWith(earlier);
  for (Function *function : replaced)
    function->eraseFromParent();
  return Error::success();
}

} // namespace lanewise
