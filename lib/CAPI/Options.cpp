//===- Options.cpp - The compiler's handle and its options ----------------===//

#include "Diagnostics.h"
#include "Handles.h"
#include "lanewise/Support/Diagnostics.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace lanewise;
using namespace lanewise::capi;
using namespace mlir;

template <typename T>
static llvm::Error choose(T &field, StringRef value,
                          ArrayRef<std::pair<StringRef, std::decay_t<T>>> all) {
  for (auto [spelling, meaning] : all) {
    if (spelling == value) {
      field = meaning;
      return llvm::Error::success();
    }
  }
  return llvm::createStringError("'" + value + "' is not one of " +
                                 llvm::join(llvm::make_first_range(all), ", "));
}

static llvm::Error setOption(lanewise_compiler &compiler, StringRef name,
                             StringRef value) {
  ModelArguments &model = compiler.model;
  CodeArguments &code = compiler.code;
  if (name == "numerics")
    return choose(code.fast, value, {{"exact", false}, {"fast", true}});
  if (name == "precision")
    return choose(code.halfPrecision, value, {{"f32", false}, {"f16", true}});
  if (name == "no-fusion")
    return choose(code.fusion, value, {{"true", false}, {"false", true}});
  if (bool *flag = StringSwitch<bool *>(name)
                       .Case("threads", &code.call.threads)
                       .Case("profile", &code.call.profile)
                       .Case("in-place", &code.call.inPlace)
                       .Case("strided", &code.call.strided)
                       .Case("archive", &compiler.archive)
                       .Case("shared", &compiler.shared)
                       .Default(nullptr))
    return choose(*flag, value, {{"true", true}, {"false", false}});
  if (name == "match")
    return choose(model.match, value,
                  {{"tflite-2.19", MatchedRuntime::TFLite219},
                   {"litert-2", MatchedRuntime::LiteRT2}});
  if (name == "emit")
    return choose(compiler.emit, value,
                  {{"lw", Stage::LW},
                   {"linalg", Stage::Linalg},
                   {"kernels", Stage::Kernels},
                   {"vector", Stage::Vector},
                   {"llvm", Stage::LLVM},
                   {"asm", Stage::Assembly}});

  if (name == "target")
    code.target = value;
  else if (name == "cpu")
    code.cpu = value;
  else if (name == "name")
    code.name = value;
  else if (name == "entry")
    model.entry = value;
  else if (name == "shape")
    model.shapes.emplace_back(value);
  else if (name == "constant")
    model.constants.emplace_back(value);
  else if (name == "image")
    model.images.emplace_back(value);
  else if (name == "state")
    model.states.emplace_back(value);
  else if (name == "custom-op")
    model.customOps.emplace_back(value);
  else if (name == "strided-axes")
    code.call.stridedAxes.emplace_back(value);
  else if (name == "inputs")
    model.cutInputs.emplace_back(value);
  else if (name == "outputs")
    model.cutOutputs.emplace_back(value);
  else
    return llvm::createStringError("there is no such option");
  return llvm::Error::success();
}

const char *lanewise_compiler_version() { return LANEWISE_VERSION; }

lanewise_compiler *
lanewise_compiler_create(lanewise_diagnostic_handler *handler, void *state) {
  lanewise_compiler *compiler = nullptr;
  runCatching([&] {
    compiler = new lanewise_compiler{handler, state};
    return LANEWISE_COMPILER_OK;
  });
  return compiler;
}

void lanewise_compiler_destroy(lanewise_compiler *compiler) { delete compiler; }

lanewise_compiler_status
lanewise_compiler_set_option(lanewise_compiler *compiler, const char *name,
                             const char *value) {
  if (!compiler || !name || !value)
    return refuseArgument(compiler, "an option's name or value is NULL");
  auto set = [&] {
    llvm::Error error = setOption(*compiler, name, value);
    if (!error)
      return LANEWISE_COMPILER_OK;
    std::string message =
        "option '" + std::string(name) + "': " + toString(std::move(error));
    return refuseArgument(compiler, makePrintable(message).c_str());
  };
  return finish(compiler, runCatching(set));
}
