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
    /// The node assigns to a variable, so every cut keeps it.
    bool changesState = false;
    /// A branch or a loop. Whether it needs its inputs as constants shows only
    /// when it is imported.
    bool isControlFlow = false;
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
  /// Those of `inputs` whose values reach a branch or a loop.
  llvm::SmallVector<unsigned> controlInputs;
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

/// The type of an input, after `options.shapes` or `options.constants`, which
/// must agree with `declared`. An open input that neither names is an error
/// that names the flag.
mlir::FailureOr<mlir::RankedTensorType>
pinInputType(llvm::StringRef name, mlir::RankedTensorType declared,
             const ImportOptions &options, mlir::Location file);

/// Spells a shape as `--shape` takes it: "?x3".
std::string formatFlagShape(llvm::ArrayRef<int64_t> shape);

/// The flag that pins an input to `shape`, with an N for each open size.
std::string formatShapeFlag(llvm::StringRef name,
                            llvm::ArrayRef<int64_t> shape);

/// Every error that asks for `--shape` contains this text, by which the driver
/// recognizes it.
inline constexpr llvm::StringLiteral kHasOpenDimensions = "has open dimensions";

/// Gives a tensor's shape, as far as an importer knows it.
using ShapeLookup =
    llvm::function_ref<std::optional<llvm::SmallVector<int64_t>>(unsigned)>;

/// Gathers the nodes that cannot be imported, to report them all at once.
class UnsupportedOps {
public:
  /// `reason` completes "OP is not supported: "; it may be empty.
  void add(unsigned node, const llvm::Twine &reason = "");
  /// Adds an op that is supported, but not with these operands. Their shapes
  /// may be to blame.
  void addUnfit(unsigned node, const llvm::Twine &reason);
  bool empty() const { return reasons.empty(); }

  /// Emits one error that lists them by type and cause, with counts and the
  /// first names, and suggests a cut if one keeps most of the work.
  void report(const SourceGraph &graph, const GraphCut &cut,
              mlir::Location file, ShapeLookup getShape = nullptr) const;

  /// Returns nothing unless `error` is from `report`. If all its ops came from
  /// `addUnfit`, returns the first with its reason, and otherwise an empty
  /// text.
  static std::optional<llvm::StringRef> getFirstUnfit(mlir::Diagnostic &error);

private:
  std::map<unsigned, std::string> reasons;
  std::set<unsigned> unfit;
};

/// Text from a model, safe to show on a terminal.
std::string escapeControlCharacters(llvm::StringRef text);

/// A name from a model between single quotes, safe to show on a terminal and to
/// paste into a shell.
std::string quoteName(llvm::StringRef name);

/// The location of a whole file.
mlir::Location getFileLocation(llvm::MemoryBufferRef file,
                               mlir::MLIRContext &context);

/// Fails, saying so, if the file is empty, a Git LFS pointer, a web page or an
/// archive, which a failed download leaves in a model's place; or if it is a
/// model in a format that Lanewise does not read.
mlir::LogicalResult checkIsDownloaded(llvm::MemoryBufferRef file,
                                      mlir::Location location);

/// Fails, saying so, if a file has more than `limit` of `things` ("ops").
mlir::LogicalResult checkFileCount(size_t count, int64_t limit,
                                   llvm::StringRef things,
                                   mlir::Location location);

/// The reason for refusing the op at which a `ConstantBudget` ran out.
inline constexpr llvm::StringLiteral kTooManyConstants =
    "the model's constants would be far larger than its file";

/// The advice that ends an error in a branch or a loop that depends on an
/// input.
inline constexpr llvm::StringLiteral kPinControlInput =
    "; if an input picks the branch or counts the turns, --constant can pin it";

/// The reason for refusing a custom op.
inline constexpr llvm::StringLiteral kBindCustomOp =
    "--custom-op can bind it to a C function";

/// Reports a file that does not parse as `format` ("TFLite") for being
/// truncated or damaged.
mlir::InFlightDiagnostic emitDamagedFile(llvm::StringRef format,
                                         mlir::Location location);

} // namespace lanewise

#endif // LANEWISE_IMPORT_SOURCEGRAPH_H
