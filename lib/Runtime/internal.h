/*===- internal.h - What the runtime's files share ------------------------===*/

#ifndef LANEWISE_RUNTIME_INTERNAL_H
#define LANEWISE_RUNTIME_INTERNAL_H

/* The runtime only checks, and hands the work to the model or to memcpy. So its
 * size matters more than its speed. Before GCC 12, this pragma would also drop
 * other flags of the command line. */
#if defined(__OPTIMIZE__) && !defined(__clang__) && __GNUC__ >= 12
#pragma GCC optimize("Os")
#endif

#include "lanewise/descriptor.h"

#include <stdbool.h>

/* Objects hold these layouts, so they can never change. */
_Static_assert(sizeof(void *) != 8 || sizeof(lanewise_tensor) == 312, "ABI");
_Static_assert(sizeof(lanewise_port) == 32, "ABI");
_Static_assert(sizeof(lanewise_port_layout) == 12, "ABI");
_Static_assert(sizeof(lanewise_product) == 16, "ABI");
_Static_assert(sizeof(lanewise_formula) == 24, "ABI");
_Static_assert(sizeof(lanewise_condition) == 16, "ABI");
_Static_assert(sizeof(lanewise_state_run) == 24, "ABI");
_Static_assert(sizeof(lanewise_counted_axis) == 12, "ABI");

/** Sets `*total += a * b`, none of them negative, unless that passes what a
 *  difference of pointers can hold. */
static inline bool lanewise_add_product(int64_t *total, int64_t a, int64_t b) {
  if (a != 0 && b > (PTRDIFF_MAX - *total) / a)
    return false;
  *total += a * b;
  return true;
}

/** Checks a handle, and gives the bytes that it spans, gaps included. */
lanewise_status lanewise_tensor_span(const lanewise_tensor *tensor,
                                     size_t *bytes);

/* These take handles that passed lanewise_tensor_span. */

/** How many axes come before those that lie in one dense run of memory. */
int32_t lanewise_tensor_strided_axes(const lanewise_tensor *tensor);

/** False only if no two elements share a byte. */
bool lanewise_tensor_may_overlap_itself(const lanewise_tensor *tensor);
bool lanewise_tensors_may_overlap(const lanewise_tensor *a,
                                  const lanewise_tensor *b);

/** Whether two tensors of one shape have each element at the same address. */
bool lanewise_tensors_coincide(const lanewise_tensor *a,
                               const lanewise_tensor *b);

static inline const void *lanewise_model_at(const lanewise_model *model,
                                            int64_t offset) {
  return (const char *)model + offset;
}

/** `model`, or if that is a copy that the loader made, the descriptor in the
 *  shared library. Only the latter leads to the code. */
const lanewise_model *lanewise_model_original(const lanewise_model *model);

/** Whether `model` is a descriptor that this runtime can read. */
lanewise_status lanewise_model_check(const lanewise_model *model);

/** The value of `extent` for the dimensions of `inputs`. */
lanewise_status lanewise_evaluate(const lanewise_model *model,
                                  lanewise_extent extent,
                                  const lanewise_tensor *inputs,
                                  int64_t *value);

/** Names the first condition that `inputs` break in `context`, which may be
 * NULL. */
lanewise_status lanewise_check_conditions(const lanewise_model *model,
                                          const lanewise_tensor *inputs,
                                          lanewise_context *context);

/** The handle that `port` asks for, given `inputs`, which may be NULL. */
lanewise_status lanewise_port_describe(const lanewise_model *model,
                                       const lanewise_port *port,
                                       const lanewise_tensor *inputs,
                                       lanewise_tensor *tensor);

/** The inputs are numbered first, and then the outputs. */
lanewise_port_layout lanewise_model_layout(const lanewise_model *model,
                                           size_t port);

/** The tensors of a call, which are numbered like the model's ports. */
typedef struct lanewise_call {
  const lanewise_model *model;
  const lanewise_tensor *inputs;
  const lanewise_tensor *outputs;
  /** May be NULL, or an older and shorter struct: see LANEWISE_CONTEXT_HAS. */
  lanewise_context *context;
} lanewise_call;

static inline size_t lanewise_call_count(const lanewise_call *call) {
  return (size_t)call->model->input_count + call->model->output_count;
}

static inline const lanewise_tensor *
lanewise_call_tensor(const lanewise_call *call, size_t index) {
  size_t inputs = call->model->input_count;
  return index < inputs ? &call->inputs[index] : &call->outputs[index - inputs];
}

/** Whether a valid tensor has strides that the model was not compiled for. */
bool lanewise_call_must_copy(const lanewise_call *call, size_t index);

/** Whether the caller's context has `field`, which an early version lacked. */
#define LANEWISE_CONTEXT_HAS(context, field)                                   \
  ((context) && (context)->context_bytes > offsetof(lanewise_context, field))

/** The bits of this thread's control register that change float results; 0 is
 *  IEEE 754's default. */
uint32_t lanewise_get_float_mode(void);
void lanewise_set_float_mode(uint32_t mode);

/** Writes to the context, if any, and returns `status`. The format knows `%s`,
 *  `%d` for an int64_t, and `%S` for a const lanewise_tensor *'s shape. */
lanewise_status lanewise_report(lanewise_context *context,
                                lanewise_status status, const char *format,
                                ...);

const char *lanewise_type_name(int32_t type);

#endif /* LANEWISE_RUNTIME_INTERNAL_H */
