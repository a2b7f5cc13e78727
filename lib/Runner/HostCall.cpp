//===- HostCall.cpp - Calls a model that was compiled for the host --------===//

#include "ModelProcess.h"
#include "lanewise/Runner/CallArena.h"
#include "lanewise/Runner/Linker.h"
#include "lanewise/hosted.h"

#include <sys/mman.h>
#include <thread>

using namespace llvm;

namespace lanewise {

static lanewise_status makeHandles(const lanewise_model *descriptor,
                                   const CallArena &arena,
                                   std::vector<lanewise_tensor> &handles) {
  size_t inputCount = lanewise_model_input_count(descriptor);
  handles.resize(arena.getTensors().size());
  for (auto [index, handle, type, buffer] :
       enumerate(handles, arena.getTensorTypes(), arena.getTensors())) {
    lanewise_status status =
        index < inputCount
            ? lanewise_model_describe_input(descriptor, index, &handle)
            : lanewise_model_describe_output(descriptor, index - inputCount,
                                             nullptr, &handle);
    if (!status)
      status = lanewise_tensor_set_shape(&handle, type.getShape().data());
    if (buffer.bytes)
      copy(buffer.strides, handle.strides);
    if (!status)
      status = lanewise_tensor_wrap(&handle, arena.getBase() + buffer.offset,
                                    buffer.bytes);
    if (status)
      return status;
  }
  return LANEWISE_OK;
}

static bool protect(const CallArena &arena) {
  return !mprotect(arena.getBase(), arena.getBytes(), PROT_NONE) &&
         none_of(arena.getBuffers(), [&](const CallArena::Buffer &buffer) {
           return mprotect(arena.getBase() + buffer.pagesOffset,
                           buffer.pagesBytes, buffer.protection);
         });
}

Error callOnHost(const CompiledModel &model, const CallArena &arena) {
  auto object = LoadedObject::load(model.object.bytes);
  if (!object)
    return object.takeError();
  const auto *descriptor = static_cast<const lanewise_model *>(
      (*object)->lookup(model.interface.getDescriptorSymbol()));

  if (uint32_t lacking =
          descriptor->cpu_features & ~lanewise_get_cpu_features())
    return createStringError("this CPU lacks " + describeExtensions(lacking) +
                             ", which the code needs; leave --cpu out");

  std::vector<lanewise_tensor> handles;
  if (lanewise_status status = makeHandles(descriptor, arena, handles))
    return createStringError(lanewise_status_message(status));
  const CallArena::Buffer &workspace = arena.getWorkspace();
  lanewise_context context = lanewise_make_context(
      workspace.bytes ? arena.getBase() + workspace.offset : nullptr,
      workspace.bytes);
  if (const CallArena::Buffer *state = arena.getState()) {
    context.state = arena.getBase() + state->offset;
    context.state_bytes = state->bytes;
  }
  auto call = [&](decltype(lanewise_invoke) function) {
    size_t inputCount = lanewise_model_input_count(descriptor);
    return function(descriptor, handles.data(), inputCount,
                    handles.data() + inputCount, handles.size() - inputCount,
                    &context);
  };
  if (call(lanewise_validate))
    return createStringError(Twine(context.message));

  Expected<int> status = runModelProcess([&] {
    // Two threads at least, so that a small machine tries the shared code too.
    if (model.interface.entry.threads)
      context.parallel = lanewise_pool_parallel(lanewise_pool_create(
          std::max(std::thread::hardware_concurrency(), 2U)));
    return !protect(arena) || call(lanewise_invoke);
  });
  if (!status)
    return status.takeError();
  if (*status)
    return createStringError("cannot set up the guard pages");
  return Error::success();
}

} // namespace lanewise
