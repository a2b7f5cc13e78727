/* Several threads call one model at once, on views, with one pool and one
 * trace. The pool's threads round upwards, which must not show. */

#include "lanewise/hosted.h"
#include "model.h"

#include <fenv.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CALLERS = 4, CALLS = 8, ROWS = 400, COLUMNS = 500, PITCH = 512 };

static float frame[ROWS][PITCH], results[CALLERS + 1][ROWS][COLUMNS];
static lanewise_pool *pool;
static lanewise_trace *trace;

static void *call(void *result) {
  lanewise_tensor input, output;
  lanewise_model_describe_input(&model_descriptor, 0, &input);
  lanewise_model_describe_output(&model_descriptor, 0, NULL, &output);
  input.strides[0] = PITCH;
  lanewise_tensor_wrap(&input, frame, sizeof frame);
  lanewise_tensor_wrap(&output, result, sizeof results[0]);
  size_t bytes = 0;
  lanewise_call_workspace_bytes(&model_descriptor, &input, &output, &bytes);
  lanewise_context context =
      lanewise_make_context(aligned_alloc(64, bytes), bytes);
  context.parallel = lanewise_pool_parallel(pool);
  context.profiler = lanewise_trace_profiler(trace);
  for (int i = 0; i < CALLS; ++i)
    if (lanewise_invoke(&model_descriptor, &input, 1, &output, 1, &context))
      puts(context.message);
  free(context.workspace);
  return NULL;
}

int main(void) {
  for (int i = 0; i < ROWS * PITCH; ++i)
    frame[i / PITCH][i % PITCH] = (float)(i % 97) / 7;
  call(results[CALLERS]);

  fesetround(FE_UPWARD);
  pool = lanewise_pool_create(3);
  fesetround(FE_TONEAREST);
  trace = lanewise_trace_open("trace.json");
  pthread_t callers[CALLERS];
  for (int i = 0; i < CALLERS; ++i)
    pthread_create(&callers[i], NULL, call, results[i]);
  int agreeing = 0;
  for (int i = 0; i < CALLERS; ++i) {
    pthread_join(callers[i], NULL);
    agreeing += !memcmp(results[i], results[CALLERS], sizeof results[i]);
  }
  lanewise_pool_destroy(pool);
  printf("%d callers agree\n", agreeing);
  return lanewise_trace_close(trace);
}
