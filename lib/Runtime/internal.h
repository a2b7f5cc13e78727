/*===- internal.h - What the runtime's files share ------------------*- C
 * -*-===*/

#ifndef LANEWISE_RUNTIME_INTERNAL_H
#define LANEWISE_RUNTIME_INTERNAL_H

#include "lanewise/descriptor.h"

#include <stdbool.h>

/* Objects hold these layouts, so they can never change. */
_Static_assert(sizeof(void *) != 8 || sizeof(lanewise_tensor) == 312, "ABI");
_Static_assert(sizeof(lanewise_port) == 32, "ABI");
_Static_assert(sizeof(lanewise_product) == 16, "ABI");

/** Sets `*total += a * b`, none of them negative, unless that passes what a
 *  difference of pointers can hold. */
static inline bool lanewise_add_product(int64_t *total, int64_t a, int64_t b) {
  if (a != 0 && b > (PTRDIFF_MAX - *total) / a)
    return false;
  *total += a * b;
  return true;
}

/** Checks a handle, and gives the bytes from its first element past its last.
 */
lanewise_status lanewise_tensor_span(const lanewise_tensor *tensor,
                                     size_t *bytes);

/** Whether a handle that passed lanewise_tensor_span is dense and row-major. */
bool lanewise_tensor_is_dense(const lanewise_tensor *tensor);

static inline const void *lanewise_model_at(const lanewise_model *model,
                                            int64_t offset) {
  return (const char *)model + offset;
}

/** Whether `model` is a descriptor that this runtime can read. */
lanewise_status lanewise_model_check(const lanewise_model *model);

/** The handle that `port` asks for, given `inputs`, which may be NULL. */
lanewise_status lanewise_port_describe(const lanewise_model *model,
                                       const lanewise_port *port,
                                       const lanewise_tensor *inputs,
                                       lanewise_tensor *tensor);

/** Writes to the context, if any, and returns `status`. The format knows `%s`,
 *  `%d` for an int64_t, and `%S` for a const lanewise_tensor *'s shape. */
lanewise_status lanewise_report(lanewise_context *context,
                                lanewise_status status, const char *format,
                                ...);

const char *lanewise_type_name(int32_t type);

#endif /* LANEWISE_RUNTIME_INTERNAL_H */
