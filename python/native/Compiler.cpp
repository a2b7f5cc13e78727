//===- Compiler.cpp - The compiler's C API, with exceptions ---------------===//

#include "Compiler.h"

#include "lanewise/descriptor.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;

namespace lanewise::python {

nb::str decode(std::string_view text) {
  PyObject *decoded =
      PyUnicode_DecodeUTF8(text.data(), text.size(), "surrogateescape");
  if (!decoded)
    throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

namespace {

/// A `lanewise_compiler` that raises its errors.
class Compiler {
public:
  Compiler() : handle(lanewise_compiler_create(hear, this)) {
    if (!handle)
      throw std::bad_alloc();
  }
  Compiler(const Compiler &) = delete;
  ~Compiler() { lanewise_compiler_destroy(handle); }

  /// Calls `function(handle)` without the GIL.
  template <typename Function>
  void run(Function function) {
    lanewise_compiler_status status;
    {
      nb::gil_scoped_release release;
      status = function(handle);
    }
    nb::list list;
    for (const Heard &d : std::exchange(heard, {}))
      list.append(nb::make_tuple(d.severity, d.line, d.column, decode(d.file),
                                 decode(d.name), decode(d.message),
                                 decode(d.text)));
    nb::module_::import_("lanewise._errors").attr("report")(int(status), list);
  }

private:
  struct Heard {
    int32_t severity;
    uint32_t line, column;
    std::string file, name, message, text;
  };

  static void hear(void *state, const lanewise_diagnostic *d) {
    static_cast<Compiler *>(state)->heard.push_back(
        {d->severity, d->line, d->column, d->file, d->name, d->message,
         d->text});
  }

  lanewise_compiler *handle;
  std::vector<Heard> heard;
};

} // namespace

const char *toCString(const nb::bytes &text) {
  if (std::string_view(text.c_str()).size() != text.size())
    throw nb::value_error("embedded null byte");
  return text.c_str();
}

using NamedBytes = std::vector<std::pair<std::string, nb::bytes>>;

static void setOptions(Compiler &compiler, const NamedBytes &options) {
  for (const auto &option : options)
    compiler.run([&, value = toCString(option.second)](auto *handle) {
      return lanewise_compiler_set_option(handle, option.first.c_str(), value);
    });
}

static Artifact
compile(const std::optional<nb::bytes> &fileName, const nb::bytes &contents,
        const NamedBytes &options,
        const std::vector<std::pair<std::optional<nb::bytes>, nb::bytes>>
            &laterModels,
        const NamedBytes &functions) {
  Compiler compiler;
  for (const auto &[name, model] : laterModels)
    compiler.run([file = name ? toCString(*name) : nullptr,
                  bytes = model.c_str(), size = model.size()](auto *handle) {
      return lanewise_compiler_append_model(handle, file, bytes, size);
    });
  for (const auto &[name, model] : functions)
    compiler.run([symbol = name.c_str(), bytes = model.c_str(),
                  size = model.size()](auto *handle) {
      return lanewise_compiler_define_function(handle, symbol, bytes, size);
    });
  setOptions(compiler, options);
  const char *file = fileName ? toCString(*fileName) : nullptr;
  std::string_view bytes(contents.c_str(), contents.size());
  Artifact artifact;
  compiler.run([&](auto *handle) {
    lanewise_artifact *made = nullptr;
    lanewise_compiler_status status =
        lanewise_compile(handle, file, bytes.data(), bytes.size(), &made);
    artifact.handle.reset(made, lanewise_artifact_destroy);
    return status;
  });
  return artifact;
}

static Artifact loadObject(const nb::bytes &object) {
  Artifact artifact;
  Compiler().run(
      [&, bytes = object.c_str(), size = object.size()](auto *handle) {
        lanewise_artifact *made = nullptr;
        lanewise_compiler_status status =
            lanewise_artifact_from_object(handle, bytes, size, &made);
        artifact.handle.reset(made, lanewise_artifact_destroy);
        return status;
      });
  return artifact;
}

static nb::list listNodes(const std::optional<nb::bytes> &fileName,
                          const nb::bytes &contents,
                          const NamedBytes &options) {
  using Nodes =
      std::vector<std::tuple<std::string, std::string, int32_t, std::string>>;
  auto keep = [](void *nodes, const lanewise_node *node) {
    static_cast<Nodes *>(nodes)->emplace_back(node->name, node->op,
                                              node->support, node->reason);
  };
  Compiler compiler;
  setOptions(compiler, options);
  Nodes nodes;
  compiler.run([&, file = fileName ? toCString(*fileName) : nullptr,
                bytes = contents.c_str(),
                size = contents.size()](auto *handle) {
    return lanewise_list_nodes(handle, file, bytes, size, keep, &nodes);
  });
  nb::list list;
  for (const auto &[name, op, support, reason] : nodes)
    list.append(
        nb::make_tuple(decode(name), decode(op), support, decode(reason)));
  return list;
}

static std::vector<int64_t> inferShape(const std::string &operands,
                                       const std::string &op) {
  int32_t rank = 0;
  int64_t shape[LANEWISE_MAX_RANK];
  Compiler().run([&](auto *handle) {
    return lanewise_infer_shape(handle, operands.c_str(), op.c_str(), &rank,
                                shape);
  });
  return {shape, shape + rank};
}

const lanewise_model *Artifact::load() const {
  const lanewise_model *model = nullptr;
  Compiler().run([&](auto *compiler) {
    return lanewise_artifact_load(handle.get(), compiler, &model);
  });
  return model;
}

static nb::bytes getObject(const Artifact &artifact) {
  size_t size = 0;
  const void *bytes = lanewise_artifact_object(artifact.handle.get(), &size);
  return nb::bytes(bytes, size);
}

static nb::bytes getHeader(const Artifact &artifact) {
  const char *header = lanewise_artifact_header(artifact.handle.get());
  return nb::bytes(header ? header : "");
}

static nb::str getText(const Artifact &artifact) {
  const char *text = lanewise_artifact_text(artifact.handle.get());
  return decode(text ? text : "");
}

void bindCompiler(nb::module_ &module) {
  using namespace nb::literals;
  nb::class_<Artifact>(module, "Artifact")
      .def_prop_ro("object", getObject)
      .def_prop_ro("header", getHeader)
      .def_prop_ro("text", getText)
      .def("find_count",
           [](const Artifact &artifact, int32_t output, int32_t axis) {
             return lanewise_artifact_find_count(artifact.handle.get(), output,
                                                 axis);
           });
  module.def("compile", compile, "file_name"_a.none(), "contents"_a,
             "options"_a, "later_models"_a = nb::tuple(),
             "functions"_a = nb::tuple());
  module.def("load_object", loadObject, "object"_a);
  module.def("list_nodes", listNodes, "file_name"_a.none(), "contents"_a,
             "options"_a);
  module.def("get_cpu_features", lanewise_get_cpu_features);
  module.def("infer_shape", inferShape, "operands"_a, "op"_a);
  module.def("version", lanewise_compiler_version);
}

} // namespace lanewise::python
