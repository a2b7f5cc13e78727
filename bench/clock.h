/*===- clock.h - The wall clock, in seconds -------------------------------===*/

#ifndef LANEWISE_BENCH_CLOCK_H
#define LANEWISE_BENCH_CLOCK_H

#include <time.h>

static inline double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

#endif /* LANEWISE_BENCH_CLOCK_H */
