//===- Containment.cpp - Keeps failures from ending the process -----------===//

#include "Containment.h"

#include "llvm/Support/ErrorHandling.h"

#include <cfenv>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <pthread.h>
#include <stdexcept>

namespace lanewise {

static constexpr size_t stackBytes = size_t(64) << 20;
static thread_local bool isContained = false;

static Outcome cutShort(lanewise_compiler_status status, const char *prefix,
                        const char *cause) {
  Outcome outcome = {status};
  std::snprintf(outcome.cause.data(), outcome.cause.size(), "%s%s", prefix,
                cause);
  return outcome;
}

Outcome runCatching(Work work) {
  try {
    return {work()};
  } catch (const std::bad_alloc &) {
    return cutShort(LANEWISE_COMPILER_OUT_OF_MEMORY, "", "out of memory");
  } catch (const std::exception &error) {
    return cutShort(LANEWISE_COMPILER_INTERNAL_ERROR,
                    "internal error: ", error.what());
  }
}

namespace {

/// Holds LLVM's two handlers, which are global, while any work runs. On other
/// threads they do what LLVM does without them.
class FatalErrorHandlers {
public:
  FatalErrorHandlers() {
    std::lock_guard lock(mutex);
    if (users++ == 0) {
      llvm::install_fatal_error_handler(onFatalError);
      llvm::install_bad_alloc_error_handler(onBadAlloc);
    }
  }

  ~FatalErrorHandlers() {
    std::lock_guard lock(mutex);
    if (--users == 0) {
      llvm::remove_fatal_error_handler();
      llvm::remove_bad_alloc_error_handler();
    }
  }

private:
  static void onFatalError(void *, const char *reason, bool) {
    if (isContained)
      throw std::runtime_error(reason);
    std::fprintf(stderr, "LLVM ERROR: %s\n", reason);
  }

  static void onBadAlloc(void *state, const char *reason, bool) {
    if (isContained)
      throw std::bad_alloc();
    onFatalError(state, reason, false);
    std::abort();
  }

  static inline std::mutex mutex;
  static inline unsigned users = 0;
};

struct Job {
  Work work;
  Outcome outcome;
};

} // namespace

static void *runJob(void *argument) {
  Job &job = *static_cast<Job *>(argument);
  isContained = true;
  std::fesetenv(FE_DFL_ENV);
  job.outcome = runCatching(job.work);
  return nullptr;
}

Outcome runContained(Work work) {
  FatalErrorHandlers handlers;
  Job job = {work};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stackBytes);
  pthread_t thread;
  int error = pthread_create(&thread, &attributes, runJob, &job);
  pthread_attr_destroy(&attributes);
  if (error)
    return cutShort(LANEWISE_COMPILER_OUT_OF_MEMORY, "",
                    "cannot start a thread to compile on");
  pthread_join(thread, nullptr);
  return job.outcome;
}

} // namespace lanewise
