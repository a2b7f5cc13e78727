//===- EntryInfo.h - How a compiled entry is called -------------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_ENTRYINFO_H
#define LANEWISE_CODEGEN_ENTRYINFO_H

#include "lanewise/Support/Size.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>

namespace mlir {
class ModuleOp;
} // namespace mlir

namespace lanewise {

/// A constant times some of the sizes that the entry takes at run time.
struct SizeProduct {
  int64_t factor = 1;
  /// Positions among the entry's trailing arguments.
  llvm::SmallVector<unsigned, 1> sizes;
  /// One more factor, for a size that is not a plain product. Its symbols are
  /// such positions too.
  Size rest = 1;

  static SizeProduct of(const Size &size);
  Size getSize() const;
};

/// A tensor in the state.
struct StatePart {
  int64_t offset = 0;
  /// What it holds before the first call.
  mlir::DenseElementsAttr initial;
};

/// The entry is `void(inputs..., outputs..., state, workspace, i64 sizes...,
/// i64 strides..., hooks...)`. Only a model with state has that argument.
struct EntryInfo {
  /// How many independent open dimensions the model has.
  unsigned numSizes = 0;
  /// A dimension of an input is a constant or one size, and every size is a
  /// dimension of some input.
  llvm::SmallVector<llvm::SmallVector<SizeProduct>> inputShapes;
  llvm::SmallVector<llvm::SmallVector<SizeProduct>> outputShapes;
  /// The workspace's bytes are the sum of these. The first is a constant.
  llvm::SmallVector<SizeProduct> workspace;

  /// For each input and then each output, how many of its first axes have their
  /// strides among the entry's arguments.
  llvm::SmallVector<int64_t> stridedAxes;
  /// For each output, the inputs whose place it may take.
  llvm::SmallVector<llvm::SmallVector<int64_t, 2>> aliases;
  /// If either is set, the entry takes two hooks: a `lanewise_parallel` and a
  /// `lanewise_profiler`.
  bool threads = false, profile = false;

  /// What the run-time sizes must meet.
  std::vector<SizeCondition> conditions;
  llvm::SmallVector<StatePart, 0> state;
  int64_t stateBytes = 0;
  /// The functions of custom ops, which the application defines.
  llvm::SmallVector<std::string, 0> customFunctions;

  bool hasState() const { return !state.empty(); }
  bool hasHooks() const { return threads || profile; }
  /// Whether the entry takes more than NAME_run does.
  bool isExtended() const;

  void attachTo(mlir::ModuleOp module) const;
};

/// Keeps the name of a custom op's function apart from those in the module.
inline constexpr llvm::StringLiteral customFunctionPrefix = "custom.";
/// On the declaration of such a function, in LLVM IR.
inline constexpr llvm::StringLiteral customFunctionAttrName =
    "lanewise-custom-op";

/// What the ABI pass recorded on `module`.
EntryInfo getEntryInfo(mlir::ModuleOp module);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_ENTRYINFO_H
