//===- Compiler.h - The compiler's C API, with exceptions -------*- C++ -*-===//

#ifndef LANEWISE_PYTHON_COMPILER_H
#define LANEWISE_PYTHON_COMPILER_H

#include "lanewise/compiler.h"

#include <nanobind/nanobind.h>

#include <memory>
#include <string_view>

namespace lanewise::python {

struct Artifact {
  /// Gives the descriptor of an object for the host.
  const lanewise_model *load() const;

  std::shared_ptr<lanewise_artifact> handle;
};

/// Text from a model need not be UTF-8.
nanobind::str decode(std::string_view text);

/// Raises if `text` holds a NUL.
const char *toCString(const nanobind::bytes &text);

void bindCompiler(nanobind::module_ &module);

} // namespace lanewise::python

#endif // LANEWISE_PYTHON_COMPILER_H
