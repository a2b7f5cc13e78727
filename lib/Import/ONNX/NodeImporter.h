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

  /// If neither field is set, the node was built, or was skipped because one of
  /// its inputs could not be imported.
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
  bool hasRoomFor(int64_t elements) const override {
    return tables.holds(elements);
  }
  /// The tensor of an output of the model. Null after an error.
  mlir::Value getOutput(const std::string &name);

  mlir::Location locate(llvm::StringRef name) const;

  /// The imported tensors, by name. Those that depend on a failed node are
  /// absent.
  llvm::StringMap<mlir::Value> values;
  /// The tensors that a node or an output reads.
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
  /// `tables` limits the constants that a converter cannot do without, and
  /// `folding` those that come of folding, which is optional.
  ConstantBudget tables, folding;
  Doubles doubles;
  /// Counts the nodes built for inner graphs. An unrolled loop builds its body
  /// many times, so the file's count of nodes does not bound this.
  int64_t builtInnerNodes = 0;
};

} // namespace lanewise::onnx

#endif // LANEWISE_NODEIMPORTER_H
