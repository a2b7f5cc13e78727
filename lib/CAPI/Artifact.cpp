//===- Artifact.cpp - Reads and loads compiled models ---------------------===//

#include "Diagnostics.h"
#include "Handles.h"
#include "SavedObject.h"
#include "lanewise/Support/Diagnostics.h"

using namespace lanewise;
using namespace lanewise::capi;
using namespace mlir;

lanewise_compiler_status
lanewise_artifact_from_object(const lanewise_compiler *compiler,
                              const void *bytes, size_t size,
                              lanewise_artifact **artifact) {
  if (artifact)
    *artifact = nullptr;
  if (!artifact || (size && !bytes))
    return refuseArgument(compiler,
                          "the object or the artifact's place is NULL");
  std::unique_ptr<lanewise_artifact> made;
  std::string error;
  Outcome outcome = runContained([&] {
    made = std::make_unique<lanewise_artifact>();
    made->object.emplace(StringRef(static_cast<const char *>(bytes), size));
    llvm::Expected<SavedObject> saved = SavedObject::load(*made->object);
    if (!saved) {
      error = makePrintable(toString(saved.takeError()));
      return LANEWISE_COMPILER_REFUSED;
    }
    for (auto [output, axis, count] : saved->getCountedAxes())
      made->counts[{output, axis}] = int32_t(count);
    made->descriptorSymbol = std::move(saved->descriptorSymbol);
    made->loaded = std::move(saved->code);
    return LANEWISE_COMPILER_OK;
  });
  if (outcome.status == LANEWISE_COMPILER_OK)
    *artifact = made.release();
  return error.empty() ? finish(compiler, outcome)
                       : fail(compiler, outcome.status, error.c_str());
}

void lanewise_artifact_destroy(lanewise_artifact *artifact) { delete artifact; }

const void *lanewise_artifact_object(const lanewise_artifact *artifact,
                                     size_t *size) {
  bool exists = artifact && artifact->object;
  if (size)
    *size = exists ? artifact->object->size() : 0;
  return exists ? artifact->object->data() : nullptr;
}

const char *lanewise_artifact_header(const lanewise_artifact *artifact) {
  return artifact && artifact->header ? artifact->header->c_str() : nullptr;
}

const char *lanewise_artifact_text(const lanewise_artifact *artifact) {
  return artifact && artifact->text ? artifact->text->c_str() : nullptr;
}

lanewise_compiler_status
lanewise_artifact_load(lanewise_artifact *artifact,
                       const lanewise_compiler *compiler,
                       const lanewise_model **model) {
  if (model)
    *model = nullptr;
  if (!artifact || !model)
    return refuseArgument(compiler,
                          "the artifact or the model's place is NULL");
  if (artifact->descriptorSymbol.empty())
    return refuseArgument(compiler,
                          "only an object for the target 'host' can be loaded");
  std::string error;
  std::unique_lock lock(artifact->loading);
  Outcome outcome = runContained([&] {
    if (!artifact->loaded) {
      auto loaded = LoadedObject::load(*artifact->object);
      if (!loaded) {
        error = toString(loaded.takeError());
        return LANEWISE_COMPILER_INTERNAL_ERROR;
      }
      artifact->loaded = std::move(*loaded);
    }
    *model = static_cast<const lanewise_model *>(
        artifact->loaded->lookup(artifact->descriptorSymbol));
    return LANEWISE_COMPILER_OK;
  });
  lock.unlock();
  return error.empty() ? finish(compiler, outcome)
                       : fail(compiler, outcome.status, error.c_str());
}

int32_t lanewise_artifact_find_count(const lanewise_artifact *artifact,
                                     int32_t output, int32_t axis) {
  if (!artifact)
    return -1;
  auto found = artifact->counts.find({output, axis});
  return found == artifact->counts.end() ? -1 : found->second;
}
