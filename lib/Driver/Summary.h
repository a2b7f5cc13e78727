//===- Summary.h - What `lanewise check` says of a model --------*- C++ -*-===//

#ifndef LANEWISE_LIB_DRIVER_SUMMARY_H
#define LANEWISE_LIB_DRIVER_SUMMARY_H

#include "lanewise/Driver/Compiler.h"

namespace lanewise {

/// Prints the ports, ops and memory needs of a model that was read from `paths`
/// and compiled for `target`.
void printSummary(llvm::ArrayRef<std::string> paths, const Model &model,
                  const CompiledModel &compiled, const Target &target,
                  llvm::raw_ostream &out);

} // namespace lanewise

#endif // LANEWISE_LIB_DRIVER_SUMMARY_H
