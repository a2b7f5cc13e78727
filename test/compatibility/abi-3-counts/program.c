/* Uses the counts that a descriptor of ABI 3 may list, and variants. */

#include "first.h"
#include "lanewise/descriptor.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                       \
  ((condition) ? (void)0 : (printf("line %d fails\n", __LINE__), exit(1)))

static int32_t x[6] = {1, 2, 3, 4, 5, 6}, n = 4;

static void check_descriptor(const lanewise_model *model) {
  CHECK(model->abi_version >= 3 && model->counted_axis_count == 1 &&
        (model->flags & LANEWISE_MODEL_LISTS_COUNTS));
  const lanewise_counted_axis *counted =
      (const void *)((const char *)model + model->counted_axes);
  CHECK(counted->output == 0 && counted->axis == 0 && counted->count == 1);

  int32_t list[6] = {0};
  int64_t count = 0;
  lanewise_tensor inputs[2], outputs[2];
  for (int i = 0; i < 2; ++i)
    CHECK(!lanewise_model_describe_input(model, i, &inputs[i]));
  for (int i = 0; i < 2; ++i)
    CHECK(!lanewise_model_describe_output(model, i, inputs, &outputs[i]));
  CHECK(!lanewise_tensor_wrap(&inputs[0], x, sizeof x));
  CHECK(!lanewise_tensor_wrap(&inputs[1], &n, sizeof n));
  CHECK(!lanewise_tensor_wrap(&outputs[0], list, sizeof list));
  CHECK(!lanewise_tensor_wrap(&outputs[1], &count, sizeof count));
  lanewise_status status = lanewise_invoke(model, inputs, 2, outputs, 2, NULL);
  if (model->cpu_features & ~lanewise_get_cpu_features())
    CHECK(status == LANEWISE_UNSUPPORTED_CPU);
  else
    CHECK(!status && count == 4 && list[3] == -4);
}

int main(void) {
  check_descriptor(&first_descriptor);
  check_descriptor(&first_generic_descriptor);
  check_descriptor(&first_cortex_a55_descriptor);

  CHECK(first_VARIANTS == 2 && !strcmp(first_VARIANT1_CPU, "cortex-a55"));
  CHECK(first_VARIANT1_CPU_FEATURES & LANEWISE_CPU_DOTPROD);
  CHECK(first_choose_variant() == 0 || first_choose_variant() == 1);

  int32_t list[6];
  int64_t count;
  first_run(x, &n, list, &count, NULL);
  CHECK(count == 4 && list[0] == -1);
  n = 2;
  first_generic_run(x, &n, list, &count, NULL);
  CHECK(count == 2 && list[1] == -2);
  puts("passed");
}
