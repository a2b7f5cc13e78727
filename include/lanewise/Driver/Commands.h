//===- Commands.h - The subcommands of the lanewise tool --------*- C++ -*-===//

#ifndef LANEWISE_DRIVER_COMMANDS_H
#define LANEWISE_DRIVER_COMMANDS_H

#include "lanewise/Driver/Arguments.h"
#include "lanewise/Runner/Runner.h"

namespace lanewise {

/// Each command reports its failure through the context's diagnostics.
struct Command {
  mlir::MLIRContext &context;
  ModelArguments model;
  CodeArguments code;

  /// Writes an object and its header, or else the text of a stage.
  mlir::LogicalResult compile(llvm::StringRef output,
                              std::optional<Stage> emit) const;

  mlir::LogicalResult run(llvm::ArrayRef<std::string> inputFiles,
                          llvm::ArrayRef<std::string> outputFiles,
                          GuardSide guard) const;

  /// Compiles the model and describes it, but writes no file.
  mlir::LogicalResult check(llvm::raw_ostream &out) const;
};

/// A model that is compiled for a target that can be run here.
struct Runnable {
  static mlir::FailureOr<Runnable> compile(const Model &model,
                                           const CodeArguments &code);

  /// Runs the code for the CPU `variant`. If that is empty, the object's own
  /// dispatcher chooses.
  mlir::FailureOr<std::vector<TensorValue>>
  run(llvm::ArrayRef<TensorValue> inputs, llvm::StringRef variant,
      GuardSide guard);

  CompiledModel compiled;
  Target target;
  mlir::Location file;
  /// As in `CodeArguments`.
  bool calls = false;
};

/// Interprets the model, or compiles and runs it, as `code.target` says.
mlir::FailureOr<std::vector<TensorValue>>
execute(const Model &model, llvm::ArrayRef<TensorValue> inputs,
        const CodeArguments &code, GuardSide guard = GuardSide::End);

} // namespace lanewise

#endif // LANEWISE_DRIVER_COMMANDS_H
