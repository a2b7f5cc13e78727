/*===- bandwidth.c - Times a two-input model against memcpy ---------------===*\
 *
 * usage: PROGRAM INPUT_BYTES OUTPUT_BYTES
 *
 * Prints the fewest seconds that the model took, and then a memcpy that reads
 * and writes as many bytes in all.
 *
\*===----------------------------------------------------------------------===*/

#include "clock.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RUNS = 15 };

void bench_run(const void *a, const void *b, void *result, void *workspace);

int main(int argc, char **argv) {
  if (argc != 3)
    return 1;
  size_t input_bytes = atol(argv[1]), bytes = 2 * input_bytes + atol(argv[2]);
  char *memory = aligned_alloc(64, bytes);
  if (!memory)
    return 1;
  memset(memory, 0x3c, bytes);

  double model = INFINITY, copy = INFINITY;
  for (int run = 0; run < RUNS; ++run) {
    double start = now();
    bench_run(memory, memory + input_bytes, memory + 2 * input_bytes, NULL);
    double middle = now();
    memcpy(memory + bytes / 2, memory, bytes / 2);
    copy = fmin(copy, now() - middle);
    model = fmin(model, middle - start);
  }
  printf("%g %g\n", model, copy);
  free(memory);
}
