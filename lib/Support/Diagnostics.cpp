//===- Diagnostics.cpp - Errors as the command line shows them ------------===//

#include "lanewise/Support/Diagnostics.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

using namespace mlir;

namespace lanewise {

std::string makePrintable(StringRef text) {
  std::string printable;
  while (!text.empty()) {
    unsigned length =
        llvm::getUTF8SequenceSize(text.bytes_begin(), text.bytes_end());
    uint8_t first = text[0];
    bool isControl =
        length == 1 ? !llvm::isPrint(first)
                    : length == 0 || (first == 0xc2 && uint8_t(text[1]) < 0xa0);
    if (isControl)
      printable += "\\x" + llvm::utohexstr(first, /*LowerCase=*/true, 2);
    else
      printable += text.take_front(length);
    text = text.drop_front(isControl ? 1 : length);
  }
  return printable;
}

Location getPathLocation(StringRef path, MLIRContext &context) {
  return FileLineColLoc::get(&context, path, 0, 0);
}

static constexpr size_t maxErrorsOfOneCause = 3;

/// A message without the types and shapes in which it differs from op to op.
static std::string getCause(const Diagnostic &diagnostic) {
  std::string cause;
  int depth = 0;
  for (char character : diagnostic.str()) {
    depth += character == '<' || character == '[';
    if (depth == 0)
      cause += character;
    else if ((character == '>' || character == ']') && --depth == 0)
      cause += "...";
  }
  return cause;
}

DiagnosticPrinter::DiagnosticPrinter(MLIRContext &context,
                                     StringRef defaultFile, Errors errors,
                                     raw_ostream &out)
    : ScopedDiagnosticHandler(&context), defaultFile(defaultFile), out(out) {
  context.printOpOnDiagnostic(false);
  setHandler([this, errors](Diagnostic &diagnostic) {
    if (seenError && errors == Errors::First)
      return;
    seenError |= diagnostic.getSeverity() == DiagnosticSeverity::Error;
    if (errors == Errors::Grouped &&
        diagnostic.getSeverity() == DiagnosticSeverity::Error &&
        ++causes[getCause(diagnostic)] > maxErrorsOfOneCause)
      return;
    print(diagnostic);
    for (const Diagnostic &note : diagnostic.getNotes())
      print(note);
  });
}

DiagnosticPrinter::~DiagnosticPrinter() {
  for (const auto &[cause, count] : causes)
    if (count > maxErrorsOfOneCause)
      out << makePrintable(defaultFile)
          << ": note: " << count - maxErrorsOfOneCause
          << " more of the kind: " << makePrintable(cause) << "\n";
}

static StringRef getLabel(DiagnosticSeverity severity) {
  switch (severity) {
  case DiagnosticSeverity::Error:
    return "error";
  case DiagnosticSeverity::Warning:
    return "warning";
  default:
    return "note";
  }
}

void DiagnosticPrinter::print(const Diagnostic &diagnostic) {
  LocationAttr location = diagnostic.getLocation();
  auto place = location.findInstanceOf<FileLineColLoc>();
  out << makePrintable(place ? place.getFilename().getValue() : defaultFile);
  if (place && place.getLine())
    out << ":" << place.getLine() << ":" << place.getColumn();
  out << ": " << getLabel(diagnostic.getSeverity()) << ": ";
  if (auto name = location.findInstanceOf<NameLoc>())
    out << "'" << makePrintable(name.getName()) << "': ";
  std::string message = diagnostic.str();
  for (StringRef line : llvm::split(message, '\n'))
    out << makePrintable(line) << "\n";
}

std::vector<Diagnostic> holdBack(MLIRContext *context,
                                 function_ref<void()> work) {
  std::vector<Diagnostic> held;
  ScopedDiagnosticHandler holder(context, [&](Diagnostic &diagnostic) {
    held.push_back(std::move(diagnostic));
  });
  work();
  return held;
}

void release(MLIRContext *context, std::vector<Diagnostic> held) {
  for (Diagnostic &diagnostic : held)
    context->getDiagEngine().emit(std::move(diagnostic));
}

} // namespace lanewise
