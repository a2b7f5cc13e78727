//===- Handles.h - What the C API's handles hold ----------------*- C++ -*-===//

#ifndef LANEWISE_CAPI_HANDLES_H
#define LANEWISE_CAPI_HANDLES_H

#include "lanewise/Driver/Arguments.h"
#include "lanewise/Runner/Linker.h"
#include "lanewise/compiler.h"

#include <mutex>

struct lanewise_compiler {
  lanewise_diagnostic_handler *handler;
  void *state;
  lanewise::ModelArguments model;
  lanewise::CodeArguments code;
  std::optional<lanewise::Stage> emit;
  bool archive = false, shared = false;
};

struct lanewise_artifact {
  std::optional<std::string> object, header, text;
  /// Empty unless the object is for the host.
  std::string descriptorSymbol;
  /// By output and axis.
  std::map<std::pair<int64_t, int64_t>, int32_t> counts;
  std::mutex loading;
  std::unique_ptr<lanewise::LoadedObject> loaded;
};

#endif // LANEWISE_CAPI_HANDLES_H
