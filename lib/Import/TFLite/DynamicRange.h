//===- DynamicRange.h - Float data with quantized weights -------*- C++ -*-===//

#ifndef LANEWISE_LIB_IMPORT_TFLITE_DYNAMICRANGE_H
#define LANEWISE_LIB_IMPORT_TFLITE_DYNAMICRANGE_H

#include "Node.h"

namespace lanewise::tflite {

/// How one of LiteRT's kernels quantizes its data, and scales its sums.
struct DynamicRange {
  /// The data's axes from this one on share a scale.
  int64_t firstSharedAxis;
  bool hasZeroPoint;
  /// Whether the sums are multiplied by the two scales in turn, and not by
  /// their product. The two round differently.
  bool scalesTwice = false;
  /// If null, the scales of the node's input 1 are used.
  Tensor weightScales = {};
};

/// Quantizes `x`, calls `multiply` with it and the weights to get plain sums,
/// and turns those into floats. The weights' scales run along the result's last
/// axis. `bias` may be null.
Tensor multiplyDynamically(
    Node &n, Tensor x, Tensor weights, Tensor bias, DynamicRange kind,
    llvm::function_ref<Tensor(mlir::Type, Tensor, Tensor)> multiply);

/// The stored values of an input, as LiteRT reads them beside floats:
/// signed, and with no zero point. Their scales may vary only along `axis`.
Tensor getDynamicWeights(Node &n, int64_t axis, unsigned input = 1);
/// Their scales, as a vector.
Tensor getDynamicScales(Node &n, unsigned input = 1);

} // namespace lanewise::tflite

#endif // LANEWISE_LIB_IMPORT_TFLITE_DYNAMICRANGE_H
