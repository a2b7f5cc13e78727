//===- Executable.h - Calls a model on Python's arrays ----------*- C++ -*-===//

#ifndef LANEWISE_PYTHON_EXECUTABLE_H
#define LANEWISE_PYTHON_EXECUTABLE_H

#include <nanobind/nanobind.h>

namespace lanewise::python {

void bindExecutable(nanobind::module_ &module);

} // namespace lanewise::python

#endif // LANEWISE_PYTHON_EXECUTABLE_H
