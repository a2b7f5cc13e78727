//===- Attempt.h - Work whose failure is no error ---------------*- C++ -*-===//

#ifndef LANEWISE_CONVERSION_ATTEMPT_H
#define LANEWISE_CONVERSION_ATTEMPT_H

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/Threading.h"

#include <optional>

namespace lanewise {

/// Runs `work`, and keeps its errors from the user. If it fails, returns the
/// first of them.
inline std::optional<std::string>
findObstacle(mlir::MLIRContext *context,
             llvm::function_ref<mlir::LogicalResult()> work) {
  std::string first;
  // Other threads may be running other passes in this context.
  mlir::ScopedDiagnosticHandler handler(
      context, [&, thread = llvm::get_threadid()](mlir::Diagnostic &error) {
        if (llvm::get_threadid() != thread ||
            error.getSeverity() != mlir::DiagnosticSeverity::Error)
          return mlir::failure();
        if (first.empty())
          first = error.str();
        return mlir::success();
      });
  if (mlir::succeeded(work()))
    return std::nullopt;
  return first;
}

} // namespace lanewise

#endif // LANEWISE_CONVERSION_ATTEMPT_H
