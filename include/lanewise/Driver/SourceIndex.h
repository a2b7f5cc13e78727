//===- SourceIndex.h - The ops that a kernel was made from ------*- C++ -*-===//

#ifndef LANEWISE_DRIVER_SOURCEINDEX_H
#define LANEWISE_DRIVER_SOURCEINDEX_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <string>
#include <vector>

namespace lanewise {

/// An op of the model's file.
struct SourceOp {
  /// The op's name in that file, which may hold any bytes. An op without a name
  /// is called by its line.
  std::string name;
  /// The ops that it was imported as, such as "conv" and "clamp".
  std::vector<std::string> ops;
};

/// The ops of a model, found by the locations that kernels inherit from them.
class SourceIndex {
public:
  explicit SourceIndex(mlir::func::FuncOp source);

  /// The source ops that `location` is made of, in the model's order.
  std::vector<SourceOp> lookup(mlir::Location location) const;

private:
  std::vector<SourceOp> sources;
  llvm::DenseMap<mlir::Location, size_t> positions;
};

} // namespace lanewise

#endif // LANEWISE_DRIVER_SOURCEINDEX_H
