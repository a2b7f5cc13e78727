//===- Status.h - Exceptions as ONNX Runtime's statuses ---------*- C++ -*-===//

#ifndef LANEWISE_ONNXRUNTIME_STATUS_H
#define LANEWISE_ONNXRUNTIME_STATUS_H

#include "core/session/onnxruntime_cxx_api.h"

namespace lanewise::ort {

/// Null unless `work` throws.
template <typename Work>
OrtStatus *getStatusOf(Work work) noexcept {
  try {
    work();
    return nullptr;
  } catch (const std::exception &error) {
    std::string message = std::string("Lanewise: ") + error.what();
    return Ort::GetApi().CreateStatus(ORT_FAIL, message.c_str());
  }
}

} // namespace lanewise::ort

#endif // LANEWISE_ONNXRUNTIME_STATUS_H
