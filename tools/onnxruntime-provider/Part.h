//===- Part.h - A compiled part of ONNX Runtime's graph ---------*- C++ -*-===//

#ifndef LANEWISE_ONNXRUNTIME_PART_H
#define LANEWISE_ONNXRUNTIME_PART_H

#include "Compiler.h"

#include "core/session/onnxruntime_cxx_api.h"

namespace lanewise::ort {

inline constexpr const char *providerName = "LanewiseExecutionProvider";

/// An open size is -1.
using Shape = std::vector<int64_t>;

struct Part {
  /// The graph's names of the code's inputs and outputs, counts aside.
  std::vector<std::string> inputs, outputs;
  Code code;
  /// The part as an ONNX model, to compile it again for shapes that `code`
  /// refuses. It is empty if the inputs can have no other shapes.
  std::string source;
  Options options;
};

} // namespace lanewise::ort

#endif // LANEWISE_ONNXRUNTIME_PART_H
