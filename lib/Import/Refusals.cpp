//===- Refusals.cpp - Says why a file or its ops cannot be imported -------===//

#include "lanewise/Import/SourceGraph.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace lanewise {

static std::string escapeControlCharacters(StringRef text) {
  std::string escaped;
  for (char character : text) {
    if (llvm::isASCII(character) && !llvm::isPrint(character))
      escaped += "\\x" + llvm::toHex(StringRef(&character, 1));
    else
      escaped += character;
  }
  return escaped;
}

std::string quoteName(StringRef name) {
  SmallVector<StringRef> pieces;
  name.split(pieces, '\'');
  return "'" + escapeControlCharacters(llvm::join(pieces, "'\\''")) + "'";
}

//===----------------------------------------------------------------------===//
// Files
//===----------------------------------------------------------------------===//

Location getFileLocation(llvm::MemoryBufferRef file, MLIRContext &context) {
  return FileLineColLoc::get(&context, file.getBufferIdentifier(), 0, 0);
}

LogicalResult checkIsDownloaded(llvm::MemoryBufferRef file, Location location) {
  StringRef bytes = file.getBuffer();
  if (bytes.empty())
    return emitError(location, "the file is empty");
  if (bytes.starts_with("version https://git-lfs."))
    return emitError(location, "the file is a Git LFS pointer, not a model; "
                               "fetch the model with 'git lfs pull'");
  if (bytes.ltrim().starts_with_insensitive("<!doctype html") ||
      bytes.ltrim().starts_with_insensitive("<html"))
    return emitError(location, "the file is a web page, not a model; download "
                               "the raw file");
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\x1f\x8b\x08"))
    return emitError(location,
                     "the file is an archive, not a model; unpack it first");
  return success();
}

LogicalResult checkFileCount(size_t count, int64_t limit, StringRef things,
                             Location location) {
  if (count > size_t(limit))
    return emitError(location)
           << "the model has more than " << limit << " " << things;
  return success();
}

InFlightDiagnostic emitDamagedFile(StringRef format, Location location) {
  return emitError(location) << "not a valid " << format
                             << " model: the file is truncated or damaged";
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

unsigned getTypeFamily(Type elementType) {
  if (elementType.isF32())
    return F32;
  if (elementType.isF16())
    return F16;
  if (elementType.isInteger())
    return elementType.isInteger(1) ? Bool : Int;
  auto quantized = dyn_cast<quant::QuantizedType>(elementType);
  if (!quantized)
    return 0;
  switch (quantized.getStorageTypeIntegralWidth()) {
  case 8:
    return quantized.isSigned() ? QInt8 : QUInt8;
  case 16:
    return QInt16;
  default:
    return 0;
  }
}

std::string describeTypeFamilies(unsigned families) {
  static constexpr std::pair<TypeFamily, StringLiteral> names[] = {
      {F32, "f32"},
      {F16, "f16"},
      {Bool, "bool"},
      {Int, "integers"},
      {QInt8, "quantized int8"},
      {QUInt8, "quantized uint8"},
      {QInt16, "quantized int16"}};
  SmallVector<StringRef> listed;
  for (auto [family, name] : names)
    if (families & family)
      listed.push_back(name);
  return llvm::join(listed, ", ");
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

namespace {
using Reasons = std::map<unsigned, std::string>;

/// A cut that leaves out every unsupported node.
struct Suggestion {
  llvm::SetVector<unsigned> inputs;
  llvm::SetVector<unsigned> outputs;
  size_t keptNodes = 0;
};
} // namespace

static bool containsAny(const llvm::BitVector &set,
                        ArrayRef<unsigned> tensors) {
  return llvm::any_of(tensors, [&](unsigned tensor) { return set[tensor]; });
}

static void insertAll(llvm::BitVector &set, ArrayRef<unsigned> tensors) {
  for (unsigned tensor : tensors)
    set.set(tensor);
}

/// The tensors that are not computed from constants by supported nodes.
static llvm::BitVector findVariables(const SourceGraph &graph,
                                     const GraphCut &cut,
                                     const Reasons &unsupported) {
  llvm::BitVector variables(graph.tensorNames.size());
  insertAll(variables, cut.inputs);
  for (unsigned index : cut.nodes) {
    const SourceGraph::Node &node = graph.nodes[index];
    if (unsupported.contains(index) || containsAny(variables, node.inputs))
      insertAll(variables, node.outputs);
  }
  return variables;
}

/// Keeps what comes before the unsupported nodes.
static Suggestion suggestHead(const SourceGraph &graph, const GraphCut &cut,
                              const Reasons &unsupported) {
  llvm::BitVector variables = findVariables(graph, cut, unsupported);
  llvm::BitVector kept(variables.size()), lost(variables.size());
  Suggestion head;
  auto offer = [&](ArrayRef<unsigned> tensors) {
    for (unsigned tensor : tensors)
      if (kept[tensor] && variables[tensor])
        head.outputs.insert(tensor);
  };
  for (unsigned index : cut.nodes) {
    const SourceGraph::Node &node = graph.nodes[index];
    if (unsupported.contains(index) || containsAny(lost, node.inputs)) {
      insertAll(lost, node.outputs);
      offer(node.inputs);
    } else {
      insertAll(kept, node.outputs);
      head.keptNodes += containsAny(variables, node.outputs);
    }
  }
  offer(cut.outputs);
  if (cut.inputs != graph.inputs)
    head.inputs.insert_range(cut.inputs);
  return head;
}

/// Keeps what comes after the unsupported nodes.
static Suggestion suggestTail(const SourceGraph &graph, const GraphCut &cut,
                              const Reasons &unsupported) {
  llvm::BitVector variables = findVariables(graph, cut, unsupported);
  llvm::BitVector kept(variables.size()), lost(variables.size());
  Suggestion tail;
  SmallVector<unsigned> read;
  for (unsigned index : llvm::reverse(cut.nodes)) {
    const SourceGraph::Node &node = graph.nodes[index];
    if (unsupported.contains(index) || containsAny(lost, node.outputs)) {
      insertAll(lost, node.inputs);
    } else {
      insertAll(kept, node.outputs);
      llvm::append_range(read, llvm::reverse(node.inputs));
      tail.keptNodes += containsAny(variables, node.outputs);
    }
  }
  for (unsigned tensor : llvm::reverse(read))
    if (variables[tensor] && !kept[tensor])
      tail.inputs.insert(tensor);
  for (unsigned tensor : cut.outputs)
    if (kept[tensor])
      tail.outputs.insert(tensor);
  if (llvm::any_of(tail.inputs, [&](unsigned tensor) {
        return graph.untyped.contains(tensor);
      }))
    return {};
  if (llvm::equal(tail.outputs, graph.outputs))
    tail.outputs.clear();
  return tail;
}

static void printSuggestion(const SourceGraph &graph, const GraphCut &cut,
                            const Reasons &unsupported, raw_ostream &out) {
  Suggestion head = suggestHead(graph, cut, unsupported);
  Suggestion tail = suggestTail(graph, cut, unsupported);
  const Suggestion &best = head.keptNodes >= tail.keptNodes ? head : tail;
  if (best.keptNodes == 0)
    return;
  out << "\nto compile the part " << (&best == &head ? "before" : "after")
      << ", cut the model with:";
  for (unsigned tensor : best.inputs)
    out << " --inputs " << quoteName(graph.tensorNames[tensor]);
  for (unsigned tensor : best.outputs)
    out << " --outputs " << quoteName(graph.tensorNames[tensor]);
}

void UnsupportedOps::add(unsigned node, const llvm::Twine &reason) {
  reasons.emplace(node, reason.str());
}

void UnsupportedOps::report(const SourceGraph &graph, const GraphCut &cut,
                            Location file) const {
  llvm::MapVector<std::pair<StringRef, StringRef>, SmallVector<std::string>>
      groups;
  for (const auto &[index, reason] : reasons) {
    const SourceGraph::Node &node = graph.nodes[index];
    groups[{node.type, reason}].push_back(quoteName(node.name));
  }

  std::string message;
  llvm::raw_string_ostream out(message);
  out << "cannot import " << reasons.size() << " of " << cut.nodes.size()
      << " ops:";
  for (const auto &[group, names] : groups) {
    auto [type, reason] = group;
    out << "\n  " << escapeControlCharacters(type) << " (" << names.size()
        << (names.size() == 1 ? " op" : " ops") << ") is not supported";
    if (!reason.empty())
      out << ": " << escapeControlCharacters(reason);
    for (const std::string &name : names)
      out << "\n    at " << name;
  }
  printSuggestion(graph, cut, reasons, out);
  emitError(file, message);
}

} // namespace lanewise
