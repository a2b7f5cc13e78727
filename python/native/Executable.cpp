//===- Executable.cpp - Calls a model on Python's arrays ------------------===//

#include "Executable.h"

#include "Arrays.h"
#include "Compiler.h"
#include "Resources.h"

#include <span>
#include <vector>

namespace nb = nanobind;

namespace lanewise::python {

template <typename... Args>
[[noreturn]] static void raiseTypeError(const char *format, Args &&...args) {
  PyErr_SetObject(PyExc_TypeError, nb::str(format).format(args...).ptr());
  throw nb::python_error();
}

[[noreturn]] static void raiseCallError(const nb::str &message,
                                        lanewise_status status) {
  nb::object type = nb::module_::import_("lanewise._errors").attr("CallError");
  PyErr_SetObject(type.ptr(), type(message, int(status)).ptr());
  throw nb::python_error();
}

namespace {

struct Port {
  nb::str name;
  /// As the model describes it, with open dimensions.
  lanewise_tensor tensor;
  ArrayMaker maker;
};

/// The tensors of one call: the inputs, then the outputs.
struct Call {
  std::vector<lanewise_tensor> tensors;
  std::vector<Array> arrays;
  /// Null for the model's own.
  nb::object state = {};
};

class Executable {
public:
  Executable(const Artifact &artifact, size_t threads);
  Executable(const Executable &) = delete;

  nb::object call(const nb::args &positional, const nb::kwargs &named);
  nb::tuple getPorts() const;
  void openTrace(const nb::bytes &path);
  void closeTrace();
  nb::object makeState() const;

  /// What calls use unless they are given another.
  nb::object state, graphTensorType;
  bool hasCounts = false;

private:
  size_t getOutputCount() const { return ports.size() - inputCount; }

  void bind(Call &call, size_t index, nb::handle object) const;
  /// Gives the argument `out`, or None.
  nb::object bindInputs(Call &call, const nb::args &positional,
                        const nb::kwargs &named) const;
  nb::object bindOutputs(Call &call, const nb::object &out) const;
  nb::object allocateOutputs(Call &call) const;
  void invoke(Call &call);

  Artifact artifact;
  const lanewise_model *model;
  size_t inputCount;
  /// The inputs, then the outputs.
  std::vector<Port> ports;
  // The GIL guards the rest.
  /// The workspaces of finished calls. Reusing one avoids page faults.
  std::vector<Workspace> idle;
  Pool pool;
  /// Calls that are running keep it open.
  std::shared_ptr<Trace> trace;
};

} // namespace

Executable::Executable(const Artifact &artifact, size_t threads)
    : artifact(artifact), model(artifact.load()),
      inputCount(lanewise_model_input_count(model)), pool(threads) {
  lanewise_tensor tensor;
  for (size_t i = 0; i < inputCount; ++i) {
    lanewise_model_describe_input(model, i, &tensor);
    ports.push_back({decode(lanewise_model_input_name(model, i)), tensor,
                     ArrayMaker(tensor.type)});
  }
  for (size_t i = 0; i < lanewise_model_output_count(model); ++i) {
    lanewise_model_describe_output(model, i, nullptr, &tensor);
    ports.push_back({decode(lanewise_model_output_name(model, i)), tensor,
                     ArrayMaker(tensor.type)});
  }
  state = makeState();
}

nb::object Executable::makeState() const {
  size_t bytes = lanewise_model_state_bytes(model);
  nb::object fresh =
      nb::module_::import_("numpy").attr("zeros")(bytes, "uint8");
  lanewise_model_reset(
      model, const_cast<void *>(borrowForWriting(fresh).data()), bytes);
  return fresh;
}

template <typename T>
static nb::list toList(const T *values, size_t count) {
  nb::list list;
  for (T value : std::span(values, count))
    list.append(value);
  return list;
}

nb::tuple Executable::getPorts() const {
  nb::list inputs, outputs;
  for (const auto &[name, tensor, maker] : ports) {
    const lanewise_quantization &q = tensor.quantization;
    size_t count = q.scales ? tensor.shape[q.axis] : q.scale != 0;
    (inputs.size() < inputCount ? inputs : outputs)
        .append(nb::make_tuple(
            name, toList(tensor.shape, tensor.rank), maker.getDtype(),
            toList(q.scales ? q.scales : &q.scale, count),
            toList(q.scales ? q.zero_points : &q.zero_point, count),
            q.scales ? nb::cast(q.axis) : nb::none()));
  }
  return nb::make_tuple(inputs, outputs);
}

void Executable::bind(Call &call, size_t index, nb::handle object) const {
  bool isInput = index < inputCount;
  const char *role = isInput ? "input" : "output";
  const Port &port = ports[index];
  Array &array = call.arrays[index];
  array = isInput ? borrowForReading(object) : borrowForWriting(object);
  if (!array.is_valid())
    raiseTypeError("{} {!r} must be a {}NumPy array or DLPack tensor of {}, on "
                   "the CPU and in its byte order, which this {} is not",
                   role, port.name, isInput ? "" : "writable ",
                   port.maker.getDtype(), nb::inst_name(object));
  if (isInput && !fitsHandle(array))
    array = copy(array);
  call.tensors[index].quantization = port.tensor.quantization;
  if (lanewise_status status = point(call.tensors[index], array))
    raiseCallError(
        nb::str("{} {!r}: {}")
            .format(role, port.name, lanewise_status_message(status)),
        status);
}

nb::object Executable::bindInputs(Call &call, const nb::args &positional,
                                  const nb::kwargs &named) const {
  if (positional.size() > inputCount)
    raiseTypeError("the model takes {} inputs, not {}", inputCount,
                   positional.size());
  for (size_t i = 0; i < positional.size(); ++i)
    bind(call, i, positional[i]);
  nb::object out = nb::none();
  for (auto [key, value] : named) {
    if (PyUnicode_CompareWithASCIIString(key.ptr(), "out") == 0) {
      out = nb::borrow(value);
      continue;
    }
    size_t index = 0;
    while (index < inputCount && !ports[index].name.equal(key))
      ++index;
    if (index == inputCount &&
        PyUnicode_CompareWithASCIIString(key.ptr(), "state") == 0) {
      call.state = value.is_none() ? nb::object() : nb::borrow(value);
      continue;
    }
    if (index == inputCount)
      raiseTypeError("the model has no input {!r}", key);
    if (call.arrays[index].is_valid())
      raiseTypeError("input {!r} is given twice", key);
    bind(call, index, value);
  }
  for (size_t i = 0; i < inputCount; ++i)
    if (!call.arrays[i].is_valid())
      raiseTypeError("input {!r} is missing", ports[i].name);
  return out;
}

nb::object Executable::bindOutputs(Call &call, const nb::object &out) const {
  bool isSequence = PyTuple_Check(out.ptr()) || PyList_Check(out.ptr());
  nb::tuple given = isSequence ? nb::tuple(out) : nb::make_tuple(out);
  if (given.size() != getOutputCount())
    raiseTypeError("the model has {} outputs, but out has {}", getOutputCount(),
                   given.size());
  for (size_t i = 0; i < given.size(); ++i)
    bind(call, inputCount + i, given[i]);
  return given.size() == 1 ? nb::object(given[0]) : given;
}

nb::object Executable::allocateOutputs(Call &call) const {
  nb::list results;
  for (size_t i = inputCount; i < ports.size(); ++i) {
    // Only a wrong input makes this fail. lanewise_invoke will report which.
    if (lanewise_model_describe_output(model, i - inputCount,
                                       call.tensors.data(), &call.tensors[i]))
      return nb::none();
    results.append(ports[i].maker.allocate(call.tensors[i]));
  }
  return results.size() == 1 ? nb::object(results[0]) : nb::tuple(results);
}

void Executable::invoke(Call &call) {
  Array kept;
  if (call.state.is_valid() || lanewise_model_state_bytes(model) > 0) {
    kept = borrowForWriting(call.state.is_valid() ? call.state : state);
    if (!kept.is_valid() || kept.ndim() != 1 ||
        (kept.size() > 1 && kept.stride(0) != 1))
      raiseTypeError(
          "a state must be a writable and dense vector, as make_state gives");
  }
  Workspace workspace;
  if (!idle.empty()) {
    workspace = std::move(idle.back());
    idle.pop_back();
  }
  const lanewise_tensor *inputs = call.tensors.data();
  const lanewise_tensor *outputs = inputs + inputCount;
  // A failure is ignored here, since lanewise_invoke gives a better message.
  if (size_t bytes;
      !lanewise_call_workspace_bytes(model, inputs, outputs, &bytes))
    workspace.reserve(bytes);
  std::shared_ptr<Trace> listener = trace;
  lanewise_context context = workspace.makeContext();
  if (kept.is_valid()) {
    context.state = const_cast<void *>(kept.data());
    context.state_bytes = kept.nbytes();
  }
  context.parallel = pool.getParallel();
  context.profiler = listener ? listener->getProfiler() : nullptr;
  auto run = [&] {
    nb::gil_scoped_release release;
    return lanewise_invoke(model, inputs, inputCount, outputs, getOutputCount(),
                           &context);
  };
  lanewise_status status = run();
  if (status == LANEWISE_WRONG_FLOAT_MODE) {
    DefaultFloatMode mode;
    status = run();
  }
  idle.push_back(std::move(workspace));
  if (status)
    raiseCallError(decode(context.message), status);
}

nb::object Executable::call(const nb::args &positional,
                            const nb::kwargs &named) {
  Call call = {std::vector<lanewise_tensor>(ports.size()),
               std::vector<Array>(ports.size())};
  nb::object out = bindInputs(call, positional, named);
  nb::object results =
      out.is_none() ? allocateOutputs(call) : bindOutputs(call, out);
  invoke(call);
  return results;
}

void Executable::openTrace(const nb::bytes &path) {
  if (trace)
    throw nb::value_error("the model is being traced already");
  trace = std::make_shared<Trace>(path);
}

void Executable::closeTrace() {
  if (auto last = std::exchange(trace, nullptr); last.use_count() == 1)
    last->close();
}

/// Arrays take subscripts too, but have no keys.
static bool isMapping(nb::handle value) {
  return !PyObject_CheckBuffer(value.ptr()) && nb::hasattr(value, "keys");
}

/// Implements `__call__`. The rare cases (graph tensors, a dictionary of
/// inputs, outputs with counts) go to Python methods, so that plain calls stay
/// fast.
static nb::object dispatch(nb::pointer_and_handle<Executable> self,
                           const nb::args &positional,
                           const nb::kwargs &named) {
  nb::handle first = positional.size() ? positional[0]
                     : named.size()    ? (*named.begin()).second
                                       : nb::handle(Py_None);
  if (first.type().is(self.p->graphTensorType))
    return self.h.attr("_call_in_graph")(positional, named);
  if (positional.size() == 1 && isMapping(first))
    return self.h.attr("_call_with_dictionary")(first, named);
  nb::object results = self.p->call(positional, named);
  if (self.p->hasCounts && named.get("out", nb::none()).is_none())
    return self.h.attr("_cut_to_counts")(results);
  return results;
}

void bindExecutable(nb::module_ &module) {
  nb::class_<Executable>(module, "Executable")
      .def(nb::init<const Artifact &, size_t>(), nb::arg("artifact"),
           nb::arg("threads"))
      .def("__call__", dispatch,
           nb::sig(
               "def __call__(self, /, *inputs, out=None, state=None, **named)"),
           "Runs the model. Gives an array, or a tuple of them unless there is "
           "one output.")
      .def_rw("state", &Executable::state,
              "What the model keeps from one call to the next, as bytes that "
              "may be copied.")
      .def_rw("_graph_tensor_type", &Executable::graphTensorType)
      .def_rw("_has_counts", &Executable::hasCounts)
      .def("make_state", &Executable::makeState,
           "A state as it is before the first call.")
      .def("_get_ports", &Executable::getPorts)
      .def("_open_trace", &Executable::openTrace, nb::arg("path"))
      .def("_close_trace", &Executable::closeTrace);
}

} // namespace lanewise::python
