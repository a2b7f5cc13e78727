//===- SourceGraph.h - What all importers know of a graph -------*- C++ -*-===//

#ifndef LANEWISE_IMPORT_SOURCEGRAPH_H
#define LANEWISE_IMPORT_SOURCEGRAPH_H

#include "lanewise/Import/Import.h"

#include <set>

namespace lanewise {

/// The wiring of a model, whatever its format. Tensors and nodes are numbered
/// by position; a tensor that is no input and no node's output is a constant.
struct SourceGraph {
  struct Node {
    std::string name;
    /// The format's name for the op: "CONV_2D".
    std::string type;
    /// Absent optional operands are left out.
    llvm::SmallVector<unsigned> inputs;
    llvm::SmallVector<unsigned> outputs;
    /// Those of `inputs` whose values must be known at compile time.
    llvm::SmallVector<unsigned> shapeInputs;
    /// The outputs depend on the inputs' shapes alone.
    bool readsOnlyShapes = false;
  };

  std::vector<std::string> tensorNames;
  /// Further names by which a cut may call tensors.
  std::map<std::string, unsigned> aliases;
  /// Tensors whose type the file leaves out, or that have one we do not
  /// support.
  std::set<unsigned> untyped;
  /// Each node comes after those whose outputs it reads.
  std::vector<Node> nodes;
  llvm::SmallVector<unsigned> inputs;
  llvm::SmallVector<unsigned> outputs;
};

/// The part of a graph that is imported.
struct GraphCut {
  llvm::SmallVector<unsigned> inputs;
  llvm::SmallVector<unsigned> outputs;
  /// The nodes that the outputs need, in order.
  std::vector<unsigned> nodes;
  /// Those of `inputs` whose values reach a node's `shapeInputs`.
  llvm::SmallVector<unsigned> shapeInputs;
  /// What `--outputs` calls each of `outputs`; empty without that flag.
  llvm::SmallVector<std::string> outputNames;
};

/// Applies `options.inputs` and `options.outputs`. Unknown names are errors.
mlir::FailureOr<GraphCut> cutGraph(const SourceGraph &graph,
                                   const ImportOptions &options,
                                   mlir::Location file);

/// Fails if `options.shapes` or `options.constants` name no input of the cut.
mlir::LogicalResult checkPinnedNames(const SourceGraph &graph,
                                     const GraphCut &cut,
                                     const ImportOptions &options,
                                     mlir::Location file);

/// The static type of an input, after `options.shapes` or `options.constants`,
/// which must agree with `declared`. A dimension left open is an error that
/// names the flag.
mlir::FailureOr<mlir::RankedTensorType>
pinInputType(llvm::StringRef name, mlir::RankedTensorType declared,
             const ImportOptions &options, mlir::Location file);

/// Gathers the nodes that cannot be imported, to report them all at once.
class UnsupportedOps {
public:
  /// `reason` completes "OP is not supported: "; it may be empty.
  void add(unsigned node, const llvm::Twine &reason = "");
  bool empty() const { return reasons.empty(); }

  /// Emits one error that lists them by type and reason, with counts and
  /// names, and suggests the cut that keeps most of the graph.
  void report(const SourceGraph &graph, const GraphCut &cut,
              mlir::Location file) const;

private:
  std::map<unsigned, std::string> reasons;
};

/// A name from a model between single quotes, safe to show on a terminal and to
/// paste into a shell.
std::string quoteName(llvm::StringRef name);

/// The location of a whole file.
mlir::Location getFileLocation(llvm::MemoryBufferRef file,
                               mlir::MLIRContext &context);

/// Fails, saying so, if the file is empty, a Git LFS pointer, a web page or an
/// archive: what a failed download leaves in a model's place.
mlir::LogicalResult checkIsDownloaded(llvm::MemoryBufferRef file,
                                      mlir::Location location);

/// Fails, saying so, if a file has more than `limit` of `things` ("ops").
mlir::LogicalResult checkFileCount(size_t count, int64_t limit,
                                   llvm::StringRef things,
                                   mlir::Location location);

/// The reason for refusing the op at which a `ConstantBudget` ran out.
inline constexpr llvm::StringLiteral kTooManyConstants =
    "the model's constants would be far larger than its file";

/// Reports a file that does not parse as `format` ("TFLite") for being
/// truncated or damaged.
mlir::InFlightDiagnostic emitDamagedFile(llvm::StringRef format,
                                         mlir::Location location);

} // namespace lanewise

#endif // LANEWISE_IMPORT_SOURCEGRAPH_H
