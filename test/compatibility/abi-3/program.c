/* Uses what ABI 3 adds: state, formulas of sizes, conditions and a custom op.
 */

#include "lanewise/runtime.h"
#include "total.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                       \
  ((condition) ? (void)0 : (printf("line %d fails\n", __LINE__), exit(1)))

static _Alignas(64) char workspace[total_WORKSPACE_BYTES + 1];
static _Alignas(8) char state[total_STATE_BYTES + 8], saved[total_STATE_BYTES];
static int32_t x[10][4], pairs[5][4], scaled[4];

void scale(const lanewise_tensor *inputs, size_t input_count,
           const lanewise_tensor *outputs, size_t output_count,
           const void *options, size_t options_bytes) {
  CHECK(input_count == 1 && output_count == 1 && options_bytes == 1);
  CHECK(inputs->type == LANEWISE_INT32 && inputs->rank == 1 &&
        outputs->shape[0] == 4);
  for (int i = 0; i < 4; ++i)
    ((int32_t *)outputs->data)[i] =
        ((const int32_t *)inputs->data)[i] * *(const char *)options;
}

static lanewise_status call(int64_t rows, void *kept, size_t kept_bytes) {
  lanewise_tensor input, outputs[2];
  CHECK(!lanewise_tensor_describe(&input, LANEWISE_INT32, 3,
                                  (int64_t[]){1, rows, 4}));
  CHECK(!lanewise_tensor_wrap(&input, x, sizeof x));
  CHECK(!lanewise_tensor_describe(&outputs[0], LANEWISE_INT32, 3,
                                  (int64_t[]){1, rows / 2, 4}));
  CHECK(!lanewise_tensor_describe(&outputs[1], LANEWISE_INT32, 1,
                                  (int64_t[]){4}));
  lanewise_tensor described;
  lanewise_status status =
      lanewise_model_describe_output(&total_descriptor, 0, &input, &described);
  CHECK(total_accepts((size_t)rows) ? !status && described.shape[1] == rows / 2
                                    : status == LANEWISE_WRONG_SHAPE);
  CHECK(!lanewise_tensor_wrap(&outputs[0], pairs, sizeof pairs));
  CHECK(!lanewise_tensor_wrap(&outputs[1], scaled, sizeof scaled));
  lanewise_context context = lanewise_make_context(workspace, sizeof workspace);
  context.state = kept;
  context.state_bytes = kept_bytes;
  return lanewise_invoke(&total_descriptor, &input, 1, outputs, 2, &context);
}

int main(void) {
  for (int i = 0; i < 40; ++i)
    x[i / 4][i % 4] = i;
  size_t shape[3];
  total_output0_shape(5, shape);
  CHECK(shape[0] == 1 && shape[1] == 2 && shape[2] == 4);
  CHECK(!total_accepts(1) && total_accepts(2) && total_accepts(8) &&
        !total_accepts(9));
  CHECK(total_workspace_bytes(8) <= total_WORKSPACE_BYTES);

  total_reset(state);
  total_run(x[0], pairs[0], scaled, state, workspace, 5);
  CHECK(pairs[1][3] == 15 && scaled[0] == 170 && scaled[3] == 260);
  memcpy(saved, state, sizeof saved);
  CHECK(!call(2, state, sizeof state) && scaled[0] == 210);
  CHECK(!call(2, saved, sizeof saved) && scaled[0] == 210);

  CHECK(lanewise_model_state_bytes(&total_descriptor) == total_STATE_BYTES);
  CHECK(lanewise_model_reset(&total_descriptor, state, 1) ==
        LANEWISE_WRONG_STATE);
  CHECK(!lanewise_model_reset(&total_descriptor, state, sizeof state));
  CHECK(!call(3, state, sizeof state) && scaled[0] == 50);

  CHECK(call(1, state, sizeof state) == LANEWISE_WRONG_SHAPE);
  CHECK(call(10, state, sizeof state) == LANEWISE_WRONG_SHAPE);
  CHECK(call(2, NULL, 0) == LANEWISE_WRONG_STATE);
  CHECK(call(2, state, total_STATE_BYTES - 1) == LANEWISE_WRONG_STATE);
  CHECK(call(2, state + 1, total_STATE_BYTES) == LANEWISE_MISALIGNED);
  CHECK(call(2, pairs, sizeof pairs) != LANEWISE_OK);
  puts("passed");
}
