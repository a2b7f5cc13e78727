//===- Partition.h - Finds and compiles the supported parts -----*- C++ -*-===//

#ifndef LANEWISE_ONNXRUNTIME_PARTITION_H
#define LANEWISE_ONNXRUNTIME_PARTITION_H

#include "Part.h"

namespace lanewise::ort {

struct Claim {
  std::vector<Ort::ConstNode> nodes;
  Part part;
};

/// ONNX Runtime cannot take back a node that it has given away, so a part is
/// claimed only once it has compiled. `logger` is told why the rest is left.
std::vector<Claim> compileSupportedParts(Ort::ConstGraph graph,
                                         const Options &options, bool savesCode,
                                         const Ort::Logger &logger);

} // namespace lanewise::ort

#endif // LANEWISE_ONNXRUNTIME_PARTITION_H
