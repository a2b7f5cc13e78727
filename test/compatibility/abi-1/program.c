/* An application of ABI version 1. Frozen: see docs/compatibility.md. */

#include "fixed.h"
#include "lanewise/runtime.h"
#include "open.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OK(call) assert((call) == LANEWISE_OK)

static void *allocate(void *count, size_t bytes, size_t alignment) {
  ++*(int *)count;
  return aligned_alloc(alignment, bytes);
}

static void release(void *count, void *memory) {
  --*(int *)count;
  free(memory);
}

static _Alignas(LANEWISE_WORKSPACE_ALIGNMENT) char workspace[4096];

static void check_peaks(const float *peaks) {
  /* The image rises, so a window's last cell is its largest. */
  for (int i = 0; i < fixed_OUTPUT0_ELEMENTS; ++i) {
    int cell = (i / 16 * 2 + 1) * 32 + (i / 8 % 2 * 2 + 1) * 8 + i % 8;
    assert(peaks[i] ==
           fixed_INPUT0_SCALE * (float)(cell - 64 - fixed_INPUT0_ZERO_POINT));
  }
}

static void run_fixed(void) {
  int8_t image[fixed_INPUT0_ELEMENTS];
  float peaks[fixed_OUTPUT0_ELEMENTS];
  for (int i = 0; i < fixed_INPUT0_ELEMENTS; ++i)
    image[i] = (int8_t)(i - 64);
  static_assert(fixed_WORKSPACE_BYTES <= sizeof workspace, "");
  fixed_run(image, peaks, workspace);
  check_peaks(peaks);

  const lanewise_model *model = &fixed_descriptor;
  assert(!strcmp(lanewise_model_name(model), "fixed"));
  assert(!strcmp(lanewise_model_input_name(model, 0), "image"));
  assert(!strcmp(lanewise_model_output_name(model, 0), "peaks"));
  lanewise_tensor input, output;
  OK(lanewise_model_describe_input(model, 0, &input));
  assert(input.type == LANEWISE_INT8 && input.rank == fixed_INPUT0_RANK);
  assert(input.quantization.scale == 0.5f);
  assert(input.quantization.zero_point == -3);
  OK(lanewise_tensor_wrap(&input, image, fixed_INPUT0_BYTES));
  const int64_t shape[] = fixed_OUTPUT0_SHAPE;
  OK(lanewise_tensor_describe(&output, LANEWISE_FLOAT32, 4, shape));
  OK(lanewise_tensor_wrap(&output, peaks, sizeof peaks));
  memset(peaks, 0, sizeof peaks);

  /* What follows the context is not the runtime's to read or to write. */
  struct {
    lanewise_context context;
    unsigned char after[256];
  } padded = {lanewise_make_context(workspace, sizeof workspace), {0}};
  memset(padded.after, 0xa5, sizeof padded.after);
  OK(lanewise_invoke(model, &input, 1, &output, 1, &padded.context));
  check_peaks(peaks);
  output.type = LANEWISE_INT32;
  assert(lanewise_validate(model, &input, 1, &output, 1, &padded.context) ==
         LANEWISE_WRONG_TYPE);
  assert(strstr(padded.context.message, "peaks"));
  for (size_t i = 0; i < sizeof padded.after; ++i)
    assert(padded.after[i] == 0xa5);
}

static void run_open(void) {
  const int8_t rows[] = {1, -2, 5, 2, -127, 126};
  const float bias[] = {10, 20}, expected[] = {10, 20, 12, 21, -54, 52};
  float sums[6];
  assert(open_workspace_bytes(3) <= sizeof workspace);
  open_run(rows, bias, sums, workspace, 3);
  for (int i = 0; i < 6; ++i)
    assert(sums[i] == expected[i]);

  const lanewise_model *model = &open_descriptor;
  assert(lanewise_model_input_count(model) == 2);
  assert(lanewise_model_output_count(model) == 1);
  int allocations = 0;
  const lanewise_allocator heap = {allocate, release, &allocations};
  lanewise_tensor inputs[2], output;
  OK(lanewise_model_describe_input(model, 0, &inputs[0]));
  OK(lanewise_model_describe_input(model, 1, &inputs[1]));
  assert(inputs[0].shape[0] == LANEWISE_OPEN_DIMENSION);
  assert(inputs[0].quantization.axis == open_INPUT0_QUANTIZED_AXIS);
  assert(inputs[0].quantization.scales[1] == 0.25f);
  assert(inputs[0].quantization.zero_points[1] == -2);
  OK(lanewise_tensor_set_shape(&inputs[0], (const int64_t[]){3, 2}));
  OK(lanewise_model_describe_output(model, 0, inputs, &output));
  OK(lanewise_tensor_allocate(&inputs[0], &heap));
  OK(lanewise_tensor_allocate(&inputs[1], &heap));
  OK(lanewise_tensor_allocate(&output, &heap));
  OK(lanewise_tensor_copy_in(&inputs[0], rows, sizeof rows));
  OK(lanewise_tensor_copy_in(&inputs[1], bias, sizeof bias));

  size_t bytes = 0;
  OK(lanewise_model_workspace_bytes(model, inputs, &bytes));
  assert(bytes == open_workspace_bytes(3));
  lanewise_context context = lanewise_make_context(workspace, bytes);
  assert(lanewise_invoke(model, inputs, 1, &output, 1, &context) ==
         LANEWISE_WRONG_COUNT);
  OK(lanewise_invoke(model, inputs, 2, &output, 1, &context));
  OK(lanewise_tensor_bytes(&output, &bytes));
  assert(bytes == 6 * lanewise_type_bytes(LANEWISE_FLOAT32));
  memset(sums, 0, sizeof sums);
  OK(lanewise_tensor_copy_out(&output, sums, bytes));
  for (int i = 0; i < 6; ++i)
    assert(sums[i] == expected[i]);
  lanewise_tensor_release(&inputs[0]);
  lanewise_tensor_release(&inputs[1]);
  lanewise_tensor_release(&output);
  assert(allocations == 0);
}

int main(void) {
  run_fixed();
  run_open();
  assert(*lanewise_status_message(LANEWISE_OVERLAP));
  puts("passed");
  return 0;
}
