//===- Compiler.cpp - The compiler's C API, with exceptions ---------------===//

#include "Compiler.h"

#include <stdexcept>
#include <utility>

namespace lanewise::ort {

static constexpr const char *fileName = "part.onnx";

static void keepError(void *state, const lanewise_diagnostic *diagnostic) {
  std::string &errors = *static_cast<std::string *>(state);
  if (diagnostic->severity == LANEWISE_SEVERITY_ERROR)
    errors.append(errors.empty() ? "" : "\n").append(diagnostic->message);
}

Compiler::Compiler(const Options &options)
    : handle(lanewise_compiler_create(keepError, &errors),
             lanewise_compiler_destroy) {
  if (!handle)
    throw std::bad_alloc();
  setOption("target", "host");
  setOption("threads", "true");
  for (const auto &[name, value] : options)
    setOption(name, value);
}

void Compiler::check(lanewise_compiler_status status) {
  if (status)
    throw std::runtime_error(std::exchange(errors, ""));
}

void Compiler::setOption(const std::string &name, const std::string &value) {
  check(
      lanewise_compiler_set_option(handle.get(), name.c_str(), value.c_str()));
}

void Compiler::setShape(const std::string &input,
                        const std::vector<int64_t> &shape) {
  std::string sizes;
  for (int64_t size : shape)
    sizes.append(sizes.empty() ? "" : "x")
        .append(size < 0 ? "?" : std::to_string(size));
  setOption("shape", input + "=" + sizes);
}

std::map<std::string, std::string> Compiler::listNodes(std::string_view model) {
  std::map<std::string, std::string> reasons;
  auto keep = [](void *state, const lanewise_node *node) {
    static_cast<decltype(reasons) *>(state)->emplace(node->name, node->reason);
  };
  check(lanewise_list_nodes(handle.get(), fileName, model.data(), model.size(),
                            keep, &reasons));
  return reasons;
}

Code Compiler::link(lanewise_artifact *artifact) {
  Code code = {{artifact, lanewise_artifact_destroy}};
  check(lanewise_artifact_load(artifact, handle.get(), &code.model));
  return code;
}

Code Compiler::compile(std::string_view model) {
  lanewise_artifact *artifact = nullptr;
  check(lanewise_compile(handle.get(), fileName, model.data(), model.size(),
                         &artifact));
  return link(artifact);
}

Code Compiler::load(std::string_view object) {
  lanewise_artifact *artifact = nullptr;
  check(lanewise_artifact_from_object(handle.get(), object.data(),
                                      object.size(), &artifact));
  return link(artifact);
}

} // namespace lanewise::ort
