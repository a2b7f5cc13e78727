//===- Resources.cpp - What a call's context points at --------------------===//

#include "Resources.h"

#include "Compiler.h"

#include <stdexcept>

namespace nb = nanobind;

namespace lanewise::python {

void Workspace::reserve(size_t needed) {
  if (needed <= bytes)
    return;
  void *fresh = nullptr;
  if (posix_memalign(&fresh, LANEWISE_WORKSPACE_ALIGNMENT, needed))
    throw std::bad_alloc();
  memory.reset(fresh);
  bytes = needed;
}

Pool::~Pool() {
  if (owner == getpid())
    lanewise_pool_destroy(pool);
}

const lanewise_parallel *Pool::getParallel() {
  if (threads != 1 && owner != getpid()) {
    pool = lanewise_pool_create(threads);
    if (!pool)
      throw std::runtime_error("cannot start the model's threads");
    owner = getpid();
  }
  return lanewise_pool_parallel(pool);
}

Trace::Trace(nb::bytes path)
    : path(std::move(path)), trace(lanewise_trace_open(toCString(this->path))) {
  if (!trace)
    raiseOSError();
}

void Trace::close() {
  if (lanewise_trace_close(std::exchange(trace, nullptr)))
    raiseOSError();
}

void Trace::raiseOSError() const {
  PyErr_SetFromErrnoWithFilename(PyExc_OSError, path.c_str());
  throw nb::python_error();
}

} // namespace lanewise::python
