//===- ModelProcess.h - The process in which a model runs -------*- C++ -*-===//

#ifndef LANEWISE_RUNNER_MODELPROCESS_H
#define LANEWISE_RUNNER_MODELPROCESS_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace lanewise {

/// Runs `body` in a child process that cannot outlive this one, and gives its
/// exit status. A child that a signal ends is an error: the model crashed.
llvm::Expected<int> runModelProcess(llvm::function_ref<int()> body);

} // namespace lanewise

#endif // LANEWISE_RUNNER_MODELPROCESS_H
