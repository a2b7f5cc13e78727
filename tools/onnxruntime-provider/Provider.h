//===- Provider.h - Lanewise in one session of ONNX Runtime -----*- C++ -*-===//

#ifndef LANEWISE_ONNXRUNTIME_PROVIDER_H
#define LANEWISE_ONNXRUNTIME_PROVIDER_H

#include "Part.h"

namespace lanewise::ort {

class Provider : public OrtEp {
public:
  /// Throws if an option is wrong.
  Provider(Ort::ConstSessionOptions session, const OrtLogger *logger);

private:
  void claimNodes(Ort::ConstGraph graph, OrtEpGraphSupportInfo *claims);
  Part takePart(Ort::ConstGraph graph);

  Ort::Logger logger;
  Options options;
  bool savesCode, trustsSavedCode;
  /// Parts that are claimed but not yet handed over, by their least node id.
  std::map<size_t, Part> parts;
  /// What the next saved node must list, so that the saved model keeps it.
  std::vector<std::string> bodyInitializers;
};

} // namespace lanewise::ort

#endif // LANEWISE_ONNXRUNTIME_PROVIDER_H
