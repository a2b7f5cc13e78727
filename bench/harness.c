/*===- harness.c - Calls one contestant between the trace's markers -------===*\
 *
 * usage: PROGRAM BYTES:FILE...
 *
 * Each argument is a buffer: the inputs, the outputs, then the workspace. It is
 * read from its file before the call, and written back to it afterwards.
 *
\*===----------------------------------------------------------------------===*/

#include <stdio.h>
#include <stdlib.h>

enum { MOST_BUFFERS = 8, ALIGNMENT = 64 };

/* The linker is told which functions these are. */
void bench_prepare(void **buffers) __attribute__((weak));
void bench_run(void *, void *, void *, void *, void *, void *, void *, void *);

/* The arguments are in their registers before the region begins. */
__attribute__((noinline)) static void measure(void **buffers) {
#define ARGUMENT(n) register void *x##n __asm__("x" #n) = buffers[n]
  ARGUMENT(0);
  ARGUMENT(1);
  ARGUMENT(2);
  ARGUMENT(3);
  ARGUMENT(4);
  ARGUMENT(5);
  ARGUMENT(6);
  ARGUMENT(7);
  __asm__ volatile("hint #126"
                   : "+r"(x0), "+r"(x1), "+r"(x2), "+r"(x3), "+r"(x4), "+r"(x5),
                     "+r"(x6), "+r"(x7)
                   :
                   : "memory");
  bench_run(x0, x1, x2, x3, x4, x5, x6, x7);
  __asm__ volatile("hint #127" ::: "memory");
}

int main(int argc, char **argv) {
  int count = argc - 1;
  if (count > MOST_BUFFERS) {
    fprintf(stderr, "a call takes at most %d buffers\n", MOST_BUFFERS);
    return 1;
  }
  void *buffers[MOST_BUFFERS] = {0};
  size_t sizes[MOST_BUFFERS];
  FILE *files[MOST_BUFFERS];
  for (int i = 0; i < count; ++i) {
    char *colon;
    sizes[i] = strtoull(argv[i + 1], &colon, 10);
    /* The libraries read past the ends of their tensors. */
    buffers[i] =
        aligned_alloc(ALIGNMENT, (sizes[i] / ALIGNMENT + 2) * ALIGNMENT);
    files[i] = fopen(colon + 1, "r+b");
    if (!buffers[i] || !files[i] ||
        fread(buffers[i], 1, sizes[i], files[i]) != sizes[i])
      return 1;
  }
  if (bench_prepare)
    bench_prepare(buffers);
  measure(buffers);
  for (int i = 0; i < count; ++i) {
    rewind(files[i]);
    if (fwrite(buffers[i], 1, sizes[i], files[i]) != sizes[i] ||
        fclose(files[i]))
      return 1;
  }
}
