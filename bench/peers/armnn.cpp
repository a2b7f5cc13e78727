//===- armnn.cpp - Arm NN on Compute Library ------------------------------===//
//
// Arm NN on its Compute Library backend: one thread, and fast math, which
// allows Winograd.
//
//===----------------------------------------------------------------------===//

#include "harness.h"

#include <armnn/ArmNN.hpp>
#include <armnnTfLiteParser/ITfLiteParser.hpp>

static armnn::IRuntime *sharedRuntime() {
  armnn::IRuntime::CreationOptions options;
  options.m_DynamicBackendsPath = getenv("ARMNN_BACKENDS");
  static armnn::IRuntimePtr runtime = armnn::IRuntime::Create(options);
  return runtime.get();
}

struct Model : Buffers {
  armnn::IRuntime *runtime = sharedRuntime();
  armnn::NetworkId id;
  armnn::InputTensors in;
  armnn::OutputTensors out;

  explicit Model(const std::string &path) {
    auto parser = armnnTfLiteParser::ITfLiteParser::Create();
    auto network = parser->CreateNetworkFromBinaryFile(path.c_str());
    armnn::OptimizerOptionsOpaque options;
    options.AddModelOption(
        {"CpuAcc", {{"FastMathEnabled", true}, {"NumberOfThreads", 1U}}});
    std::vector<std::string> messages;
    auto plan = armnn::Optimize(*network, {"CpuAcc"}, runtime->GetDeviceSpec(),
                                options, messages);
    require(runtime->LoadNetwork(id, std::move(plan)) == armnn::Status::Success,
            "LoadNetwork");
    for (const std::string &name : parser->GetSubgraphInputTensorNames(0)) {
      auto [binding, type] = parser->GetNetworkInputBindingInfo(0, name);
      type.SetConstant();
      in.push_back(
          {binding,
           {type, inputs.emplace_back(allocate(type.GetNumBytes())).data}});
    }
    for (const std::string &name : parser->GetSubgraphOutputTensorNames(0)) {
      auto [binding, type] = parser->GetNetworkOutputBindingInfo(0, name);
      out.push_back(
          {binding,
           {type, outputs.emplace_back(allocate(type.GetNumBytes())).data}});
    }
  }
  void run() {
    require(runtime->EnqueueWorkload(id, in, out) == armnn::Status::Success,
            "EnqueueWorkload");
  }
};

int main(int argc, char **argv) { return measure<Model>(argc, argv); }
