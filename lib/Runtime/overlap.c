/*===- overlap.c - Whether views share memory -----------------------------===*/

#include "internal.h"

bool lanewise_tensor_may_overlap_itself(const lanewise_tensor *tensor) {
  /* No elements overlap if each axis's stride exceeds the largest offset that
   * the other axes of no greater stride add up to. */
  for (int32_t i = 0; i < tensor->rank; ++i) {
    int64_t reach = 0;
    for (int32_t j = 0; j < tensor->rank; ++j)
      if (j != i && tensor->strides[j] <= tensor->strides[i])
        reach += (tensor->shape[j] - 1) * tensor->strides[j];
    if (tensor->shape[i] > 1 && tensor->strides[i] <= reach)
      return true;
  }
  return false;
}

static uint64_t get_stride_bytes(const lanewise_tensor *tensor, int32_t axis) {
  return tensor->shape[axis] > 1 ? (uint64_t)tensor->strides[axis] *
                                       lanewise_type_bytes(tensor->type)
                                 : 0;
}

/** The bytes that the tensor covers of a row of `pitch` bytes. */
static uint64_t get_width(const lanewise_tensor *tensor, uint64_t pitch) {
  uint64_t width = lanewise_type_bytes(tensor->type);
  for (int32_t i = 0; i < tensor->rank; ++i)
    width += (uint64_t)(tensor->shape[i] - 1) *
             (get_stride_bytes(tensor, i) % pitch);
  return width;
}

/** Whether the tensors interleave without touching, like two crops side by side
 *  in one frame. Each stride of `a` is tried as the length of a row. */
static bool lie_side_by_side(const lanewise_tensor *a,
                             const lanewise_tensor *b) {
  for (int32_t i = 0; i < a->rank; ++i) {
    uint64_t pitch = get_stride_bytes(a, i);
    if (pitch == 0)
      continue;
    uint64_t gap =
        ((uintptr_t)b->data % pitch + pitch - (uintptr_t)a->data % pitch) %
        pitch;
    if (get_width(a, pitch) <= gap && get_width(b, pitch) <= pitch - gap)
      return true;
  }
  return false;
}

bool lanewise_tensors_may_overlap(const lanewise_tensor *a,
                                  const lanewise_tensor *b) {
  size_t a_bytes = 0, b_bytes = 0;
  lanewise_tensor_span(a, &a_bytes);
  lanewise_tensor_span(b, &b_bytes);
  uintptr_t x = (uintptr_t)a->data, y = (uintptr_t)b->data;
  return a_bytes && b_bytes && (x < y ? y - x < a_bytes : x - y < b_bytes) &&
         !lie_side_by_side(a, b) && !lie_side_by_side(b, a);
}

bool lanewise_tensors_coincide(const lanewise_tensor *a,
                               const lanewise_tensor *b) {
  for (int32_t i = 0; i < a->rank; ++i)
    if (get_stride_bytes(a, i) != get_stride_bytes(b, i))
      return false;
  return a->data == b->data;
}
