//===- CustomOps.h - Nodes that a user's C function computes ----*- C++ -*-===//

#ifndef LANEWISE_CUSTOMOPS_H
#define LANEWISE_CUSTOMOPS_H

#include "NodeBuilder.h"

namespace lanewise::onnx {

/// The function that `--custom-op` gives the node's op, with or without its
/// domain.
std::optional<llvm::StringRef> findCustomFunction(const Node &node,
                                                  const ImportOptions &options);

/// The file must declare the outputs. `namedSizes` gives their open dimensions.
Tensor callCustomFunction(llvm::StringRef function, const Node &node,
                          const Model &model,
                          const llvm::StringMap<Size> &namedSizes,
                          NodeBuilder &n);

} // namespace lanewise::onnx

#endif // LANEWISE_CUSTOMOPS_H
