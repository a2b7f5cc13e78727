//===- Arguments.h - What the commands' flags mean --------------*- C++ -*-===//
//
// Every failure comes with an error.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_DRIVER_ARGUMENTS_H
#define LANEWISE_DRIVER_ARGUMENTS_H

#include "lanewise/Driver/Compiler.h"
#include "lanewise/Reference/Interpreter.h"

namespace lanewise {

/// The flags that say which graph to take from which file.
struct ModelArguments {
  std::string path;
  std::string entry;
  /// Each is "NAME=1x2x3".
  std::vector<std::string> shapes;
  /// Each is "NAME=FILE.npy" or "NAME=1,2,3".
  std::vector<std::string> constants;
  std::vector<std::string> cutInputs;
  std::vector<std::string> cutOutputs;
  MatchedRuntime match = MatchedRuntime::TFLite219;
  bool fast = false;
  /// If set, stands for the bytes of the file, which need not exist.
  std::optional<llvm::StringRef> contents;
  /// Each is "INPUT=OUTPUT".
  std::vector<std::string> states;
  /// Each is "OP=FUNCTION".
  std::vector<std::string> customOps;
  /// Each is "NAME=nv12:1280x720", with any settings.
  std::vector<std::string> images;

  struct Later {
    std::string path;
    std::optional<std::string> contents;
  };
  /// The rest of a chain: each model takes the outputs of the one before.
  std::vector<Later> laterModels;
  /// The MLIR models that are the bodies of declared functions, by name. See
  /// `ImportOptions::functions`.
  std::map<std::string, std::string> functions;

  /// The paths of all the models of the chain.
  std::vector<std::string> getPaths() const;
};

/// The flags that say what code to make of it.
struct CodeArguments {
  /// The target that interprets the graph, and makes no code.
  static constexpr llvm::StringLiteral reference = "reference";

  std::string target = Target::defaultName.str();
  std::string cpu;
  /// Empty leaves the choice to the command.
  std::string name;
  bool fast = false;
  bool fusion = true;
  CallOptions call;
  bool halfPrecision = false;
  /// Which of the CPUs that `cpu` lists is run. Empty leaves that to the
  /// command.
  std::string variant;
  /// Whether each tensor that is given or returned has one more first axis,
  /// with an entry for each call.
  bool calls = false;
};

mlir::FailureOr<Model> loadModel(const ModelArguments &arguments,
                                 mlir::MLIRContext &context);

/// Reports which nodes of one TFLite or ONNX model are supported.
mlir::FailureOr<Survey> surveyModel(const ModelArguments &arguments,
                                    mlir::MLIRContext &context);

struct ModelWithInputs {
  Model model;
  /// One for each input of the signature, with its element type.
  std::vector<TensorValue> inputs;
};

/// Reads the input tensors, and loads the model for them: their shapes fix the
/// model's open dimensions where its format needs that. `inputFiles` are as in
/// `assignFiles`, and `calls` is as in `CodeArguments`.
mlir::FailureOr<ModelWithInputs>
loadModelWithInputs(const ModelArguments &arguments,
                    llvm::ArrayRef<std::string> inputFiles,
                    mlir::MLIRContext &context, bool calls = false);

/// Returns a path for each of `names`. Each of `files` is "NAME=PATH", or a
/// plain path, which goes to the first name that has none. Unless `requireAll`,
/// names may get an empty path when all files are named. `flag` is for errors.
mlir::FailureOr<std::vector<std::string>>
assignFiles(llvm::ArrayRef<std::string> files,
            llvm::ArrayRef<std::string> names, llvm::StringRef flag,
            bool requireAll, mlir::Location model);

/// Reads a `.npy`, PNG or JPEG file that must fit `port`. `role` is "input" or
/// "output", for errors.
mlir::FailureOr<TensorValue> readTensor(llvm::StringRef path, const Port &port,
                                        llvm::StringRef role);

mlir::FailureOr<CompileOptions>
getCompileOptions(const CodeArguments &arguments, mlir::Location model);

} // namespace lanewise

#endif // LANEWISE_DRIVER_ARGUMENTS_H
