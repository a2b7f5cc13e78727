//===- Resources.h - What a call's context points at ------------*- C++ -*-===//

#ifndef LANEWISE_PYTHON_RESOURCES_H
#define LANEWISE_PYTHON_RESOURCES_H

#include "lanewise/hosted.h"

#include <nanobind/nanobind.h>

#include <cfenv>
#include <cstdlib>
#include <memory>
#include <unistd.h>

namespace lanewise::python {

class Workspace {
public:
  void reserve(size_t needed);

  lanewise_context makeContext() const {
    return lanewise_make_context(memory.get(), bytes);
  }

private:
  std::unique_ptr<void, decltype(&std::free)> memory = {nullptr, std::free};
  size_t bytes = 0;
};

/// Starts its threads when they are first needed in each process, since a fork
/// leaves them behind.
class Pool {
public:
  explicit Pool(size_t threads) : threads(threads) {}
  Pool(const Pool &) = delete;
  ~Pool();

  /// Null for one thread.
  const lanewise_parallel *getParallel();

private:
  size_t threads;
  lanewise_pool *pool = nullptr;
  pid_t owner = 0;
};

class Trace {
public:
  explicit Trace(nanobind::bytes path);
  Trace(const Trace &) = delete;
  ~Trace() { lanewise_trace_close(trace); }

  const lanewise_profiler *getProfiler() const {
    return lanewise_trace_profiler(trace);
  }

  /// Raises if not all was written.
  void close();

private:
  [[noreturn]] void raiseOSError() const;

  nanobind::bytes path;
  lanewise_trace *trace;
};

/// Rounds to nearest and keeps subnormals, for as long as it lives. Loading a
/// library that was built with -ffast-math is enough to change that.
class DefaultFloatMode {
public:
  DefaultFloatMode() {
    std::fegetenv(&before);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatMode(const DefaultFloatMode &) = delete;
  ~DefaultFloatMode() { std::fesetenv(&before); }

private:
  std::fenv_t before;
};

} // namespace lanewise::python

#endif // LANEWISE_PYTHON_RESOURCES_H
