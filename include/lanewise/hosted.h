/*===- hosted.h - A thread pool and a trace file --------------------------===*
 *
 * The parts of the runtime that need POSIX and a heap. Their sources are in
 * lib/Runtime/hosted.
 *
 *===----------------------------------------------------------------------===*/

#ifndef LANEWISE_HOSTED_H
#define LANEWISE_HOSTED_H

#include "lanewise/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct lanewise_pool lanewise_pool;

/** `threads` counts the caller's, and 0 means one for each core. Returns NULL
 *  if they cannot be started, or are more than 4096. */
lanewise_pool *lanewise_pool_create(size_t threads);

/** For a context's `parallel`. Calls that run at once may share a pool: one
 *  that finds it busy runs its kernel alone. Gives NULL for NULL. */
const lanewise_parallel *lanewise_pool_parallel(const lanewise_pool *pool);

/** No call may be using the pool. Accepts NULL. */
void lanewise_pool_destroy(lanewise_pool *pool);

typedef struct lanewise_trace lanewise_trace;

/** Starts a JSON file of trace events, which Perfetto and Chrome open. Returns
 *  NULL if it cannot be created. */
lanewise_trace *lanewise_trace_open(const char *path);

/** For a context's `profiler`, on any number of threads. Gives NULL for NULL.
 */
const lanewise_profiler *lanewise_trace_profiler(const lanewise_trace *trace);

/** Ends the file, and returns 0 if all of it was written. Accepts NULL. */
int lanewise_trace_close(lanewise_trace *trace);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* LANEWISE_HOSTED_H */
