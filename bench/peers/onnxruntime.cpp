//===- onnxruntime.cpp - ONNX Runtime -------------------------------------===//
//
// ONNX Runtime on one thread, with its inputs and outputs bound beforehand.
//
//===----------------------------------------------------------------------===//

#include "harness.h"

#include <onnxruntime/onnxruntime_cxx_api.h>

static size_t elementBytes(ONNXTensorElementDataType type) {
  constexpr size_t bytes[] = {0, 4, 1, 1, 2, 2, 4,
                              8, 0, 1, 2, 8, 4, 8}; // by ONNX's numbers
  require(type < std::size(bytes) && bytes[type], "a known element type");
  return bytes[type];
}

static Ort::Value makeValue(const Ort::TypeInfo &info,
                            std::vector<Buffer> &buffers) {
  auto tensor = info.GetTensorTypeAndShapeInfo();
  std::vector<int64_t> shape = tensor.GetShape();
  ONNXTensorElementDataType type = tensor.GetElementType();
  Buffer buffer = buffers.emplace_back(
      allocate(tensor.GetElementCount() * elementBytes(type)));
  auto memory =
      Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
  return Ort::Value::CreateTensor(memory, buffer.data, buffer.bytes,
                                  shape.data(), shape.size(), type);
}

static Ort::Session createSession(const std::string &path) {
  static Ort::Env environment;
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1).SetInterOpNumThreads(1);
  return {environment, path.c_str(), options};
}

struct Model : Buffers {
  Ort::Session session;
  Ort::IoBinding binding;
  Ort::RunOptions options;

  explicit Model(const std::string &path)
      : session(createSession(path)), binding(session) {
    Ort::AllocatorWithDefaultOptions names;
    for (size_t i = 0; i < session.GetInputCount(); ++i)
      binding.BindInput(session.GetInputNameAllocated(i, names).get(),
                        makeValue(session.GetInputTypeInfo(i), inputs));
    for (size_t i = 0; i < session.GetOutputCount(); ++i)
      binding.BindOutput(session.GetOutputNameAllocated(i, names).get(),
                         makeValue(session.GetOutputTypeInfo(i), outputs));
  }
  void run() { session.Run(options, binding); }
};

int main(int argc, char **argv) { return measure<Model>(argc, argv); }
