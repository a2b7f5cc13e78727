//===- SizeFunctions.cpp - A header's functions of the open sizes ---------===//

#include "SizeFunctions.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace lanewise {

static constexpr char arithmetic[] = R"(
/* For the functions below. INT64_MIN stands for a result that does not exist. */
static inline int64_t {0}_size(size_t size) {{
  return (uint64_t)size > (uint64_t)INT64_MAX ? INT64_MIN : (int64_t)size;
}

static inline int64_t {0}_step(int64_t a, char op, int64_t b) {{
  if (a == INT64_MIN || b == INT64_MIN)
    return INT64_MIN;
  if (op == '+')
    return (b < 0 ? a < -INT64_MAX - b : a > INT64_MAX - b) ? INT64_MIN : a + b;
  if (op == '*')
    return b && (a < 0 ? -a : a) > INT64_MAX / (b < 0 ? -b : b) ? INT64_MIN : a * b;
  if (op == '/')
    return b < 1 ? INT64_MIN : a / b - (a % b < 0);
  return (a < b) == (op == '<') ? a : b;
}
)";

namespace {
/// The body of one function, as a list of steps.
class Steps {
public:
  Steps(raw_ostream &out, StringRef model, ArrayRef<std::string> sizes,
        function_ref<std::string(size_t)> getVariable)
      : out(out), model(model), sizes(sizes), getVariable(getVariable) {
    for (const std::string &size : sizes)
      out << "  (void)" << size << ";\n";
  }

  /// Each gives a C expression for the result.
  std::string compute(const Size &size) {
    return size.fold<std::string>(
        [](int64_t number) {
          return number == INT64_MIN ? "INT64_MIN" : itostr(number);
        },
        [&](unsigned symbol) {
          return define(formatv("{0}_size({1})", model, sizes[symbol]));
        },
        std::bind_front(&Steps::combine, this));
  }
  std::string combine(Size::Op op, const std::string &lhs,
                      const std::string &rhs) {
    return define(formatv("{0}_step({1}, '{2}', {3})", model, lhs,
                          "+*/<>"[int(op)], rhs));
  }

private:
  std::string define(const std::string &expression) {
    auto [entry, isNew] =
        variables.try_emplace(expression, getVariable(variables.size()));
    if (isNew)
      out << "  int64_t " << entry->second << " = " << expression << ";\n";
    return entry->second;
  }

  raw_ostream &out;
  StringRef model;
  ArrayRef<std::string> sizes;
  function_ref<std::string(size_t)> getVariable;
  std::map<std::string, std::string> variables;
};
} // namespace

void writeSizeFunctions(raw_ostream &out, const ModelInterface &interface,
                        ArrayRef<std::string> sizes,
                        function_ref<std::string(StringRef)> getFreeName) {
  const std::string &model = interface.name;
  std::string parameters = "size_t " + join(sizes, ", size_t "),
              shape = getFreeName("shape");
  std::vector<std::string> variables;
  auto getVariable = [&](size_t number) {
    if (number == variables.size())
      variables.push_back(getFreeName("v" + utostr(number)));
    return variables[number];
  };
  out << formatv(arithmetic, model);

  out << formatv("\n/* Whether {0}_run takes these sizes. It does not check "
                 "that itself. */\n"
                 "static inline int {0}_accepts({1}) {{\n",
                 model, parameters);
  Steps tests(out, model, sizes, getVariable);
  for (const SizeCondition &condition : interface.entry.conditions) {
    std::string value = tests.compute(condition.size);
    out << formatv("  if ({0} {1} 0) /* It needs {2}. */\n    return 0;\n",
                   value, condition.isEquality ? "!=" : "<",
                   condition.format(sizes));
  }
  out << "  return 1;\n}\n";

  out << formatv(
      "\n/* The size of the workspace, or SIZE_MAX if that overflows. */\n"
      "static inline size_t {0}_workspace_bytes({1}) {{\n",
      model, parameters);
  Steps bytes(out, model, sizes, getVariable);
  std::string total =
      bytes.compute(interface.entry.workspace.front().getSize());
  for (const SizeProduct &term : drop_begin(interface.entry.workspace))
    total = bytes.combine(Size::Op::Add, total, bytes.compute(term.getSize()));
  out << (interface.entry.workspace.size() == 1
              ? formatv("  return {0};\n}\n", total).str()
              : formatv("  return {0} < 0 ? SIZE_MAX : (size_t){0};\n}\n",
                        total)
                    .str());

  for (auto [index, extents] : enumerate(interface.entry.outputShapes)) {
    if (interface.signature.outputs[index].type.hasStaticShape())
      continue;
    out << formatv(
        "\n/* Gives the shape of output {1}, for sizes that the model accepts. "
        "*/\n"
        "static inline void {0}_output{1}_shape({2}, size_t {3}[{4}]) {{\n",
        model, index, parameters, shape, extents.size());
    Steps steps(out, model, sizes, getVariable);
    for (auto [axis, extent] : enumerate(extents)) {
      std::string value = steps.compute(extent.getSize());
      out << formatv("  {0}[{1}] = (size_t){2};\n", shape, axis, value);
    }
    out << "}\n";
  }
}

} // namespace lanewise
