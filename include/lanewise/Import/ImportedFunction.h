//===- ImportedFunction.h - The function that importers fill ----*- C++ -*-===//

#ifndef LANEWISE_IMPORT_IMPORTEDFUNCTION_H
#define LANEWISE_IMPORT_IMPORTEDFUNCTION_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace lanewise {

/// A module's `@main`. Its type is set once, at the end: MLIR would keep a copy
/// for each port that is added.
class ImportedFunction {
public:
  /// Leaves `builder` at the end of the function's body.
  ImportedFunction(mlir::OpBuilder &builder, mlir::Location file);

  mlir::Block &getBody() { return function.front(); }
  mlir::Value addInput(llvm::StringRef name, mlir::Type type,
                       mlir::Location loc);
  void addOutput(llvm::StringRef name, mlir::Value value);

  /// Returns the outputs, and gives the module away.
  mlir::OwningOpRef<mlir::ModuleOp> finish();

private:
  mlir::DictionaryAttr getNameAttr(llvm::StringRef name);

  mlir::OwningOpRef<mlir::ModuleOp> module;
  mlir::func::FuncOp function;
  llvm::SmallVector<mlir::DictionaryAttr> inputNames, outputNames;
  llvm::SmallVector<mlir::Value> outputs;
};

} // namespace lanewise

#endif // LANEWISE_IMPORT_IMPORTEDFUNCTION_H
