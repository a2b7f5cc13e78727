/*===- loops.h - What the plain loops share -------------------------------===*/

#ifndef LANEWISE_BENCH_PEERS_LOOPS_H
#define LANEWISE_BENCH_PEERS_LOOPS_H

#include <math.h>
#include <stdint.h>

#define FOR(i, count) for (long i = 0; i < (count); ++i)
#define IN(type) const type *restrict
#define OUT(type) type *restrict

/* A 28x28 image of 32 channels. */
enum { PIXELS = 28 * 28, ELEMENTS = PIXELS * 32 };

static inline int min(int a, int b) { return a < b ? a : b; }
static inline int max(int a, int b) { return a > b ? a : b; }
static inline int clamp(int x, int low, int high) {
  return min(max(x, low), high);
}

#endif /* LANEWISE_BENCH_PEERS_LOOPS_H */
