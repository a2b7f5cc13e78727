/*===- trace.c - A profiler that writes a trace for Perfetto --------------===*/

/* NOLINTNEXTLINE(bugprone-reserved-identifier): for flockfile and the clock. */
#define _POSIX_C_SOURCE 200809L

#include "lanewise/hosted.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

struct lanewise_trace {
  lanewise_profiler profiler;
  FILE *file;
  uint64_t opened;
};

/* A thread runs one kernel at a time. */
static _Thread_local uint64_t kernel_began;
static _Thread_local unsigned thread_number;
static atomic_uint threads_seen;

static uint64_t get_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void write_event(lanewise_trace *trace, char phase, const char *name,
                        uint64_t time) {
  time -= trace->opened;
  fprintf(trace->file,
          ",\n{\"ph\":\"%c\",\"pid\":1,\"tid\":%u,\"ts\":%" PRIu64 ".%03" PRIu64
          ",\"name\":\"",
          phase, thread_number, time / 1000, time % 1000);
  for (const unsigned char *c = (const unsigned char *)name; *c; ++c) {
    if (*c < ' ' || *c == '"' || *c == '\\' || *c == '<')
      fprintf(trace->file, "\\u%04x", *c);
    else
      putc(*c, trace->file);
  }
  fputs("\"}", trace->file);
}

static void begin(void *state, const char *name) {
  (void)state;
  (void)name;
  kernel_began = get_nanoseconds();
}

/** Writes both events, so that writing takes none of the kernel's time. */
static void end(void *state, const char *name) {
  uint64_t ended = get_nanoseconds();
  lanewise_trace *trace = state;
  if (!thread_number)
    thread_number = ++threads_seen;
  flockfile(trace->file);
  write_event(trace, 'B', name, kernel_began);
  write_event(trace, 'E', name, ended);
  funlockfile(trace->file);
}

lanewise_trace *lanewise_trace_open(const char *path) {
  lanewise_trace *trace = malloc(sizeof *trace);
  FILE *file = trace && path ? fopen(path, "w") : NULL;
  if (!file) {
    free(trace);
    return NULL;
  }
  *trace = (lanewise_trace){{begin, end, trace}, file, get_nanoseconds()};
  fputs("{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\","
        "\"args\":{\"name\":\"Lanewise\"}}",
        file);
  return trace;
}

const lanewise_profiler *lanewise_trace_profiler(const lanewise_trace *trace) {
  return trace ? &trace->profiler : NULL;
}

int lanewise_trace_close(lanewise_trace *trace) {
  if (!trace)
    return 0;
  fputs("\n]}\n", trace->file);
  int failed = ferror(trace->file);
  failed |= fclose(trace->file);
  free(trace);
  return failed ? -1 : 0;
}
