//===- ModelImporter.h - What all subgraphs of a file share -----*- C++ -*-===//

#ifndef LANEWISE_MODELIMPORTER_H
#define LANEWISE_MODELIMPORTER_H

#include "Node.h"

#include "lanewise/Import/ImportedFunction.h"

namespace lanewise::tflite {

/// A resource variable's handle exists only while the model is imported. The
/// value that stands for it answers none of a `Tensor`'s queries.
Tensor makeHandle(Node &n, llvm::StringRef name);
bool isHandle(mlir::Value value);

class ModelImporter {
public:
  ModelImporter(mlir::OpBuilder &builder, const ModelFile &file,
                const ImportOptions &options, mlir::Location fileLoc);

  /// Null after an error.
  const ModelFile *getSubgraph(int64_t index, Node &n);
  /// Builds a subgraph where `n` stands. Gives nothing after a failure.
  Tensors callSubgraph(int64_t index, llvm::ArrayRef<Tensor> arguments,
                       Node &n);
  /// Runs a subgraph whose assignments give variables their first values.
  void initializeVariables(int64_t index, Node &n);

  Tensor readVariable(Tensor handle, Node &n);
  void assignVariable(Tensor handle, Tensor value, Node &n);
  /// Fails unless `n` runs exactly once in each call, as a change of state
  /// must.
  bool requireStraightLine(Node &n);

  const ImportOptions &options;
  mlir::Location fileLoc;
  ImportedFunction function;
  /// For the constants that must be made, and for those that may be.
  ConstantBudget tables, folding;
  /// By subgraph and tensor: the constants, and the states of the variable
  /// tensors.
  llvm::DenseMap<std::pair<const ModelFile *, unsigned>, mlir::Value> constants,
      variableTensors;
  /// By state, what the call has put there so far.
  llvm::DenseMap<mlir::Value, mlir::Value> latestValues;
  /// Counts the changes of state.
  int64_t assignments = 0;

private:
  struct Variable {
    mlir::Value first, latest;
    /// Only for one that a call reads before it assigns to it.
    mlir::BlockArgument state;
  };
  Variable *findVariable(Tensor handle, Node &n);

  std::map<int64_t, ModelFile> subgraphs;
  llvm::StringMap<Variable> variables;
  bool isInitializing = false;
  int64_t depth = 0;
  /// The ops and tensors of subgraphs, which may be built more than once.
  int64_t builtParts = 0;
};

} // namespace lanewise::tflite

#endif // LANEWISE_MODELIMPORTER_H
