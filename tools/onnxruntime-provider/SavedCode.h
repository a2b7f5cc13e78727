//===- SavedCode.h - A compiled part as an EPContext node -------*- C++ -*-===//

#ifndef LANEWISE_ONNXRUNTIME_SAVEDCODE_H
#define LANEWISE_ONNXRUNTIME_SAVEDCODE_H

#include "Part.h"

namespace lanewise::ort {

/// The node also lists `initializers` as inputs, but does not read them.
Ort::Node savePart(const Part &part, const std::string &name,
                   const std::vector<std::string> &initializers);

/// Whether `savePart` made the node.
bool holdsSavedCode(Ort::ConstNode node);

/// Throws if the code is damaged, or is not for this machine.
Part restorePart(Ort::ConstNode node);

} // namespace lanewise::ort

#endif // LANEWISE_ONNXRUNTIME_SAVEDCODE_H
