/*===- pool.c - A pool of POSIX threads -----------------------------------===*/

/* NOLINTNEXTLINE(bugprone-reserved-identifier): for sched_getaffinity. */
#define _GNU_SOURCE

#include "lanewise/hosted.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

/* How often a waiting thread polls before it sleeps. The next kernel usually
 * starts sooner than a thread could sleep and wake. */
enum { LOOKS = 20000 };
enum { MAX_THREADS = 4096 };

struct lanewise_pool {
  lanewise_parallel parallel;
  size_t worker_count;
  pthread_t *workers;
  pthread_cond_t started, ended;
  /* Guards all that follows. The atomics are also read without it. */
  pthread_mutex_t lock;
  bool busy, closing;
  lanewise_task *task;
  void *arguments;
  size_t count;
  /* Parts that no thread has taken, and parts that have not ended. */
  atomic_size_t waiting, unfinished;
};

/** Runs parts until none is waiting. The lock is held before and after. */
static void work(lanewise_pool *pool) {
  while (pool->waiting) {
    /* Long runs first and short ones last, so that the threads end together. */
    size_t parts = pool->waiting / (2 * (pool->worker_count + 1)) + 1;
    size_t begin = pool->count - pool->waiting;
    pool->waiting -= parts;
    pthread_mutex_unlock(&pool->lock);
    pool->task(pool->arguments, begin, begin + parts);
    pthread_mutex_lock(&pool->lock);
    if ((pool->unfinished -= parts) == 0)
      pthread_cond_signal(&pool->ended);
  }
}

/** Polls without the lock until `(*count == 0) == zero`, at most LOOKS
 *  times. */
static void look_for(lanewise_pool *pool, const atomic_size_t *count,
                     bool zero) {
  pthread_mutex_unlock(&pool->lock);
  for (int i = 0; i < LOOKS && (*count == 0) != zero; ++i)
    continue;
  pthread_mutex_lock(&pool->lock);
}

static void *serve(void *state) {
  lanewise_pool *pool = state;
  pthread_mutex_lock(&pool->lock);
  while (!pool->closing) {
    work(pool);
    look_for(pool, &pool->waiting, false);
    while (!pool->waiting && !pool->closing)
      pthread_cond_wait(&pool->started, &pool->lock);
  }
  pthread_mutex_unlock(&pool->lock);
  return NULL;
}

static void parallel_for(void *state, lanewise_task *task, void *arguments,
                         size_t count) {
  lanewise_pool *pool = state;
  pthread_mutex_lock(&pool->lock);
  if (pool->busy || pool->worker_count == 0) {
    pthread_mutex_unlock(&pool->lock);
    task(arguments, 0, count);
    return;
  }
  pool->busy = true;
  pool->task = task;
  pool->arguments = arguments;
  pool->count = count;
  pool->unfinished = count;
  pool->waiting = count;
  pthread_cond_broadcast(&pool->started);
  work(pool);
  look_for(pool, &pool->unfinished, true);
  while (pool->unfinished)
    pthread_cond_wait(&pool->ended, &pool->lock);
  pool->busy = false;
  pthread_mutex_unlock(&pool->lock);
}

static size_t count_cores(void) {
#ifdef CPU_COUNT
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
    return (size_t)CPU_COUNT(&allowed);
#endif
  long online = sysconf(_SC_NPROCESSORS_ONLN);
  return online > 0 ? (size_t)online : 1;
}

lanewise_pool *lanewise_pool_create(size_t threads) {
  if (threads == 0)
    threads = count_cores();
  lanewise_pool *pool = threads <= MAX_THREADS ? malloc(sizeof *pool) : NULL;
  if (!pool)
    return NULL;
  *pool = (lanewise_pool){.parallel = {parallel_for, pool},
                          .workers = calloc(threads, sizeof(pthread_t)),
                          .started = PTHREAD_COND_INITIALIZER,
                          .ended = PTHREAD_COND_INITIALIZER,
                          .lock = PTHREAD_MUTEX_INITIALIZER};
  while (pool->workers && pool->worker_count + 1 < threads &&
         pthread_create(&pool->workers[pool->worker_count], NULL, serve,
                        pool) == 0)
    ++pool->worker_count;
  if (pool->workers && pool->worker_count + 1 == threads)
    return pool;
  lanewise_pool_destroy(pool);
  return NULL;
}

const lanewise_parallel *lanewise_pool_parallel(const lanewise_pool *pool) {
  return pool ? &pool->parallel : NULL;
}

void lanewise_pool_destroy(lanewise_pool *pool) {
  if (!pool)
    return;
  pthread_mutex_lock(&pool->lock);
  pool->closing = true;
  pthread_cond_broadcast(&pool->started);
  pthread_mutex_unlock(&pool->lock);
  for (size_t i = 0; i < pool->worker_count; ++i)
    pthread_join(pool->workers[i], NULL);
  pthread_cond_destroy(&pool->started);
  pthread_cond_destroy(&pool->ended);
  pthread_mutex_destroy(&pool->lock);
  free(pool->workers);
  free(pool);
}
