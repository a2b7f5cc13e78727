//===- Diagnostics.h - Errors as the command line shows them ----*- C++ -*-===//

#ifndef LANEWISE_SUPPORT_DIAGNOSTICS_H
#define LANEWISE_SUPPORT_DIAGNOSTICS_H

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/Error.h"

#include <map>

namespace lanewise {

/// Prints diagnostics as "file:line:column: error: 'op name': message", for as
/// long as it lives.
class DiagnosticPrinter : mlir::ScopedDiagnosticHandler {
public:
  /// `Grouped` prints the first few errors of each cause, and counts the rest.
  enum class Errors { First, All, Grouped };

  /// `defaultFile` is blamed where a location names none.
  DiagnosticPrinter(mlir::MLIRContext &context, llvm::StringRef defaultFile,
                    Errors errors, llvm::raw_ostream &out);

  ~DiagnosticPrinter();

  bool hasSeenError() const { return seenError; }

private:
  void print(const mlir::Diagnostic &diagnostic);

  std::string defaultFile;
  llvm::raw_ostream &out;
  bool seenError = false;
  /// How many errors each cause has had.
  std::map<std::string, size_t> causes;
};

/// Runs `work`, and returns its diagnostics instead of showing them.
std::vector<mlir::Diagnostic> holdBack(mlir::MLIRContext *context,
                                       llvm::function_ref<void()> work);
/// Emits the diagnostics that `holdBack` returned.
void release(mlir::MLIRContext *context, std::vector<mlir::Diagnostic> held);

/// Escapes the control characters, with which a model could command a terminal.
std::string makePrintable(llvm::StringRef text);

/// The location of a whole file.
mlir::Location getPathLocation(llvm::StringRef path,
                               mlir::MLIRContext &context);

/// Turns an error into a diagnostic.
template <typename T>
mlir::FailureOr<T> diagnose(llvm::Expected<T> result, mlir::Location location) {
  if (!result)
    return mlir::emitError(location, llvm::toString(result.takeError()));
  return std::move(*result);
}

} // namespace lanewise

#endif // LANEWISE_SUPPORT_DIAGNOSTICS_H
