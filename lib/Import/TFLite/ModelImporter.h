//===- ModelImporter.h - What all subgraphs of a file share -----*- C++ -*-===//

#ifndef LANEWISE_MODELIMPORTER_H
#define LANEWISE_MODELIMPORTER_H

#include "Node.h"

#include "lanewise/Import/ImportedFunction.h"

namespace lanewise::tflite {

/// A resource variable's handle exists only while the model is imported. Its
/// value is a placeholder of `NoneType`, so do not call `Tensor`'s queries on
/// it.
Tensor makeHandle(Node &n, llvm::StringRef name);
bool isHandle(mlir::Value value);

class ModelImporter {
public:
  ModelImporter(mlir::OpBuilder &builder, const ModelFile &file,
                const ImportOptions &options, mlir::Location fileLoc);

  /// Null after an error.
  const ModelFile *getSubgraph(int64_t index, Node &n);
  /// Builds a subgraph at `n`'s insertion point. Returns nothing after a
  /// failure.
  Tensors callSubgraph(int64_t index, llvm::ArrayRef<Tensor> arguments,
                       Node &n);
  /// Runs a subgraph whose assignments give variables their first values.
  void initializeVariables(int64_t index, Node &n);

  Tensor readVariable(Tensor handle, Node &n);
  void assignVariable(Tensor handle, Tensor value, Node &n);
  /// Fails if `n` is inside a branch or a loop, where state cannot be changed.
  /// Also increments `assignments`.
  bool requireStraightLine(Node &n);

  const ImportOptions &options;
  mlir::Location fileLoc;
  ImportedFunction function;
  /// `tables` limits the constants that a rule cannot do without, and `folding`
  /// those that come of folding, which is optional.
  ConstantBudget tables, folding;
  /// By subgraph and tensor: the constants, and the states of the variable
  /// tensors.
  llvm::DenseMap<std::pair<const ModelFile *, unsigned>, mlir::Value> constants,
      variableTensors;
  /// The value most recently assigned to each state.
  llvm::DenseMap<mlir::Value, mlir::Value> latestValues;
  /// Counts the changes of state.
  int64_t assignments = 0;

private:
  struct Variable {
    mlir::Value first, latest;
    /// Set only if a call reads the variable before it assigns to it. Otherwise
    /// nothing needs to be kept between calls.
    mlir::BlockArgument state;
  };
  Variable *findVariable(Tensor handle, Node &n);

  std::map<int64_t, ModelFile> subgraphs;
  llvm::StringMap<Variable> variables;
  bool isInitializing = false;
  int64_t depth = 0;
  /// Counts the ops and tensors built for subgraphs, each time that one is
  /// built.
  int64_t builtParts = 0;
};

} // namespace lanewise::tflite

#endif // LANEWISE_MODELIMPORTER_H
