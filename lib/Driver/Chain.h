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

  /// `options` hold all flags but `--constant` and `--image`, which are read
  /// from `arguments`.
  static mlir::FailureOr<ModelChain> open(const ModelArguments &arguments,
                                          const ImportOptions &options,
                                          mlir::MLIRContext &context);

  Link &getFirst() { return links.front(); }
  /// The inputs that the caller feeds: those of the first model, without its
  /// constants and state. An input that `--image` names is replaced by the
  /// planes of its frame.
  mlir::FailureOr<DeclaredInputs> listInputs() const;
  bool isFrame(llvm::StringRef input) const;
  /// The format of the frame that this input is made from, or else "".
  llvm::StringRef getFrameFormat(llvm::StringRef input) const;

  /// Joins the whole chain into one model: the conversion of each frame, then
  /// `first`, which was loaded from `getFirst()`, and then the later models.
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
