//===- Provider.cpp - Lanewise in one session of ONNX Runtime -------------===//

#include "Provider.h"

#include "Kernel.h"
#include "Partition.h"
#include "SavedCode.h"
#include "Status.h"

#include "core/session/onnxruntime_session_options_config_keys.h"

#include <functional>

namespace lanewise::ort {

/// ONNX Runtime puts this before the name of each of a provider's options.
static const std::string optionPrefix = "ep.lanewiseexecutionprovider.";

static bool isOn(Ort::ConstSessionOptions session, const std::string &key) {
  return session.GetConfigEntryOrDefault(key.c_str(), "0") == "1";
}

static size_t getLeastId(const std::vector<Ort::ConstNode> &nodes) {
  size_t least = SIZE_MAX;
  for (Ort::ConstNode node : nodes)
    least = std::min(least, node.GetId());
  return least;
}

Provider::Provider(Ort::ConstSessionOptions session, const OrtLogger *logger)
    : OrtEp{ORT_API_VERSION}, logger(logger),
      savesCode(isOn(session, kOrtSessionOptionEpContextEnable)),
      trustsSavedCode(isOn(session, optionPrefix + "trust_saved_code")) {
  for (const char *name : {"cpu", "numerics", "precision"})
    if (std::string key = optionPrefix + name;
        session.HasConfigEntry(key.c_str()))
      options.emplace_back(name, session.GetConfigEntry(key.c_str()));
  // A wrong option fails here, and does not just leave all nodes.
  Compiler trial(options);

  GetName = [](const OrtEp *) noexcept { return providerName; };
  GetCapability = [](OrtEp *self, const OrtGraph *graph,
                     OrtEpGraphSupportInfo *claims) noexcept {
    return getStatusOf([&] {
      static_cast<Provider *>(self)->claimNodes(Ort::ConstGraph(graph), claims);
    });
  };
  Compile = [](OrtEp *self, const OrtGraph **graphs, const OrtNode **fusedNodes,
               size_t count, OrtNodeComputeInfo **kernels,
               OrtNode **savedNodes) noexcept {
    Provider &provider = *static_cast<Provider *>(self);
    return getStatusOf([&] {
      for (size_t i = 0; i < count; ++i) {
        Ort::ConstNode fused(fusedNodes[i]);
        Part part = provider.takePart(Ort::ConstGraph(graphs[i]));
        if (provider.savesCode)
          savedNodes[i] = savePart(part, fused.GetName()).release();
        kernels[i] =
            std::make_unique<Kernel>(std::move(part), fused, provider.options)
                .release();
      }
    });
  };
  ReleaseNodeComputeInfos = [](OrtEp *, OrtNodeComputeInfo **kernels,
                               size_t count) noexcept {
    for (size_t i = 0; i < count; ++i)
      delete static_cast<Kernel *>(kernels[i]);
  };
}

void Provider::claimNodes(Ort::ConstGraph graph,
                          OrtEpGraphSupportInfo *claims) {
  // The bodies of branches and loops stay with their nodes.
  if (graph.GetParentNode())
    return;
  auto claim = [&](const std::vector<Ort::ConstNode> &group,
                   bool holdsConstants) {
    std::vector<const OrtNode *> nodes(group.begin(), group.end());
    OrtNodeFusionOptions fusion = {ORT_API_VERSION, holdsConstants};
    Ort::ThrowOnError(Ort::GetEpApi().EpGraphSupportInfo_AddNodesToFuse(
        claims, nodes.data(), nodes.size(), &fusion));
  };
  // Saved code is read later, since ONNX Runtime only logs an error from here.
  std::vector<Ort::ConstNode> saved = graph.GetNodes();
  std::erase_if(saved, std::not_fn(holdsSavedCode));
  for (Ort::ConstNode node : saved)
    claim({node}, /*holdsConstants=*/false);
  // The nodes around it were left when it was saved.
  if (!saved.empty())
    return;
  parts.clear();
  for (auto &[nodes, part] : compileSupportedParts(graph, options, logger)) {
    claim(nodes, /*holdsConstants=*/true);
    parts.emplace(getLeastId(nodes), std::move(part));
  }
}

Part Provider::takePart(Ort::ConstGraph graph) {
  if (Ort::ConstNode node = graph.GetNodes().front(); holdsSavedCode(node)) {
    if (!trustsSavedCode)
      throw std::runtime_error(
          "the model holds machine code; if you trust where it came from, set "
          "the provider's option trust_saved_code to 1");
    return restorePart(node);
  }
  auto entry = parts.extract(getLeastId(graph.GetNodes()));
  if (!entry)
    throw std::runtime_error("it was given nodes that it did not ask for");
  return std::move(entry.mapped());
}

} // namespace lanewise::ort
