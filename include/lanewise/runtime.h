/*===- runtime.h - Tensor handles and the checked call --------------------===*
 *
 * C11, with no dependency but memcpy, and no heap unless it is handed an
 * allocator. Every function is reentrant. docs/c-interface.md is the manual.
 *
 *===----------------------------------------------------------------------===*/

#ifndef LANEWISE_RUNTIME_H
#define LANEWISE_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The newest descriptor that this runtime understands. */
#define LANEWISE_ABI_VERSION 3

/** That of the widest element. */
#define LANEWISE_STATE_ALIGNMENT 8
#define LANEWISE_MAX_RANK 16
/** In a shape, a dimension that the caller has yet to choose. */
#define LANEWISE_OPEN_DIMENSION (-1)
#define LANEWISE_WORKSPACE_ALIGNMENT 64

/** These numbers never change, and the list only grows. */
typedef enum lanewise_status {
  LANEWISE_OK = 0,
  LANEWISE_INVALID_ARGUMENT = 1,
  LANEWISE_WRONG_COUNT = 2,
  LANEWISE_WRONG_TYPE = 3,
  LANEWISE_WRONG_SHAPE = 4,
  LANEWISE_WRONG_QUANTIZATION = 5,
  LANEWISE_WRONG_STRIDES = 6,
  LANEWISE_WRONG_SIZE = 7,
  LANEWISE_NO_DATA = 8,
  LANEWISE_MISALIGNED = 9,
  LANEWISE_OVERLAP = 10,
  LANEWISE_WORKSPACE_TOO_SMALL = 11,
  LANEWISE_TOO_LARGE = 12,
  LANEWISE_OUT_OF_MEMORY = 13,
  LANEWISE_UNSUPPORTED_ABI = 14,
  LANEWISE_UNSUPPORTED_CPU = 15,
  LANEWISE_WRONG_FLOAT_MODE = 16,
  LANEWISE_WRONG_STATE = 17
} lanewise_status;

/** A constant sentence that says what `status` means. */
const char *lanewise_status_message(lanewise_status status);

/*===----------------------------------------------------------------------===*
 * Tensors
 *===----------------------------------------------------------------------===*/

/** How an element is stored. A quantized tensor has its storage integer's. */
typedef enum lanewise_type {
  LANEWISE_FLOAT32 = 1,
  LANEWISE_FLOAT16 = 2,
  LANEWISE_FLOAT64 = 3,
  LANEWISE_INT8 = 4,
  LANEWISE_INT16 = 5,
  LANEWISE_INT32 = 6,
  LANEWISE_INT64 = 7,
  LANEWISE_UINT8 = 8,
  LANEWISE_UINT16 = 9,
  LANEWISE_UINT32 = 10,
  LANEWISE_UINT64 = 11,
  /** A byte that holds 0 or 1. */
  LANEWISE_BOOL = 12
} lanewise_type;

/** The bytes of one element, or 0 if `type` is no lanewise_type. */
size_t lanewise_type_bytes(int32_t type);

/** real = scale * (stored - zero_point). All zero for a plain tensor. */
typedef struct lanewise_quantization {
  float scale;
  int32_t zero_point;
  /** If not NULL, these hold a value for each index along `axis` instead. */
  const float *scales;
  const int32_t *zero_points;
  int32_t axis;
} lanewise_quantization;

typedef struct lanewise_allocator {
  /** Returns NULL on failure. `bytes` is a multiple of `alignment`. */
  void *(*allocate)(void *state, size_t bytes, size_t alignment);
  void (*release)(void *state, void *memory);
  void *state;
} lanewise_allocator;

typedef struct lanewise_tensor {
  /** The element whose indices are all zero. */
  void *data;
  /** Who owns `data`; NULL if the caller does. */
  const lanewise_allocator *allocator;
  /** A lanewise_type. */
  int32_t type;
  int32_t rank;
  /** In elements, outermost first. */
  int64_t shape[LANEWISE_MAX_RANK];
  /** In elements, not bytes; never negative. */
  int64_t strides[LANEWISE_MAX_RANK];
  lanewise_quantization quantization;
} lanewise_tensor;

/** Makes `tensor` a dense, row-major handle with no data or quantization. */
lanewise_status lanewise_tensor_describe(lanewise_tensor *tensor,
                                         lanewise_type type, int32_t rank,
                                         const int64_t *shape);

/** Gives a handle without data another shape of its rank, and dense strides. */
lanewise_status lanewise_tensor_set_shape(lanewise_tensor *tensor,
                                          const int64_t *shape);

/** The size of the elements when packed densely, whatever the strides. */
lanewise_status lanewise_tensor_bytes(const lanewise_tensor *tensor,
                                      size_t *bytes);

/** Gives a handle without data its own. `allocator` must outlive it. */
lanewise_status lanewise_tensor_allocate(lanewise_tensor *tensor,
                                         const lanewise_allocator *allocator);

/** Points a handle at the caller's `bytes` of memory, which must cover it. */
lanewise_status lanewise_tensor_wrap(lanewise_tensor *tensor, void *data,
                                     size_t bytes);

/** Each copies all elements between a handle and a dense, row-major buffer,
 *  whose size must be exactly lanewise_tensor_bytes. */
lanewise_status lanewise_tensor_copy_in(const lanewise_tensor *tensor,
                                        const void *source, size_t bytes);
lanewise_status lanewise_tensor_copy_out(const lanewise_tensor *tensor,
                                         void *destination, size_t bytes);

/** Takes the data from a handle, and frees it if it was allocated. */
void lanewise_tensor_release(lanewise_tensor *tensor);

/*===----------------------------------------------------------------------===*
 * Models
 *===----------------------------------------------------------------------===*/

/** The NAME_descriptor that a compiled object exports. */
typedef struct lanewise_model lanewise_model;

/** Each gives NULL or 0 for a model that this runtime cannot read. */
const char *lanewise_model_name(const lanewise_model *model);
size_t lanewise_model_input_count(const lanewise_model *model);
size_t lanewise_model_output_count(const lanewise_model *model);
const char *lanewise_model_input_name(const lanewise_model *model,
                                      size_t index);
const char *lanewise_model_output_name(const lanewise_model *model,
                                       size_t index);

/** Describes an input. Choose open dimensions by lanewise_tensor_set_shape. */
lanewise_status lanewise_model_describe_input(const lanewise_model *model,
                                              size_t index,
                                              lanewise_tensor *tensor);

/** Describes an output. `inputs`, all of them, decide its open dimensions,
 *  which stay open if it is NULL. */
lanewise_status lanewise_model_describe_output(const lanewise_model *model,
                                               size_t index,
                                               const lanewise_tensor *inputs,
                                               lanewise_tensor *tensor);

/** `inputs` may be NULL if the model has no open dimension. */
lanewise_status lanewise_model_workspace_bytes(const lanewise_model *model,
                                               const lanewise_tensor *inputs,
                                               size_t *bytes);

/** How many of a tensor's first axes the model follows the strides of. A view
 *  that is not dense in the others is copied. */
int32_t lanewise_model_input_strided_axes(const lanewise_model *model,
                                          size_t index);
int32_t lanewise_model_output_strided_axes(const lanewise_model *model,
                                           size_t index);

/** Whether an output may have the very data and strides of an input. */
int lanewise_model_may_alias(const lanewise_model *model, size_t output,
                             size_t input);

/*===----------------------------------------------------------------------===*
 * Calls
 *===----------------------------------------------------------------------===*/

/** The model's workspace, and room to copy the views that it cannot follow. */
lanewise_status lanewise_call_workspace_bytes(const lanewise_model *model,
                                              const lanewise_tensor *inputs,
                                              const lanewise_tensor *outputs,
                                              size_t *bytes);

/** The size of what the model keeps from one call to the next; often 0. */
size_t lanewise_model_state_bytes(const lanewise_model *model);

/** Makes `state` what it is before the first call. */
lanewise_status lanewise_model_reset(const lanewise_model *model, void *state,
                                     size_t state_bytes);

/** Does the parts of a kernel from `begin` up to but not including `end`. */
typedef void lanewise_task(void *arguments, size_t begin, size_t end);

/** Threads for a model that was compiled with --threads. */
typedef struct lanewise_parallel {
  /** Calls `task` on ranges that hold each of `count` parts once, in any order
   *  and on any threads, and returns when all have ended. */
  void (*parallel_for)(void *state, lanewise_task *task, void *arguments,
                       size_t count);
  void *state;
} lanewise_parallel;

/** Hears of each kernel of a model that was compiled with --profile, on the
 *  thread that called it. `name` is UTF-8, and lasts as long as the model. */
typedef struct lanewise_profiler {
  void (*begin)(void *state, const char *name);
  void (*end)(void *state, const char *name);
  void *state;
} lanewise_profiler;

/** What one call works with. Later versions add fields at the end. */
typedef struct lanewise_context {
  /** Tells the runtime which fields the caller knows. */
  size_t context_bytes;
  void *workspace;
  size_t workspace_bytes;
  /** Set by each call: empty, or what was wrong, with names and numbers. */
  char message[192];
  /** Each may be NULL. */
  const lanewise_parallel *parallel;
  const lanewise_profiler *profiler;
  /** If not 0, the call accepts a thread that rounds otherwise than to nearest
   *  or flushes subnormals, and the results that follow from that. */
  size_t any_float_mode;
  /** For a model with state: what lanewise_model_reset or the call before has
   *  left. It is aligned to LANEWISE_STATE_ALIGNMENT. */
  void *state;
  size_t state_bytes;
} lanewise_context;

/** The function that starts a context; it sets `context_bytes`. */
static inline lanewise_context lanewise_make_context(void *workspace,
                                                     size_t workspace_bytes) {
  lanewise_context context = {
      sizeof context, workspace, workspace_bytes, {0}, NULL, NULL, 0, NULL, 0};
  return context;
}

/** Checks a call without making it, or reading any element. `context` may be
 *  NULL if the model needs no workspace. */
lanewise_status
lanewise_validate(const lanewise_model *model, const lanewise_tensor *inputs,
                  size_t input_count, const lanewise_tensor *outputs,
                  size_t output_count, lanewise_context *context);

/** Runs the model if lanewise_validate finds nothing wrong. */
lanewise_status lanewise_invoke(const lanewise_model *model,
                                const lanewise_tensor *inputs,
                                size_t input_count,
                                const lanewise_tensor *outputs,
                                size_t output_count, lanewise_context *context);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* LANEWISE_RUNTIME_H */
