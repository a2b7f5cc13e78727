//===- Compiler.h - The compiler's C API, with exceptions -------*- C++ -*-===//

#ifndef LANEWISE_ONNXRUNTIME_COMPILER_H
#define LANEWISE_ONNXRUNTIME_COMPILER_H

#include "lanewise/compiler.h"

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace lanewise::ort {

/// Flags of `lanewise compile`, without their dashes.
using Options = std::vector<std::pair<std::string, std::string>>;

/// A model that is linked into this process.
struct Code {
  std::shared_ptr<lanewise_artifact> artifact;
  const lanewise_model *model = nullptr;
};

/// Compiles ONNX models for this machine. A failure throws its errors.
class Compiler {
public:
  explicit Compiler(const Options &options);
  Compiler(const Compiler &) = delete;

  /// Gives an input a shape, in which -1 is an open size.
  void setShape(const std::string &input, const std::vector<int64_t> &shape);

  /// By name, why each node that the outputs need is refused, or else "".
  std::map<std::string, std::string> listNodes(std::string_view model);
  Code compile(std::string_view model);
  Code load(std::string_view object);

private:
  void setOption(const std::string &name, const std::string &value);
  void check(lanewise_compiler_status status);
  Code link(lanewise_artifact *artifact);

  std::string errors;
  std::unique_ptr<lanewise_compiler, decltype(&lanewise_compiler_destroy)>
      handle;
};

} // namespace lanewise::ort

#endif // LANEWISE_ONNXRUNTIME_COMPILER_H
