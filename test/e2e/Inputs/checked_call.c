/* Calls checked_call.mlir, compiled as scale.o, in both ways. */

#include "lanewise/runtime.h"
#include "scale.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

int main(void) {
  static const float scales[] = scale_INPUT0_SCALES;
  static const int32_t zero_points[] = scale_INPUT0_ZERO_POINTS;
  const int64_t shape[] = {3, 2};
  const float expected[] = {0, 1, 1, 1.5f, -3, 2};
  int8_t x[] = {1, 2, 3, 4, -5, 6};
  float y[6] = {0};

  lanewise_tensor input, output;
  lanewise_tensor_describe(&input, LANEWISE_INT8, scale_INPUT0_RANK, shape);
  input.quantization =
      (lanewise_quantization){.scales = scales,
                              .zero_points = zero_points,
                              .axis = scale_INPUT0_QUANTIZED_AXIS};
  lanewise_tensor_wrap(&input, x, sizeof x);
  lanewise_model_describe_output(&scale_descriptor, 0, &input, &output);
  lanewise_tensor_wrap(&output, y, sizeof y);

  lanewise_context context = lanewise_make_context(NULL, 0);
  lanewise_status status =
      lanewise_invoke(&scale_descriptor, &input, 1, &output, 1, &context);
  printf("%d %s\n", status, context.message);
  if (status != LANEWISE_OK)
    return 0;
  for (int i = 0; i < 6; ++i)
    assert(y[i] == expected[i]);

  memset(y, 0, sizeof y);
  assert(scale_workspace_bytes(2) == 0);
  scale_run(x, y, NULL, 2);
  for (int i = 0; i < 6; ++i)
    assert(y[i] == (i < 4 ? expected[i] : 0));
}
