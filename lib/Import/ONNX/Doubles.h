//===- Doubles.h - The tensors that a file has as float64 -------*- C++ -*-===//

#ifndef LANEWISE_DOUBLES_H
#define LANEWISE_DOUBLES_H

#include "NodeBuilder.h"

#include "llvm/ADT/StringMap.h"

namespace lanewise::onnx {

/// Tracks the tensors that the file has as float64, which exporters often leave
/// in models of `f32`. They are computed in `f32`. But a rounding error can
/// change the integer that a number is truncated to, so small constants are
/// also evaluated as doubles.
class Doubles {
public:
  bool contains(llvm::StringRef name) const { return tensors.contains(name); }
  void addConstant(llvm::StringRef name, llvm::ArrayRef<double> values);

  /// Records which outputs of a node that has been built are doubles. May
  /// replace `result`, the first output, by an exact constant, or refuse the
  /// node.
  void follow(const Node &node, NodeBuilder &n, Tensor &result);

private:
  using Values = llvm::SmallVector<double>;
  std::optional<Values> evaluate(const Node &node, NodeBuilder &n,
                                 Tensor result) const;

  llvm::StringMap<std::optional<Values>> tensors;
};

} // namespace lanewise::onnx

#endif // LANEWISE_DOUBLES_H
