/*===- dlpack.h - Tensor handles to and from DLPack -----------------------===*
 *
 * Inline, so that only those who include this need DLPack's own header.
 *
 *===----------------------------------------------------------------------===*/

#ifndef LANEWISE_DLPACK_H
#define LANEWISE_DLPACK_H

#include "lanewise/runtime.h"

#include <dlpack/dlpack.h>

#ifdef __cplusplus
extern "C" {
#endif

/** DLPack's type for a lanewise_type; it has no bits if there is none. */
static inline DLDataType lanewise_type_to_dlpack(int32_t type) {
  /* kDLBool, which headers before DLPack 0.8 lack. */
  const uint8_t boolean = 6;
  DLDataType result;
  result.code = type <= LANEWISE_FLOAT64  ? (uint8_t)kDLFloat
                : type <= LANEWISE_INT64  ? (uint8_t)kDLInt
                : type <= LANEWISE_UINT64 ? (uint8_t)kDLUInt
                                          : boolean;
  result.bits = (uint8_t)(8 * lanewise_type_bytes(type));
  result.lanes = 1;
  return result;
}

/** Makes `tensor` a view of `source`, which must be in the CPU's memory. DLPack
 *  has no scales, so they come from `quantization`, NULL for a plain tensor. */
static inline lanewise_status
lanewise_tensor_from_dlpack(lanewise_tensor *tensor, const DLTensor *source,
                            const lanewise_quantization *quantization) {
  if (!tensor || !source || source->device.device_type != kDLCPU)
    return LANEWISE_INVALID_ARGUMENT;
  int32_t type = LANEWISE_FLOAT32;
  for (; type <= LANEWISE_BOOL; ++type) {
    DLDataType known = lanewise_type_to_dlpack(type);
    if (known.code == source->dtype.code && known.bits == source->dtype.bits &&
        known.lanes == source->dtype.lanes)
      break;
  }
  if (type > LANEWISE_BOOL)
    return LANEWISE_WRONG_TYPE;

  lanewise_tensor view;
  lanewise_status status = lanewise_tensor_describe(
      &view, (lanewise_type)type, source->ndim, source->shape);
  if (status)
    return status;
  for (int32_t i = 0; source->strides && i < view.rank; ++i)
    if (view.shape[i] > 1)
      view.strides[i] = source->strides[i];
  if (quantization)
    view.quantization = *quantization;
  status = lanewise_tensor_wrap(
      &view, source->data ? (char *)source->data + source->byte_offset : NULL,
      SIZE_MAX);
  if (!status)
    *tensor = view;
  return status;
}

/** Makes `destination` a view of `tensor`. It points at the handle's own shape
 *  and strides, so the handle must stay where it is. */
static inline lanewise_status lanewise_tensor_to_dlpack(lanewise_tensor *tensor,
                                                        DLTensor *destination) {
  size_t bytes;
  lanewise_status status = destination ? lanewise_tensor_bytes(tensor, &bytes)
                                       : LANEWISE_INVALID_ARGUMENT;
  if (status)
    return status;
  if (bytes && !tensor->data)
    return LANEWISE_NO_DATA;
  destination->data = tensor->data;
  destination->device.device_type = kDLCPU;
  destination->device.device_id = 0;
  destination->ndim = tensor->rank;
  destination->dtype = lanewise_type_to_dlpack(tensor->type);
  destination->shape = tensor->shape;
  destination->strides = tensor->strides;
  destination->byte_offset = 0;
  return LANEWISE_OK;
}

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* LANEWISE_DLPACK_H */
