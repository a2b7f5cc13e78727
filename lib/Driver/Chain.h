//===- Chain.h - The models and frames of one command -----------*- C++ -*-===//

#ifndef LANEWISE_LIB_DRIVER_CHAIN_H
#define LANEWISE_LIB_DRIVER_CHAIN_H

#include "lanewise/Driver/Arguments.h"
#include "lanewise/Import/Image.h"

namespace lanewise {

/// The files that a command names, each with the flags that are meant for it.
/// Every failure comes with an error.
class ModelChain {
public:
  struct Link {
    std::string path;
    ModelFile file;
    ImportOptions options;
  };

  /// `options` hold the flags, all but `--constant` and `--image`.
  static mlir::FailureOr<ModelChain> open(const ModelArguments &arguments,
                                          const ImportOptions &options,
                                          mlir::MLIRContext &context);

  Link &getFirst() { return links.front(); }
  /// What the caller gives: the first model's inputs, but for its constants and
  /// its state, and with frames in the place of pictures.
  mlir::FailureOr<DeclaredInputs> listInputs() const;
  bool isFrame(llvm::StringRef input) const;
  /// The format of the frame that this input is made from, or else "".
  llvm::StringRef getFrameFormat(llvm::StringRef input) const;

  /// Puts the frames before the first model, and the other models after it.
  mlir::FailureOr<Model> complete(Model first) const;

private:
  explicit ModelChain(mlir::Location location) : location(location) {}

  mlir::LogicalResult dealOutFlags(const ModelArguments &arguments,
                                   const ImportOptions &options);
  mlir::LogicalResult addImage(llvm::StringRef argument);

  mlir::Location location;
  std::vector<Link> links;
  std::vector<ImageOptions> images;
};

} // namespace lanewise

#endif // LANEWISE_LIB_DRIVER_CHAIN_H
