/*===- tensor.c - Tensor handles ------------------------------------------===*/

#include "internal.h"

#if __STDC_HOSTED__
#include <string.h>
#else
void *memcpy(void *destination, const void *source, size_t bytes);
#endif

/* A cache line, though elements need only their own alignment. */
enum { ALLOCATION_ALIGNMENT = 64 };

size_t lanewise_type_bytes(int32_t type) {
  switch (type) {
  case LANEWISE_BOOL:
  case LANEWISE_INT8:
  case LANEWISE_UINT8:
    return 1;
  case LANEWISE_FLOAT16:
  case LANEWISE_INT16:
  case LANEWISE_UINT16:
    return 2;
  case LANEWISE_FLOAT32:
  case LANEWISE_INT32:
  case LANEWISE_UINT32:
    return 4;
  case LANEWISE_FLOAT64:
  case LANEWISE_INT64:
  case LANEWISE_UINT64:
    return 8;
  default:
    return 0;
  }
}

static bool has_valid_rank(const lanewise_tensor *tensor) {
  return tensor->rank >= 0 && tensor->rank <= LANEWISE_MAX_RANK;
}

lanewise_status lanewise_tensor_bytes(const lanewise_tensor *tensor,
                                      size_t *bytes) {
  if (!tensor || !bytes)
    return LANEWISE_INVALID_ARGUMENT;
  int64_t size = (int64_t)lanewise_type_bytes(tensor->type);
  if (!size)
    return LANEWISE_WRONG_TYPE;
  if (!has_valid_rank(tensor))
    return LANEWISE_WRONG_SHAPE;
  /* Sizes of 0 are skipped, so that the product is checked for overflow even in
   * an empty tensor. Its strides are computed from the same sizes. */
  bool empty = false;
  for (int32_t i = 0; i < tensor->rank; ++i) {
    if (tensor->shape[i] < 0)
      return LANEWISE_WRONG_SHAPE;
    if (tensor->shape[i] == 0)
      empty = true;
    else if (!lanewise_add_product(&size, size, tensor->shape[i] - 1))
      return LANEWISE_TOO_LARGE;
  }
  *bytes = empty ? 0 : (size_t)size;
  return LANEWISE_OK;
}

lanewise_status lanewise_tensor_span(const lanewise_tensor *tensor,
                                     size_t *bytes) {
  lanewise_status status = lanewise_tensor_bytes(tensor, bytes);
  if (status || *bytes == 0)
    return status;
  int64_t elements = 1, span = 0;
  for (int32_t i = 0; i < tensor->rank; ++i) {
    if (tensor->strides[i] < 0)
      return LANEWISE_WRONG_STRIDES;
    if (!lanewise_add_product(&elements, tensor->shape[i] - 1,
                              tensor->strides[i]))
      return LANEWISE_TOO_LARGE;
  }
  if (!lanewise_add_product(&span, elements,
                            (int64_t)lanewise_type_bytes(tensor->type)))
    return LANEWISE_TOO_LARGE;
  *bytes = (size_t)span;
  return LANEWISE_OK;
}

/** Returns the first of the inner axes that lie in one dense run of memory. */
static int32_t find_dense_run(const lanewise_tensor *tensor,
                              int64_t *elements) {
  int32_t axis = tensor->rank;
  *elements = 1;
  while (axis > 0 && (tensor->shape[axis - 1] == 1 ||
                      tensor->strides[axis - 1] == *elements))
    *elements *= tensor->shape[--axis];
  return axis;
}

int32_t lanewise_tensor_strided_axes(const lanewise_tensor *tensor) {
  int64_t elements;
  return find_dense_run(tensor, &elements);
}

lanewise_status lanewise_tensor_set_shape(lanewise_tensor *tensor,
                                          const int64_t *shape) {
  if (!tensor || tensor->data || (!shape && tensor->rank))
    return LANEWISE_INVALID_ARGUMENT;
  if (!has_valid_rank(tensor))
    return LANEWISE_WRONG_SHAPE;
  lanewise_tensor shaped = *tensor;
  for (int32_t i = 0; i < shaped.rank; ++i)
    shaped.shape[i] = shape[i];
  size_t bytes;
  lanewise_status status = lanewise_tensor_bytes(&shaped, &bytes);
  if (status)
    return status;
  int64_t stride = 1;
  for (int32_t i = shaped.rank; i-- > 0; stride *= shaped.shape[i])
    shaped.strides[i] = stride;
  *tensor = shaped;
  return LANEWISE_OK;
}

lanewise_status lanewise_tensor_describe(lanewise_tensor *tensor,
                                         lanewise_type type, int32_t rank,
                                         const int64_t *shape) {
  if (!tensor)
    return LANEWISE_INVALID_ARGUMENT;
  *tensor = (lanewise_tensor){.type = (int32_t)type, .rank = rank};
  lanewise_status status = lanewise_tensor_set_shape(tensor, shape);
  if (status)
    *tensor = (lanewise_tensor){0};
  return status;
}

lanewise_status lanewise_tensor_allocate(lanewise_tensor *tensor,
                                         const lanewise_allocator *allocator) {
  if (!tensor || tensor->data || !allocator || !allocator->allocate)
    return LANEWISE_INVALID_ARGUMENT;
  size_t bytes;
  lanewise_status status = lanewise_tensor_span(tensor, &bytes);
  if (status || bytes == 0)
    return status;
  bytes += (0 - bytes) % ALLOCATION_ALIGNMENT;
  tensor->data =
      allocator->allocate(allocator->state, bytes, ALLOCATION_ALIGNMENT);
  if (!tensor->data)
    return LANEWISE_OUT_OF_MEMORY;
  tensor->allocator = allocator;
  return LANEWISE_OK;
}

lanewise_status lanewise_tensor_wrap(lanewise_tensor *tensor, void *data,
                                     size_t bytes) {
  if (!tensor || tensor->allocator)
    return LANEWISE_INVALID_ARGUMENT;
  size_t span;
  lanewise_status status = lanewise_tensor_span(tensor, &span);
  if (status)
    return status;
  if (span && !data)
    return LANEWISE_NO_DATA;
  if (bytes < span)
    return LANEWISE_WRONG_SIZE;
  if ((uintptr_t)data % lanewise_type_bytes(tensor->type))
    return LANEWISE_MISALIGNED;
  tensor->data = data;
  return LANEWISE_OK;
}

/** Copies from `source` into the tensor, or from it to `destination`. */
static lanewise_status copy(const lanewise_tensor *tensor, const char *source,
                            char *destination, size_t bytes) {
  size_t span, dense_bytes;
  lanewise_status status = lanewise_tensor_span(tensor, &span);
  if (status || (status = lanewise_tensor_bytes(tensor, &dense_bytes)))
    return status;
  if (bytes != dense_bytes)
    return LANEWISE_WRONG_SIZE;
  if (bytes == 0)
    return LANEWISE_OK;
  if (!source && !destination)
    return LANEWISE_INVALID_ARGUMENT;
  if (!tensor->data)
    return LANEWISE_NO_DATA;

  int64_t run_elements;
  int32_t outer_rank = find_dense_run(tensor, &run_elements);
  size_t element_bytes = lanewise_type_bytes(tensor->type);
  size_t run_bytes = (size_t)run_elements * element_bytes;
  for (size_t run = 0; run < bytes / run_bytes; ++run) {
    int64_t offset = 0, rest = (int64_t)run;
    for (int32_t i = outer_rank; i-- > 0; rest /= tensor->shape[i])
      offset += rest % tensor->shape[i] * tensor->strides[i];
    char *elements = (char *)tensor->data + (size_t)offset * element_bytes;
    if (source)
      memcpy(elements, source + run * run_bytes, run_bytes);
    else
      memcpy(destination + run * run_bytes, elements, run_bytes);
  }
  return LANEWISE_OK;
}

lanewise_status lanewise_tensor_copy_in(const lanewise_tensor *tensor,
                                        const void *source, size_t bytes) {
  return copy(tensor, source, NULL, bytes);
}

lanewise_status lanewise_tensor_copy_out(const lanewise_tensor *tensor,
                                         void *destination, size_t bytes) {
  return copy(tensor, NULL, destination, bytes);
}

void lanewise_tensor_release(lanewise_tensor *tensor) {
  if (!tensor)
    return;
  if (tensor->allocator && tensor->allocator->release)
    tensor->allocator->release(tensor->allocator->state, tensor->data);
  tensor->data = NULL;
  tensor->allocator = NULL;
}
