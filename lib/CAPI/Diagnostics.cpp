//===- Diagnostics.cpp - Passes errors to the caller's handler ------------===//

#include "Diagnostics.h"

#include "Handles.h"
#include "lanewise/Driver/Registration.h"
#include "lanewise/Support/Diagnostics.h"

using namespace mlir;

namespace lanewise::capi {
namespace {

/// Keeps a context's diagnostics until they can be reported on the caller's
/// thread.
class DiagnosticLog {
public:
  /// `file` is blamed where a location names none.
  explicit DiagnosticLog(StringRef file) : file(file) {}

  /// Runs `step`, and keeps the diagnostics of `context` meanwhile.
  LogicalResult record(MLIRContext &context,
                       function_ref<LogicalResult()> step) {
    std::string text;
    llvm::raw_string_ostream out(text);
    DiagnosticPrinter printer(context, file, DiagnosticPrinter::Errors::All,
                              out);
    // This handler runs first. It fails, so that the printer runs too.
    SmallVector<size_t> starts;
    ScopedDiagnosticHandler listener(&context, [&](Diagnostic &diagnostic) {
      starts.push_back(text.size());
      add(diagnostic);
      return failure();
    });
    LogicalResult result = step();
    starts.push_back(text.size());
    for (auto [index, entry] : llvm::enumerate(entries))
      entry.text =
          StringRef(text).slice(starts[index], starts[index + 1]).rtrim('\n');
    return result;
  }

  bool hasError() const {
    return llvm::any_of(entries, [](const Entry &entry) {
      return entry.severity == LANEWISE_SEVERITY_ERROR;
    });
  }

  void tell(const lanewise_compiler &compiler) const {
    if (!compiler.handler)
      return;
    for (const Entry &entry : entries) {
      // Entries have no text if the step was cut short.
      if (entry.text.empty())
        continue;
      lanewise_diagnostic diagnostic = {
          entry.severity,     entry.line,         entry.column,
          entry.file.c_str(), entry.name.c_str(), entry.message.c_str(),
          entry.text.c_str()};
      compiler.handler(compiler.state, &diagnostic);
    }
  }

private:
  struct Entry {
    lanewise_severity severity = LANEWISE_SEVERITY_NOTE;
    uint32_t line = 0, column = 0;
    std::string file, name, message, text;
  };

  void add(const Diagnostic &diagnostic) {
    Entry entry = {.file = file.str(), .message = diagnostic.str()};
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
      entry.severity = LANEWISE_SEVERITY_ERROR;
    if (diagnostic.getSeverity() == DiagnosticSeverity::Warning)
      entry.severity = LANEWISE_SEVERITY_WARNING;
    LocationAttr location = diagnostic.getLocation();
    if (auto place = location.findInstanceOf<FileLineColLoc>()) {
      entry.file = place.getFilename().str();
      entry.line = place.getLine();
      entry.column = place.getColumn();
    }
    if (auto name = location.findInstanceOf<NameLoc>())
      entry.name = name.getName().str();
    entries.push_back(std::move(entry));
  }

  StringRef file;
  std::vector<Entry> entries;
};

} // namespace

lanewise_compiler_status fail(const lanewise_compiler *compiler,
                              lanewise_compiler_status status,
                              const char *message) {
  lanewise_diagnostic diagnostic = {
      LANEWISE_SEVERITY_ERROR, 0, 0, "", "", message, message};
  if (compiler && compiler->handler)
    compiler->handler(compiler->state, &diagnostic);
  return status;
}

lanewise_compiler_status refuseArgument(const lanewise_compiler *compiler,
                                        const char *message) {
  return fail(compiler, LANEWISE_COMPILER_INVALID_ARGUMENT, message);
}

lanewise_compiler_status finish(const lanewise_compiler *compiler,
                                const Outcome &outcome) {
  return outcome.cause[0] ? fail(compiler, outcome.status, outcome.cause.data())
                          : outcome.status;
}

lanewise_compiler_status
runInContext(const lanewise_compiler &compiler, StringRef file,
             function_ref<LogicalResult(MLIRContext &)> step) {
  DiagnosticLog log(file);
  Outcome outcome = runContained([&] {
    DialectRegistry registry;
    registerDialects(registry);
    MLIRContext context(registry, MLIRContext::Threading::DISABLED);
    return succeeded(log.record(context, [&] { return step(context); }))
               ? LANEWISE_COMPILER_OK
               : LANEWISE_COMPILER_REFUSED;
  });
  log.tell(compiler);
  if (outcome.status == LANEWISE_COMPILER_REFUSED && !log.hasError())
    return fail(&compiler, LANEWISE_COMPILER_INTERNAL_ERROR,
                "the compiler failed without a reason; this is a bug");
  return finish(&compiler, outcome);
}

} // namespace lanewise::capi
