//===- SubgraphImporter.h - Builds the ops of one subgraph ------*- C++ -*-===//

#ifndef LANEWISE_SUBGRAPHIMPORTER_H
#define LANEWISE_SUBGRAPHIMPORTER_H

#include "ModelImporter.h"

namespace lanewise::tflite {

class SubgraphImporter {
public:
  SubgraphImporter(ModelImporter &model, const ModelFile &file,
                   const mlir::OpBuilder &position)
      : values(file.graph.tensorNames.size()), model(model), file(file),
        graph(file.graph), builder(position) {}

  /// Builds the nodes. `refuse` is called for each that fails, with whether its
  /// op has a rule, and returns whether to go on.
  void addNodes(llvm::ArrayRef<unsigned> nodes,
                llvm::function_ref<bool(unsigned node, llvm::StringRef reason,
                                        bool isKnown)>
                    refuse);
  /// Builds all nodes, for the node `caller`. Gives nothing after a failure.
  Tensors call(llvm::ArrayRef<Tensor> arguments, Node &caller);
  /// The value of a tensor that leaves the subgraph.
  mlir::FailureOr<mlir::Value> getOutput(unsigned tensor);

  mlir::Location getLoc(llvm::StringRef name) const;

  /// By tensor; null until it is made. Of a complex tensor, the real part.
  std::vector<mlir::Value> values;

private:
  mlir::LogicalResult addNode(unsigned index, const Rule &rule);
  mlir::LogicalResult readInputs(const Rule &rule, Node &n);
  Tensors convert(const Rule &rule, Node &n);
  void storeStates(const Rule &rule, Node &n);
  mlir::FailureOr<mlir::Value> getValue(unsigned tensor);
  mlir::FailureOr<mlir::Value> getState(unsigned tensor);
  mlir::FailureOr<mlir::Type> getResultElement(unsigned tensor);

  ModelImporter &model;
  const ModelFile &file;
  const SourceGraph &graph;
  mlir::OpBuilder builder;
  llvm::DenseMap<unsigned, mlir::Value> imaginaryParts;
  /// The results of the nodes that were refused.
  llvm::DenseSet<unsigned> missing;
  /// The last node that quantizes its data as it runs, or 0.
  unsigned lastDynamicRange = 0;
};

} // namespace lanewise::tflite

#endif // LANEWISE_SUBGRAPHIMPORTER_H
