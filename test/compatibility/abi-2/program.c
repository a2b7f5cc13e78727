/* An application of ABI version 2. Frozen: see docs/compatibility.md. */

#include "lanewise/dlpack.h"
#include "lanewise/hosted.h"
#include "lanewise/runtime.h"
#include "rows.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

#define OK(call) assert((call) == LANEWISE_OK)

enum { ROWS = 512, WIDTH = 1024, PITCH = 1030 };

static int32_t padded[ROWS][PITCH], dense[ROWS][WIDTH], result[ROWS][WIDTH];
static int64_t shape[] = {ROWS, WIDTH};
static const lanewise_model *const model = &rows_descriptor;

static void run_backward(void *parts, lanewise_task *task, void *arguments,
                         size_t count) {
  *(size_t *)parts += count;
  for (size_t end = count; end > 0; --end)
    task(arguments, end - 1, end);
}

static void count_event(void *events, const char *name) {
  *(int *)events += strstr(name, "difference") != NULL;
}

static void take_result(int32_t (*got)[WIDTH]) {
  for (int row = 0; row < ROWS; ++row)
    for (int column = 0; column < WIDTH; ++column)
      assert(got[row][column] == 7 * row - 2 * column);
  memset(got, 0, sizeof result);
}

static lanewise_tensor wrap_dense(void *data) {
  lanewise_tensor tensor;
  OK(lanewise_tensor_describe(&tensor, LANEWISE_INT32, 2, shape));
  OK(lanewise_tensor_wrap(&tensor, data, sizeof result));
  return tensor;
}

int main(void) {
  for (int row = 0; row < ROWS; ++row) {
    for (int column = 0; column < WIDTH; ++column) {
      padded[row][column] = 7 * row + column;
      dense[row][column] = 3 * column;
    }
  }
  lanewise_tensor inputs[2], output = wrap_dense(result);
  DLTensor view = {.data = padded,
                   .device = {kDLCPU, 0},
                   .ndim = 2,
                   .dtype = lanewise_type_to_dlpack(LANEWISE_INT32),
                   .shape = shape,
                   .strides = (int64_t[]){PITCH, 1}};
  OK(lanewise_tensor_from_dlpack(&inputs[0], &view, NULL));
  inputs[1] = wrap_dense(dense);
  assert(lanewise_model_input_strided_axes(model, 0) == 1);
  assert(lanewise_model_output_strided_axes(model, 0) == 1);
  size_t bytes = 1;
  OK(lanewise_call_workspace_bytes(model, inputs, &output, &bytes));
  assert(bytes == 0);

  size_t parts = 0;
  int events = 0;
  lanewise_context context = lanewise_make_context(NULL, 0);
  context.parallel = &(lanewise_parallel){run_backward, &parts};
  context.profiler = &(lanewise_profiler){count_event, count_event, &events};
  context.any_float_mode = 1;
  OK(lanewise_invoke(model, inputs, 2, &output, 1, &context));
  take_result(result);
  assert(parts > 1 && events == 2);

  lanewise_pool *pool = lanewise_pool_create(2);
  lanewise_trace *trace = lanewise_trace_open("trace.json");
  assert(pool && trace && lanewise_model_may_alias(model, 0, 1));
  context.parallel = lanewise_pool_parallel(pool);
  context.profiler = lanewise_trace_profiler(trace);
  OK(lanewise_invoke(model, inputs, 2, &inputs[1], 1, &context));
  take_result(dense);
  assert(lanewise_trace_close(trace) == 0);
  lanewise_pool_destroy(pool);
  puts("passed");
  return 0;
}
