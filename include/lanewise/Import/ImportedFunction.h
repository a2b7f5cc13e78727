//===- ImportedFunction.h - The function that importers fill ----*- C++ -*-===//

#ifndef LANEWISE_IMPORT_IMPORTEDFUNCTION_H
#define LANEWISE_IMPORT_IMPORTEDFUNCTION_H

#include "lanewise/Import/GraphSizes.h"
#include "lanewise/Import/Import.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/MapVector.h"

namespace lanewise {

/// The `@main` of a module under construction. Its type is set once, at the
/// end, since the context would keep every intermediate function type.
class ImportedFunction {
public:
  /// Leaves `builder` at the end of the function's body.
  ImportedFunction(mlir::OpBuilder &builder, mlir::Location file);

  mlir::Block &getBody() { return function.front(); }
  mlir::Value addInput(llvm::StringRef name, mlir::Type type,
                       mlir::Location loc, const ImportOptions &options = {});
  lw::GraphSizes &getSizes() { return sizes; }

  /// A tensor that is kept between calls. All inputs must have been added.
  /// Without `initial`, a constant, it starts as real zero.
  mlir::BlockArgument addState(mlir::RankedTensorType type, mlir::Location loc,
                               mlir::Value initial = nullptr);
  /// Sets the value that a call leaves in `state`. A state that never gets one
  /// becomes a constant.
  void setNextState(mlir::BlockArgument state, mlir::Value next);

  void addOutput(llvm::StringRef name, mlir::Value value);

  /// Adds the `func.return`, erases the ops that it does not need, and hands
  /// over the module. Returns null after an error.
  mlir::OwningOpRef<mlir::ModuleOp> finish();

private:
  mlir::DictionaryAttr getNameAttr(llvm::StringRef name);
  /// Pads each output whose length depends on the data to its largest length,
  /// and adds an output that holds the real length.
  mlir::LogicalResult addCounts();

  mlir::OwningOpRef<mlir::ModuleOp> module;
  mlir::func::FuncOp function;
  lw::GraphSizes sizes;
  llvm::SmallVector<mlir::DictionaryAttr> inputNames, outputNames;
  llvm::SmallVector<mlir::Value> outputs;
  struct State {
    mlir::DenseElementsAttr first;
    mlir::Value next;
  };
  llvm::MapVector<mlir::BlockArgument, State> states;
};

/// Erases the ops whose results are not used, also in branches and loops.
void eraseUnusedOps(mlir::Block &block);

/// Makes state of the inputs and outputs that `options.states` pairs.
mlir::LogicalResult tieStates(mlir::func::FuncOp entry,
                              const ImportOptions &options,
                              mlir::Location file);

} // namespace lanewise

#endif // LANEWISE_IMPORT_IMPORTEDFUNCTION_H
