/*===- threads.c - Times a one-input float model on threads ---------------===*\
 *
 * Prints the fewest seconds that the model took as `plain`, and as `shared` on
 * one thread and on two. Fails if their results differ.
 *
\*===----------------------------------------------------------------------===*/

#include "clock.h"
#include "lanewise/hosted.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RUNS = 200, BYTES = 1 << 22 };

extern const lanewise_model plain_descriptor, shared_descriptor;

static _Alignas(64) float source[BYTES / 4], workspace[BYTES / 4];
static _Alignas(64) char results[3][BYTES];

static double time_model(const lanewise_model *model, size_t threads,
                         char *result) {
  lanewise_tensor input, output;
  lanewise_model_describe_input(model, 0, &input);
  lanewise_model_describe_output(model, 0, &input, &output);
  lanewise_tensor_wrap(&input, source, BYTES);
  lanewise_tensor_wrap(&output, result, BYTES);
  lanewise_pool *pool = lanewise_pool_create(threads);
  lanewise_context context = lanewise_make_context(workspace, BYTES);
  context.parallel = lanewise_pool_parallel(pool);
  double fewest = INFINITY;
  for (int run = 0; run < RUNS; ++run) {
    double start = now();
    if (lanewise_invoke(model, &input, 1, &output, 1, &context))
      exit(1);
    fewest = fmin(fewest, now() - start);
  }
  lanewise_pool_destroy(pool);
  return fewest;
}

int main(void) {
  for (int i = 0; i < BYTES / 4; ++i)
    source[i] = (float)(i % 101) / 25 - 2;
  printf("%g ", time_model(&plain_descriptor, 1, results[0]));
  printf("%g ", time_model(&shared_descriptor, 1, results[1]));
  printf("%g\n", time_model(&shared_descriptor, 2, results[2]));
  return memcmp(results[0], results[1], BYTES) != 0 ||
         memcmp(results[0], results[2], BYTES) != 0;
}
