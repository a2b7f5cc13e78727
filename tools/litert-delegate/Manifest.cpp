//===- Manifest.cpp - Writes what a delegate knows of its model -----------===//

#include "Delegate.h"

namespace lanewise::litert {

std::string writeManifest(llvm::StringRef identity,
                          llvm::ArrayRef<Part> parts) {
  std::string text;
  llvm::raw_string_ostream out(text);
  out << "#include \"manifest.h\"\n";
  for (const Part &part : parts)
    out << "extern const lanewise_model "
        << part.compiled.interface.getDescriptorSymbol() << ";\n";
  out << "static const lanewise_part parts[] = {\n";
  for (const auto &[cut, compiled] : parts) {
    out << "{&" << compiled.interface.getDescriptorSymbol() << ", "
        << cut.nodes.size() << ", (const int[]){";
    llvm::interleaveComma(cut.nodes, out);
    out << "}, (const int[]){";
    llvm::interleaveComma(llvm::concat<const unsigned>(cut.inputs, cut.outputs),
                          out);
    out << "}},\n";
  }
  out << "};\nconst lanewise_manifest lanewise_delegate_manifest = {\n"
      << identity << ".parts = parts, .part_count = " << parts.size() << "};\n";
  return text;
}

} // namespace lanewise::litert
