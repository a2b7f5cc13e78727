//===- NodeImporter.h - Builds nodes, and keeps their tensors ---*- C++ -*-===//

#ifndef LANEWISE_NODEIMPORTER_H
#define LANEWISE_NODEIMPORTER_H

#include "Doubles.h"

#include "lanewise/Import/ImportedFunction.h"
#include "lanewise/Reference/ConstantBudget.h"
#include "llvm/ADT/StringSet.h"

namespace lanewise::onnx {

/// Whether the node is a branch or a loop.
bool hasGraphs(const Node &node);

class NodeImporter : public Surroundings {
public:
  NodeImporter(const Model &model, const ImportOptions &options,
               ImportedFunction &function, mlir::Location file);

  /// With neither set, the node was built, or was left out since it lacks an
  /// input.
  struct Outcome {
    /// Completes "OP is not supported: ", and may be empty.
    std::optional<std::string> refusal;
    /// An error has been reported.
    bool isInvalid = false;
  };

  /// Builds a node at `position`. With `onlyLooksUp`, just finds whether its op
  /// is known.
  Outcome importNode(const Node &node, const mlir::OpBuilder &position,
                     bool onlyLooksUp = false);
  Tensors importGraph(const Graph &graph, llvm::ArrayRef<Tensor> arguments,
                      NodeBuilder &n) override;
  /// The tensor of an output of the model. Null after an error.
  mlir::Value getOutput(const std::string &name);

  mlir::Location locate(llvm::StringRef name) const;

  /// Lacks the tensors that depend on something that could not be imported.
  llvm::StringMap<mlir::Value> values;
  /// Those that something reads.
  llvm::StringSet<> usedTensors;
  /// What the inputs' named dimensions stand for.
  llvm::StringMap<Size> namedSizes;

private:
  Tensor getTensor(const std::string &name, NodeBuilder &n,
                   bool mayBePacked = false);
  void readInputs(const Node &node, const Operator &row, NodeBuilder &n);
  void buildNode(const Node &node, const Operator &row, NodeBuilder &n);

  const ImportOptions &options;
  mlir::Block &entry;
  mlir::Location file;
  /// For the constants that must be made, and for those that may be.
  ConstantBudget tables, folding;
  Doubles doubles;
  /// A graph may be built more than once.
  int64_t builtInnerNodes = 0;
};

} // namespace lanewise::onnx

#endif // LANEWISE_NODEIMPORTER_H
