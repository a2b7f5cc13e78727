//===- Survey.h - Which nodes of a model can be imported --------*- C++ -*-===//

#ifndef LANEWISE_IMPORT_SURVEY_H
#define LANEWISE_IMPORT_SURVEY_H

#include "lanewise/Import/SourceGraph.h"

namespace lanewise {

struct Refusal {
  /// Never empty.
  std::string reason;
  /// Only the op's name could be checked, since an input's type is unknown.
  bool isUndecided = false;
};

/// The reason for refusing an op that no importer's table has.
inline constexpr llvm::StringLiteral kUnknownOp = "Lanewise has no such op";

/// What came of importing each node. The results of a refused node are replaced
/// by stand-ins of the types that the file declares, so that the nodes after it
/// are tried too.
struct Survey {
  SourceGraph graph;
  /// The nodes that the outputs need, in order.
  std::vector<unsigned> nodes;
  /// By node.
  std::map<unsigned, Refusal> refusals;
};

/// Each fails only where the file or the options are wrong.
mlir::FailureOr<Survey> surveyTFLite(llvm::MemoryBufferRef file,
                                     mlir::MLIRContext &context,
                                     const ImportOptions &options);
mlir::FailureOr<Survey> surveyONNX(llvm::MemoryBufferRef file,
                                   mlir::MLIRContext &context,
                                   const ImportOptions &options);

/// Imports just the nodes of `part`, which selects tensors by number, so their
/// names need not be unique. Returns null after an error, or after adding to
/// `refusals`.
mlir::OwningOpRef<mlir::ModuleOp>
importTFLitePart(llvm::MemoryBufferRef file, mlir::MLIRContext &context,
                 const ImportOptions &options, const GraphCut &part,
                 std::map<unsigned, Refusal> &refusals);

} // namespace lanewise

#endif // LANEWISE_IMPORT_SURVEY_H
