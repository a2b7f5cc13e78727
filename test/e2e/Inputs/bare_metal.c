/* The checked call, in a program that has no C library. */

#include "blend.h"
#include "lanewise/runtime.h"

void *memcpy(void *destination, const void *source, size_t bytes) {
  for (size_t i = 0; i < bytes; ++i)
    ((char *)destination)[i] = ((const char *)source)[i];
  return destination;
}

void *memset(void *destination, int value, size_t bytes) {
  for (size_t i = 0; i < bytes; ++i)
    ((char *)destination)[i] = (char)value;
  return destination;
}

void _start(void) {
  static _Alignas(64) char memory[3][blend_INPUT0_BYTES];
  static _Alignas(64) char workspace[blend_WORKSPACE_BYTES];
  lanewise_context context = lanewise_make_context(workspace, sizeof workspace);
  lanewise_tensor tensors[3];
  lanewise_model_describe_input(&blend_descriptor, 0, &tensors[0]);
  lanewise_model_describe_input(&blend_descriptor, 1, &tensors[1]);
  lanewise_model_describe_output(&blend_descriptor, 0, NULL, &tensors[2]);
  for (int i = 0; i < 3; ++i)
    lanewise_tensor_wrap(&tensors[i], memory[i], sizeof memory[i]);
  long status =
      lanewise_invoke(&blend_descriptor, tensors, 2, tensors + 2, 1, &context);
  __asm__ volatile("mov x0, %0\nmov x8, #93\nsvc #0"
                   :
                   : "r"(status)
                   : "x0", "x8");
}
