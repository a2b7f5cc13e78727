//===- ModelInterface.h - How compiled code is called -----------*- C++ -*-===//

#ifndef LANEWISE_TARGET_MODELINTERFACE_H
#define LANEWISE_TARGET_MODELINTERFACE_H

#include "lanewise/Codegen/EntryInfo.h"
#include "lanewise/Target/Signature.h"
#include "lanewise/descriptor.h"

namespace lanewise {

/// How a compiled model is called. The header and the descriptor are both
/// written from this.
struct ModelInterface {
  /// The C identifier that every exported symbol begins with.
  std::string name;
  Signature signature;
  EntryInfo entry;

  std::string getRunSymbol() const { return name + "_run"; }
  /// The function behind NAME_run and the checked call.
  std::string getEntrySymbol() const {
    return entry.isExtended() ? name + "_kernels" : getRunSymbol();
  }
  /// Only an object for several CPUs has this.
  std::string getChoiceSymbol() const { return name + "_choose_variant"; }
  /// Only a model with state has this.
  std::string getResetSymbol() const { return name + "_reset"; }
  std::string getDescriptorSymbol() const { return name + "_descriptor"; }

  /// How many first axes of a port may have any stride. The inputs are numbered
  /// first, and then the outputs.
  int64_t getStridedAxes(size_t port) const {
    return port < entry.stridedAxes.size() ? entry.stridedAxes[port] : 0;
  }

  /// For each run-time size, the first dimension of an input that has it.
  std::vector<lanewise_input_dimension> getSizeSources() const;

  /// Saturates, and so fails every limit, rather than overflow.
  int64_t getWorkspaceBytes(llvm::ArrayRef<int64_t> sizes) const;
  /// A size that suffices for every call, if there is one.
  std::optional<int64_t> getLargestWorkspace() const;

  /// For each run-time size, a name for messages: "x.shape[1]".
  std::vector<std::string> getSizeNames() const;

  /// Copies of `pattern` that fill a part of the state before the first call.
  struct StateRun {
    int64_t offset, bytes;
    std::string pattern;
  };
  /// The runs that together cover all of the state.
  std::vector<StateRun> getStateRuns() const;
};

/// The shape at these run-time sizes. Each extent saturates.
llvm::SmallVector<int64_t> evaluateShape(llvm::ArrayRef<SizeProduct> shape,
                                         llvm::ArrayRef<int64_t> sizes);

} // namespace lanewise

#endif // LANEWISE_TARGET_MODELINTERFACE_H
