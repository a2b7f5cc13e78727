//===- Provider.cpp - Lanewise in one session of ONNX Runtime -------------===//

#include "Provider.h"

#include "Kernel.h"
#include "Partition.h"
#include "SavedCode.h"
#include "Status.h"

#include "core/session/onnxruntime_session_options_config_keys.h"

#include <functional>
#include <set>
#include <utility>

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

/// Throws if the session gives the provider an option that it does not have.
static Options getCompileOptions(Ort::ConstSessionOptions session) {
  OrtKeyValuePairs *entries = nullptr;
  Ort::ThrowOnError(
      Ort::GetApi().GetSessionOptionsConfigEntries(session, &entries));
  Options options;
  for (const auto &[key, value] :
       Ort::KeyValuePairs(entries).GetKeyValuePairs()) {
    if (!key.starts_with(optionPrefix))
      continue;
    std::string name = key.substr(optionPrefix.size());
    if (name == "cpu" || name == "numerics" || name == "precision")
      options.emplace_back(name, value);
    else if (name != "trust_saved_code")
      throw std::runtime_error("there is no option '" + name +
                               "'; the options are cpu, numerics, precision "
                               "and trust_saved_code");
  }
  std::ranges::sort(options);
  return options;
}

/// The outer initializers that the bodies of `nodes` read. When ONNX
/// Runtime saves a model, it drops those that no node lists as an input.
static std::vector<std::string>
listBodyInitializers(const std::vector<Ort::ConstNode> &nodes) {
  std::set<std::string> names;
  for (Ort::ConstNode node : nodes)
    for (Ort::ConstValueInfo value : node.GetImplicitInputs())
      if (value.IsConstantInitializer() || value.IsOptionalGraphInput())
        names.insert(value.GetName());
  return {names.begin(), names.end()};
}

Provider::Provider(Ort::ConstSessionOptions session, const OrtLogger *logger)
    : OrtEp{ORT_API_VERSION}, logger(logger),
      options(getCompileOptions(session)),
      savesCode(isOn(session, kOrtSessionOptionEpContextEnable)),
      trustsSavedCode(isOn(session, optionPrefix + "trust_saved_code")) {
  // A wrong value must fail the session. Later it would only leave all nodes.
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
          savedNodes[i] = savePart(part, fused.GetName(),
                                   std::exchange(provider.bodyInitializers, {}))
                              .release();
        kernels[i] = std::make_unique<Kernel>(std::move(part), fused).release();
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
  // The other nodes of a saved model were refused when it was made.
  if (!saved.empty())
    return;
  std::vector<Ort::ConstNode> left = graph.GetNodes();
  parts.clear();
  for (auto &[nodes, part] :
       compileSupportedParts(graph, options, savesCode, logger)) {
    claim(nodes, /*holdsConstants=*/true);
    parts.emplace(getLeastId(nodes), std::move(part));
    std::set<const OrtNode *> taken(nodes.begin(), nodes.end());
    std::erase_if(left,
                  [&](Ort::ConstNode node) { return taken.contains(node); });
  }
  bodyInitializers = listBodyInitializers(left);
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
