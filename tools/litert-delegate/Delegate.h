//===- Delegate.h - The steps from a .tflite file to a library --*- C++ -*-===//
//
// A step that fails emits or returns an error.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_DELEGATE_H
#define LANEWISE_DELEGATE_H

#include "lanewise/Driver/Compiler.h"
#include "lanewise/Import/Survey.h"
#include "lanewise/Import/TFLite/Schema_generated.h"
#include "library/manifest.h"

namespace lanewise::litert {

/// A file that the importer has verified, and the subgraph to compile.
struct Source {
  const tflite::schema::Model &getModel() const {
    return *tflite::schema::GetModel(file.getBufferStart());
  }
  const tflite::schema::Subgraph &getSubgraph() const {
    return *getModel().subgraphs()->Get(subgraph);
  }

  llvm::MemoryBufferRef file;
  mlir::Location location;
  ImportOptions options;
  Survey survey;
  unsigned subgraph = 0;
};

struct Part {
  unsigned subgraph;
  GraphCut cut;
  CompiledModel compiled;
};

struct Partition {
  /// In the order that they run.
  std::vector<Part> parts;
  /// By node, why it is left to LiteRT.
  std::map<unsigned, Refusal> left;
};

/// How the library recognizes each subgraph of the file. None has parts yet.
std::vector<lanewise_subgraph> describeSubgraphs(llvm::MemoryBufferRef file);

inline constexpr llvm::StringLiteral kNoAnchor =
    "the delegate could not recognize this model, since no tensor has a name "
    "or data of its own; name one";

/// For a subgraph without an anchor: refuses each node that LiteRT does not
/// describe fully to a delegate.
void refuseUncheckedNodes(Source &source);

Partition compileSupportedParts(const Source &source,
                                const CompileOptions &options);

/// The `detail_hash` of a subgraph without an anchor.
uint64_t hashDetails(const Source &source, llvm::ArrayRef<Part> parts);

/// The C file that defines the manifest.
std::string writeManifest(llvm::StringRef file,
                          llvm::ArrayRef<lanewise_subgraph> subgraphs,
                          llvm::ArrayRef<Part> parts);

/// The bytes of the shared library, from the C compiler `cc`.
llvm::Expected<std::string> buildLibrary(llvm::StringRef manifest,
                                         llvm::ArrayRef<Part> parts,
                                         llvm::StringRef cc,
                                         const llvm::Triple &triple);

} // namespace lanewise::litert

#endif // LANEWISE_DELEGATE_H
