//===- Delegate.h - The steps from a .tflite file to a library --*- C++ -*-===//
//
// Every failure comes with an error.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_DELEGATE_H
#define LANEWISE_DELEGATE_H

#include "lanewise/Driver/Compiler.h"
#include "lanewise/Import/Survey.h"
#include "lanewise/Import/TFLite/Schema_generated.h"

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
  GraphCut cut;
  CompiledModel compiled;
};

struct Partition {
  /// In the order that they run.
  std::vector<Part> parts;
  /// By node, why it is left to LiteRT.
  std::map<unsigned, Refusal> left;
};

Partition compileSupportedParts(const Source &source,
                                const CompileOptions &options);

/// The fields of a `lanewise_manifest` that tell the model from others, in C.
mlir::FailureOr<std::string> describeIdentity(const Source &source);

/// The C file that defines the manifest.
std::string writeManifest(llvm::StringRef identity, llvm::ArrayRef<Part> parts);

/// The bytes of the shared library, from the C compiler `cc`.
llvm::Expected<std::string> buildLibrary(llvm::StringRef manifest,
                                         llvm::ArrayRef<Part> parts,
                                         llvm::StringRef cc);

} // namespace lanewise::litert

#endif // LANEWISE_DELEGATE_H
