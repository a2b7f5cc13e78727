//===- Part.h - A compiled part of ONNX Runtime's graph ---------*- C++ -*-===//

#ifndef LANEWISE_ONNXRUNTIME_PART_H
#define LANEWISE_ONNXRUNTIME_PART_H

#include "Compiler.h"

#include "core/session/onnxruntime_cxx_api.h"

namespace lanewise::ort {

inline constexpr const char *providerName = "LanewiseExecutionProvider";

struct Part {
  /// The graph's names of the code's inputs and outputs, counts aside.
  std::vector<std::string> inputs, outputs;
  Code code;
  /// If an input has an open size, the part as an ONNX model. The code may need
  /// two open sizes to be equal, where ONNX would also broadcast one of them.
  std::string source;
};

} // namespace lanewise::ort

#endif // LANEWISE_ONNXRUNTIME_PART_H
