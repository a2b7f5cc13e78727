//===- Manifest.cpp - Writes what a delegate knows of its model -----------===//

#include "Delegate.h"

namespace lanewise::litert {

static void writePart(llvm::raw_ostream &out, const Part &part) {
  const GraphCut &cut = part.cut;
  out << "{&" << part.compiled.interface.getDescriptorSymbol() << ", "
      << cut.nodes.size() << ", (const int[]){";
  llvm::interleaveComma(cut.nodes, out);
  out << "}, (const int[]){";
  llvm::interleaveComma(llvm::concat<const unsigned>(cut.inputs, cut.outputs),
                        out);
  out << "}},\n";
}

static uint64_t hash(llvm::StringRef bytes) {
  return lanewise_extend_hash(LANEWISE_EMPTY_HASH, bytes.data(), bytes.size());
}

std::string writeManifest(llvm::StringRef file,
                          llvm::ArrayRef<lanewise_subgraph> subgraphs,
                          llvm::ArrayRef<Part> parts) {
  std::string text;
  llvm::raw_string_ostream out(text);
  out << "#include \"manifest.h\"\n";
  for (const Part &part : parts)
    out << "extern const lanewise_model "
        << part.compiled.interface.getDescriptorSymbol() << ";\n";
  out << "static const lanewise_part parts[] = {\n";
  for (const Part &part : parts)
    writePart(out, part);

  // The library takes the first entry that fits, so the strictest come first.
  auto order = llvm::to_vector(llvm::seq<unsigned>(subgraphs.size()));
  auto getRank = [&](unsigned index) {
    return std::tuple(subgraphs[index].anchor.kind == LANEWISE_NO_ANCHOR,
                      subgraphs[index].part_count == 0, index);
  };
  llvm::sort(order,
             [&](unsigned a, unsigned b) { return getRank(a) < getRank(b); });
  out << "};\nstatic const lanewise_subgraph subgraphs[] = {\n";
  for (unsigned index : order) {
    const lanewise_subgraph &entry = subgraphs[index];
    const Part *first = llvm::find_if(
        parts, [&](const Part &part) { return part.subgraph == index; });
    out << llvm::formatv(
        "{{{0:x}, {{{1}, {2}, {3}}, {4:x}, parts + {5}, {6}},\n",
        entry.wiring_hash, int(entry.anchor.kind), entry.anchor.tensor,
        entry.anchor.offset, entry.detail_hash, first - parts.begin(),
        entry.part_count);
  }
  llvm::StringRef head = file.take_front(4096);
  out << "};\nconst lanewise_manifest lanewise_delegate_manifest = "
      << llvm::formatv("{{{0}, {1}, {2:x}, {3:x}, subgraphs, {4}};\n",
                       file.size(), head.size(), hash(file), hash(head),
                       subgraphs.size());
  return text;
}

} // namespace lanewise::litert
