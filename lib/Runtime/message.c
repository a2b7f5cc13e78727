/*===- message.c - Statuses in words, without stdio -----------------------===*/

#include "internal.h"

#include <stdarg.h>

const char *lanewise_status_message(lanewise_status status) {
  switch (status) {
  case LANEWISE_OK:
    return "success";
  case LANEWISE_INVALID_ARGUMENT:
    return "an argument is NULL, out of range or in the wrong state";
  case LANEWISE_WRONG_COUNT:
    return "the model has another number of inputs or outputs";
  case LANEWISE_WRONG_TYPE:
    return "a tensor has the wrong element type";
  case LANEWISE_WRONG_SHAPE:
    return "a tensor has the wrong shape";
  case LANEWISE_WRONG_QUANTIZATION:
    return "a tensor has the wrong scale or zero point";
  case LANEWISE_WRONG_STRIDES:
    return "a tensor has strides that are not supported";
  case LANEWISE_WRONG_SIZE:
    return "a buffer's size does not fit the tensor";
  case LANEWISE_NO_DATA:
    return "a tensor has no data";
  case LANEWISE_MISALIGNED:
    return "a buffer is not aligned";
  case LANEWISE_OVERLAP:
    return "a buffer that is written overlaps another";
  case LANEWISE_WORKSPACE_TOO_SMALL:
    return "the workspace is too small";
  case LANEWISE_TOO_LARGE:
    return "a size is too large to address";
  case LANEWISE_OUT_OF_MEMORY:
    return "the allocator has no memory left";
  case LANEWISE_UNSUPPORTED_ABI:
    return "the model needs a newer runtime";
  case LANEWISE_UNSUPPORTED_CPU:
    return "the model was compiled for features that this CPU lacks";
  case LANEWISE_WRONG_FLOAT_MODE:
    return "this thread flushes subnormals or does not round to nearest, which "
           "would change the results";
  case LANEWISE_WRONG_STATE:
    return "the model's state is missing or too small";
  }
  return "unknown status";
}

const char *lanewise_type_name(int32_t type) {
  static const char names[][8] = {
      "invalid", "float32", "float16", "float64", "int8",   "int16", "int32",
      "int64",   "uint8",   "uint16",  "uint32",  "uint64", "bool"};
  return names[lanewise_type_bytes(type) ? type : 0];
}

/** Drops what does not fit. */
typedef struct writer {
  char *next;
  char *end;
} writer;

static void write_char(writer *out, char c) {
  if (out->next != out->end)
    *out->next++ = c;
}

static void write_digits(writer *out, uint64_t value) {
  if (value >= 10)
    write_digits(out, value / 10);
  write_char(out, (char)('0' + value % 10));
}

static void write_integer(writer *out, int64_t value) {
  if (value < 0)
    write_char(out, '-');
  write_digits(out, value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

static void write_shape(writer *out, const lanewise_tensor *tensor) {
  write_char(out, '[');
  for (int32_t i = 0; i < tensor->rank && i < LANEWISE_MAX_RANK; ++i) {
    if (i)
      write_char(out, ',');
    if (tensor->shape[i] == LANEWISE_OPEN_DIMENSION)
      write_char(out, '?');
    else
      write_integer(out, tensor->shape[i]);
  }
  write_char(out, ']');
}

lanewise_status lanewise_report(lanewise_context *context,
                                lanewise_status status, const char *format,
                                ...) {
  if (!context)
    return status;
  writer out = {context->message,
                context->message + sizeof context->message - 1};
  va_list arguments;
  va_start(arguments, format);
  for (; *format; ++format) {
    if (*format != '%')
      write_char(&out, *format);
    else if (*++format == 'd')
      write_integer(&out, va_arg(arguments, int64_t));
    else if (*format == 'S')
      write_shape(&out, va_arg(arguments, const lanewise_tensor *));
    else
      for (const char *c = va_arg(arguments, const char *); *c; ++c)
        write_char(&out, *c);
  }
  va_end(arguments);
  *out.next = '\0';
  return status;
}
