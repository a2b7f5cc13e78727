//===- Kernel.h - Runs a compiled part for ONNX Runtime ---------*- C++ -*-===//

#ifndef LANEWISE_ONNXRUNTIME_KERNEL_H
#define LANEWISE_ONNXRUNTIME_KERNEL_H

#include "Part.h"
#include "lanewise/runtime.h"

#include <deque>
#include <mutex>
#include <optional>

namespace lanewise::ort {

/// Threads may run it at once.
class Kernel : public OrtNodeComputeInfo {
public:
  /// `fused` is the node that has taken the part's place.
  Kernel(Part compiled, Ort::ConstNode fused);

private:
  using Tensors = std::vector<lanewise_tensor>;

  Tensors getInputs(Ort::KernelContext call) const;
  Code chooseCode(const Tensors &inputs);
  Code compileVariant(const Tensors &inputs) const;
  void invoke(const Code &code, const Tensors &inputs, const Tensors &outputs,
              Ort::KernelContext call);
  void run(Ort::KernelContext call);

  Part part;
  /// For each of the part's tensors, its place among the fused node's.
  std::vector<size_t> inputPlaces;
  std::vector<std::optional<size_t>> outputPlaces;

  /// Held while a variant is looked up or compiled.
  std::mutex variantMutex;
  /// Code for shapes that the part's own code refuses, last used first.
  std::deque<Code> variants;

  std::mutex workspaceMutex;
  /// Workspaces of finished calls. Using one again avoids page faults.
  std::vector<std::vector<char>> idleWorkspaces;
};

} // namespace lanewise::ort

#endif // LANEWISE_ONNXRUNTIME_KERNEL_H
