//===- Doubles.h - The tensors that a file has as float64 -------*- C++ -*-===//

#ifndef LANEWISE_DOUBLES_H
#define LANEWISE_DOUBLES_H

#include "NodeBuilder.h"

#include "llvm/ADT/StringMap.h"

namespace lanewise::onnx {

/// Exporters leave float64 in models of `f32`. Such tensors are computed in
/// `f32`. But a last digit can change the integer that a number is cut to. So
/// small constants are also followed with all their digits.
class Doubles {
public:
  bool contains(llvm::StringRef name) const { return tensors.contains(name); }
  void addConstant(llvm::StringRef name, llvm::ArrayRef<double> values);

  /// Notes which outputs of a node that has been built are doubles. May put an
  /// exact constant in the place of `result`, the first, or refuse the node.
  void follow(const Node &node, NodeBuilder &n, Tensor &result);

private:
  using Values = llvm::SmallVector<double>;
  std::optional<Values> evaluate(const Node &node, NodeBuilder &n,
                                 Tensor result) const;

  llvm::StringMap<std::optional<Values>> tensors;
};

} // namespace lanewise::onnx

#endif // LANEWISE_DOUBLES_H
