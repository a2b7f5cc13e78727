//===- Module.cpp - The extension module ----------------------------------===//

#include "Compiler.h"
#include "Executable.h"

NB_MODULE(_native, module) {
  // Models that a daemon thread or a traceback holds at exit are no fault.
  nanobind::set_leak_warnings(false);
  lanewise::python::bindCompiler(module);
  lanewise::python::bindExecutable(module);
}
