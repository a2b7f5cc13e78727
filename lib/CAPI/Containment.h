//===- Containment.h - Keeps failures from ending the process ---*- C++ -*-===//

#ifndef LANEWISE_CAPI_CONTAINMENT_H
#define LANEWISE_CAPI_CONTAINMENT_H

#include "lanewise/compiler.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <array>

namespace lanewise {

struct Outcome {
  lanewise_compiler_status status = LANEWISE_COMPILER_OK;
  /// Why the work was cut short, or empty if it returned. It takes no heap.
  std::array<char, 256> cause = {};
};

using Work = llvm::function_ref<lanewise_compiler_status()>;

/// Runs `work`, and gives a status if memory runs out. What it holds then is
/// leaked, since the compiler is built without exceptions.
Outcome runCatching(Work work);

/// Also gives a status for LLVM's fatal errors. `work` gets a thread of its
/// own, so the caller's stack size and floating-point modes do not matter.
Outcome runContained(Work work);

} // namespace lanewise

#endif // LANEWISE_CAPI_CONTAINMENT_H
