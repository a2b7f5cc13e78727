//===- Kernel.h - Runs a compiled part for ONNX Runtime ---------*- C++ -*-===//

#ifndef LANEWISE_ONNXRUNTIME_KERNEL_H
#define LANEWISE_ONNXRUNTIME_KERNEL_H

#include "Part.h"
#include "lanewise/runtime.h"

#include <mutex>
#include <optional>

namespace lanewise::ort {

/// Threads may run it at once.
class Kernel : public OrtNodeComputeInfo {
public:
  /// `fused` is the node that has taken the part's place.
  Kernel(Part compiled, Ort::ConstNode fused, Options options);

private:
  using Tensors = std::vector<lanewise_tensor>;

  Tensors getInputs(Ort::KernelContext call) const;
  const Code &chooseCode(const Tensors &inputs);
  void invoke(const Code &code, const Tensors &inputs, const Tensors &outputs,
              Ort::KernelContext call);
  void run(Ort::KernelContext call);

  Part part;
  Options options;
  /// For each of the part's tensors, its place among the fused node's.
  std::vector<size_t> inputPlaces;
  std::vector<std::optional<size_t>> outputPlaces;

  std::mutex mutex;
  /// By the shapes of the inputs, for those that the part's own code refuses.
  std::map<std::vector<std::vector<int64_t>>, Code> specialized;
  /// Those of finished calls, which spare the next its page faults.
  std::vector<std::vector<char>> idleWorkspaces;
};

} // namespace lanewise::ort

#endif // LANEWISE_ONNXRUNTIME_KERNEL_H
