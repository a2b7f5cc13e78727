//===- Quantization.h - ONNX's scales and zero points -----------*- C++ -*-===//
//
// ONNX's tensors are plain integers, with scales beside them. They take a
// quantized type only around the ops that need one.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_LIB_IMPORT_ONNX_QUANTIZATION_H
#define LANEWISE_LIB_IMPORT_ONNX_QUANTIZATION_H

#include "NodeBuilder.h"

namespace lanewise::onnx {

/// The type that constant `scale` and `zeroPoint` give to `storage`; along
/// `axis` if they are several. Either may be null, for 1 and 0. A scale that is
/// not positive becomes its `lw::getStandInScale`.
mlir::Type readQuantizedType(NodeBuilder &n, mlir::Type storage, Tensor scale,
                             Tensor zeroPoint, int64_t axis);

/// Rounds `quotient` with ties to even, adds `zeroPoint` and saturates.
Tensor roundToStorage(Tensor quotient, Tensor zeroPoint, mlir::Type storage);

} // namespace lanewise::onnx

#endif // LANEWISE_LIB_IMPORT_ONNX_QUANTIZATION_H
