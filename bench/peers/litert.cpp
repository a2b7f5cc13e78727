//===- litert.cpp - LiteRT with XNNPACK -----------------------------------===//
//
// LiteRT on its CPU accelerator, which is XNNPACK on one thread, and its own
// kernels for the rest.
//
//===----------------------------------------------------------------------===//

#include "harness.h"

// The part of LiteRT 2.4's C interface that is used; its wheel has no headers.
// 0 is success.
using Handle = void *;
struct TensorType {
  alignas(8) char opaque[256];
};
extern "C" {
int LiteRtCreateEnvironment(int optionCount, void *options,
                            Handle *environment);
int LiteRtCreateModelFromFile(Handle environment, const char *path,
                              Handle *model);
int LiteRtCreateOptions(Handle *options);
int LiteRtSetOptionsHardwareAccelerators(Handle options, int accelerators);
int LiteRtCreateCompiledModel(Handle environment, Handle model, Handle options,
                              Handle *compiled);
int LiteRtGetModelSubgraph(Handle model, size_t index, Handle *subgraph);
int LiteRtGetModelSignature(Handle model, size_t index, Handle *signature);
int LiteRtGetNumSubgraphInputs(Handle subgraph, size_t *count);
int LiteRtGetNumSubgraphOutputs(Handle subgraph, size_t *count);
int LiteRtGetSubgraphInput(Handle subgraph, size_t index, Handle *tensor);
int LiteRtGetSubgraphOutput(Handle subgraph, size_t index, Handle *tensor);
int LiteRtGetSignatureInputTensorByIndex(Handle signature, size_t index,
                                         Handle *tensor);
int LiteRtGetSignatureOutputTensorByIndex(Handle signature, size_t index,
                                          Handle *tensor);
int LiteRtGetRankedTensorType(Handle tensor, TensorType *type);
int LiteRtGetCompiledModelInputBufferRequirements(Handle, size_t signature,
                                                  size_t, Handle *needs);
int LiteRtGetCompiledModelOutputBufferRequirements(Handle, size_t signature,
                                                   size_t, Handle *needs);
int LiteRtCreateManagedTensorBufferFromRequirements(Handle, TensorType *,
                                                    Handle needs, Handle *);
int LiteRtGetTensorBufferHostMemory(Handle buffer, char **data);
int LiteRtGetTensorBufferPackedSize(Handle buffer, size_t *bytes);
int LiteRtRunCompiledModel(Handle, size_t signature, size_t, Handle *in, size_t,
                           Handle *out);
}
#define CALL(function, ...) require(function(__VA_ARGS__) == 0, #function)

// The functions that describe the inputs, or the outputs.
struct Side {
  int (*count)(Handle, size_t *);
  int (*ofSubgraph)(Handle, size_t, Handle *),
      (*ofSignature)(Handle, size_t, Handle *);
  int (*needs)(Handle, size_t, size_t, Handle *);
};
constexpr Side inputSide{LiteRtGetNumSubgraphInputs, LiteRtGetSubgraphInput,
                         LiteRtGetSignatureInputTensorByIndex,
                         LiteRtGetCompiledModelInputBufferRequirements};
constexpr Side outputSide{LiteRtGetNumSubgraphOutputs, LiteRtGetSubgraphOutput,
                          LiteRtGetSignatureOutputTensorByIndex,
                          LiteRtGetCompiledModelOutputBufferRequirements};

struct Model : Buffers {
  Handle environment, compiled, subgraph, signature;
  std::vector<Handle> in, out;

  explicit Model(const std::string &path) {
    constexpr int cpu = 1;
    Handle model, options;
    CALL(LiteRtCreateEnvironment, 0, nullptr, &environment);
    CALL(LiteRtCreateModelFromFile, environment, path.c_str(), &model);
    CALL(LiteRtCreateOptions, &options);
    CALL(LiteRtSetOptionsHardwareAccelerators, options, cpu);
    CALL(LiteRtCreateCompiledModel, environment, model, options, &compiled);
    CALL(LiteRtGetModelSubgraph, model, 0, &subgraph);
    CALL(LiteRtGetModelSignature, model, 0, &signature);
    in = bind(inputSide, inputs);
    out = bind(outputSide, outputs);
  }
  // Returns handles in the signature's order, and fills `buffers` in the
  // subgraph's.
  std::vector<Handle> bind(const Side &side, std::vector<Buffer> &buffers) {
    size_t count;
    CALL(side.count, subgraph, &count);
    std::vector<Handle> handles(count);
    buffers.resize(count);
    for (size_t i = 0; i < count; ++i) {
      Handle tensor, needs, other;
      TensorType type;
      CALL(side.ofSignature, signature, i, &tensor);
      CALL(side.needs, compiled, 0, i, &needs);
      CALL(LiteRtGetRankedTensorType, tensor, &type);
      CALL(LiteRtCreateManagedTensorBufferFromRequirements, environment, &type,
           needs, &handles[i]);
      for (size_t j = 0; j < count; ++j) {
        CALL(side.ofSubgraph, subgraph, j, &other);
        if (other == tensor) {
          CALL(LiteRtGetTensorBufferHostMemory, handles[i], &buffers[j].data);
          CALL(LiteRtGetTensorBufferPackedSize, handles[i], &buffers[j].bytes);
        }
      }
    }
    return handles;
  }
  void run() {
    CALL(LiteRtRunCompiledModel, compiled, 0, in.size(), in.data(), out.size(),
         out.data());
  }
};

int main(int argc, char **argv) { return measure<Model>(argc, argv); }
