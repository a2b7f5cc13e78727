/* Prints the statuses of a float and an integer model under a given FPCR. */

#include "floats.h"
#include "integers.h"
#include "lanewise/runtime.h"

#include <stdio.h>
#include <stdlib.h>

static void *allocate(void *state, size_t bytes, size_t alignment) {
  (void)state;
  return aligned_alloc(alignment, bytes);
}

static lanewise_status call(const lanewise_model *model) {
  static const lanewise_allocator heap = {allocate, NULL, NULL};
  lanewise_tensor tensors[3];
  lanewise_model_describe_input(model, 0, &tensors[0]);
  lanewise_model_describe_input(model, 1, &tensors[1]);
  lanewise_model_describe_output(model, 0, NULL, &tensors[2]);
  for (int i = 0; i < 3; ++i)
    lanewise_tensor_allocate(&tensors[i], &heap);
  return lanewise_invoke(model, tensors, 2, tensors + 2, 1, NULL);
}

int main(int argc, char **argv) {
  __asm__ volatile("msr fpcr, %0" : : "r"(strtoul(argv[argc - 1], NULL, 10)));
  printf("%d %d\n", call(&floats_descriptor), call(&integers_descriptor));
  return 0;
}
