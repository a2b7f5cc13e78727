//===- Header.cpp - The C header of a compiled model ----------------------===//

#include "lanewise/Target/Header.h"

#include "BoxFunction.h"
#include "SizeFunctions.h"
#include "lanewise/Target/Target.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace lanewise {

std::string makeIdentifier(StringRef text) {
  std::string identifier;
  for (char c : text)
    identifier += isAlnum(c) ? c : '_';
  if (identifier.empty() || isDigit(identifier.front()))
    identifier.insert(0, "_");
  return identifier;
}

bool isReserved(StringRef name) {
  static constexpr StringLiteral words =
      " alignas alignof and and_eq asm auto bitand bitor bool break case catch"
      " char class co_await co_return co_yield compl complex concept const"
      " const_cast consteval constexpr constinit continue decltype default"
      " delete do double dynamic_cast else enum errno explicit export extern"
      " false float for friend goto i386 I if imaginary inline int linux long"
      " mutable namespace new noexcept noreturn not not_eq nullptr operator or"
      " or_eq private protected public register reinterpret_cast requires"
      " restrict return short signed sizeof static static_assert static_cast"
      " stderr stdin stdout struct switch template this thread_local throw true"
      " try typedef typeid typename typeof typeof_unqual union unix unsigned"
      " using virtual void volatile while xor xor_eq ";
  bool looksLikeMacro = name.size() > 2 && name.upper() == name;
  return looksLikeMacro || name.ends_with("_t") ||
         words.contains((" " + name + " ").str());
}

/// Quotes a name so that it cannot end a comment, start one or join lines.
static std::string quoteForComment(StringRef name) {
  std::string text = "\"";
  for (char c : name) {
    if (isPrint(c) && !StringRef("*?\\\"").contains(c))
      text += c;
    else
      text += "\\x" + utohexstr(uint8_t(c), /*LowerCase=*/true, /*Width=*/2);
  }
  return text + "\"";
}

static std::string toFloatLiteral(float value) {
  std::string text = formatFloat(value);
  return text + (text.find_first_of(".e") == std::string::npos ? ".0f" : "f");
}

namespace {

class HeaderWriter {
public:
  HeaderWriter(const ModelInterface &interface, raw_ostream &out);
  void write(const Target &target, uint64_t stackBytes);

private:
  std::string addParameter(StringRef wish);
  void writePort(const Twine &prefix, StringRef parameter, const Port &port,
                 ArrayRef<SizeProduct> shape, int64_t stridedAxes);
  void writeExtensions(uint32_t extensions);
  void writeBoxFunctions();
  void writeAliases();
  void writeWorkspace();
  void writeState();
  void writeCustomFunctions();
  std::string declareRun(StringRef symbol) const;
  void writeRun();
  void writeVariants(const Target &target);

  const ModelInterface &interface;
  const std::string &name;
  raw_ostream &out;
  StringSet<> parameters = {"workspace"};
  std::vector<std::string> inputs, outputs, sizes;
};

} // namespace

HeaderWriter::HeaderWriter(const ModelInterface &interface, raw_ostream &out)
    : interface(interface), name(interface.name), out(out) {
  if (interface.entry.hasState())
    parameters.insert("state");
  for (const Port &port : interface.signature.inputs)
    inputs.push_back(addParameter(port.name));
  for (const Port &port : interface.signature.outputs)
    outputs.push_back(addParameter(port.name));
  for (auto [input, axis] : interface.getSizeSources())
    sizes.push_back(addParameter(inputs[input] + "_dim" + utostr(axis)));
}

std::string HeaderWriter::addParameter(StringRef wish) {
  // Leading and doubled underscores belong to the C and C++ implementations.
  std::string identifier = makeIdentifier(wish);
  SmallVector<StringRef> words;
  SplitString(identifier, words, "_");
  if (words.empty() || isDigit(words[0][0]) ||
      StringRef(identifier).starts_with(name + "_"))
    words.insert(words.begin(), "tensor");
  std::string stem = join(words, "_");
  std::string parameter = isReserved(stem) ? stem + "_" : stem;
  for (unsigned count = 2; !parameters.insert(parameter).second; ++count)
    parameter = stem + "_" + utostr(count);
  return parameter;
}

void HeaderWriter::writePort(const Twine &prefix, StringRef parameter,
                             const Port &port, ArrayRef<SizeProduct> shape,
                             int64_t stridedAxes) {
  auto define = [&](StringRef suffix, const Twine &value) {
    out << "#define " << name << "_" << prefix << "_" << suffix << " " << value
        << "\n";
  };
  std::string extents = join(map_range(shape,
                                       [&](const SizeProduct &p) {
                                         return p.getSize().format(sizes);
                                       }),
                             ", ");
  out << "/* " << parameter;
  if (parameter != port.name)
    out << ", the model's " << quoteForComment(port.name);
  out << ": " << port.describeType();
  if (!port.type.hasStaticShape())
    out << ", of shape [" << extents << "]";
  for (auto [axis, count] : port.counts)
    out << ".\n * Along axis " << axis << ", the first *" << outputs[count]
        << " entries are results, and the rest are zero";
  out << " */\n";

  define("RANK", Twine(port.type.getRank()));
  if (port.type.hasStaticShape()) {
    int64_t elements = port.type.getNumElements();
    if (!shape.empty())
      define("SHAPE", "{" + extents + "}");
    define("ELEMENTS", Twine(elements));
    define("BYTES", Twine(elements * port.getStorage().bytes));
  }
  if (stridedAxes)
    define("STRIDED_AXES", Twine(stridedAxes));
  auto [scales, zeroPoints, axis] = port.getQuantization();
  if (axis) {
    define("QUANTIZED_AXIS", Twine(*axis));
    define("SCALES", "{" + join(map_range(scales, toFloatLiteral), ", ") + "}");
    define("ZERO_POINTS",
           "{" + join(map_range(zeroPoints, itostr), ", ") + "}");
  } else if (!scales.empty()) {
    define("SCALE", toFloatLiteral(scales[0]));
    define("ZERO_POINT", "(" + Twine(zeroPoints[0]) + ")");
  }
  out << "\n";
}

void HeaderWriter::writeExtensions(uint32_t extensions) {
  out << "/* The CPU needs "
      << (extensions ? describeExtensions(extensions) : "no extension")
      << ". */\n#define " << name << "_CPU_FEATURES 0x"
      << utohexstr(extensions, /*LowerCase=*/true) << "\n\n";
}

void HeaderWriter::writeBoxFunctions() {
  bool isFirst = true;
  for (auto [index, port] : enumerate(interface.signature.inputs))
    if (port.framing)
      writeBoxFunction(out,
                       name + "_box_to_frame" +
                           (std::exchange(isFirst, false) ? "" : utostr(index)),
                       *port.framing);
}

void HeaderWriter::writeAliases() {
  if (all_of(interface.entry.aliases, [](auto &list) { return list.empty(); }))
    out << "/* No output may alias an input; --in-place allows those that can. "
           "*/\n";
  for (auto [output, list] : enumerate(interface.entry.aliases))
    for (int64_t input : list)
      out << formatv("/* {0} may be the very buffer of {1}. */\n"
                     "#define {2}_OUTPUT{3}_MAY_ALIAS_INPUT{4} 1\n",
                     outputs[output], inputs[input], name, output, input);
  out << "\n";
}

void HeaderWriter::writeWorkspace() {
  if (std::optional<int64_t> bytes = interface.getLargestWorkspace()) {
    if (interface.entry.workspace.size() > 1)
      out << "/* Enough for all sizes within their bounds. */\n";
    out << "#define " << name << "_WORKSPACE_BYTES " << *bytes << "\n";
  }
  if (!sizes.empty())
    writeSizeFunctions(out, interface, sizes,
                       [&](StringRef wish) { return addParameter(wish); });
}

void HeaderWriter::writeState() {
  if (interface.entry.hasState())
    out << formatv(R"(
/* What one call leaves for the next. It belongs to the caller, who may copy it,
 * and is aligned to {3} bytes. Reset it before the first call of each stream. */
#define {0}_STATE_BYTES {1}
void {2}(void *state);
)",
                   name, interface.entry.stateBytes, interface.getResetSymbol(),
                   LANEWISE_STATE_ALIGNMENT);
}

void HeaderWriter::writeCustomFunctions() {
  if (!interface.entry.customFunctions.empty())
    out << R"(
/* The application defines these, for the model's custom ops. Each fills the data
 * of its outputs. lanewise/runtime.h has the fields of a tensor. */
struct lanewise_tensor;
)";
  for (const std::string &function : interface.entry.customFunctions)
    out << formatv(
        R"(void {0}(const struct lanewise_tensor *inputs, size_t input_count,
     {1} const struct lanewise_tensor *outputs, size_t output_count,
     {1} const void *options, size_t options_bytes);
)",
        function, std::string(function.size(), ' '));
}

std::string HeaderWriter::declareRun(StringRef symbol) const {
  std::vector<std::string> list;
  for (auto [port, input] : zip(interface.signature.inputs, inputs))
    list.push_back(formatv("const {0} *{1}", port.getStorage().cType, input));
  for (auto [port, output] : zip(interface.signature.outputs, outputs))
    list.push_back(formatv("{0} *{1}", port.getStorage().cType, output));
  if (interface.entry.hasState())
    list.emplace_back("void *state");
  list.emplace_back("void *workspace");
  for (const std::string &size : sizes)
    list.push_back("size_t " + size);

  std::string start = ("void " + symbol + "(").str();
  std::string joined = join(list, ", ");
  if (start.size() + joined.size() > 78)
    joined = join(list, ",\n" + std::string(start.size(), ' '));
  return start + joined + ");\n";
}

void HeaderWriter::writeVariants(const Target &target) {
  if (target.getVariants().empty())
    return;
  out << formatv(R"(
/* The object has code for several CPUs. {0}_run and {0}_descriptor take the best
 * that the CPU can run, whose number this gives. To choose for yourself, call a
 * variant, on a CPU that has its features. */
int {1}(void);
#define {0}_VARIANTS {2}
)",
                 name, interface.getChoiceSymbol(),
                 target.getVariants().size());
  for (auto [index, variant] : enumerate(target.getVariants())) {
    ModelInterface own{variant.getVariantName(name)};
    out << formatv("\n#define {0}_VARIANT{1}_CPU \"{2}\"\n#define "
                   "{0}_VARIANT{1}_CPU_FEATURES {3:x}\n",
                   name, index, variant.getCodegenOptions().cpu,
                   variant.getRequiredFeatures())
        << declareRun(own.getRunSymbol())
        << "extern const struct lanewise_model " << own.getDescriptorSymbol()
        << ";\n";
  }
}

void HeaderWriter::writeRun() {
  out << R"(/* Tensors are dense, row-major and aligned as their elements are. Outputs and
 * the workspace overlap nothing, unless that is allowed above. The workspace is
 * aligned to 64 bytes, holds nothing between calls, and may be NULL when it is
 * empty. Calls with their own outputs and workspace may run at once. */
)" << declareRun(interface.getRunSymbol());
}

void HeaderWriter::write(const Target &target, uint64_t stackBytes) {
  out << formatv(R"(/* Generated by Lanewise for {1}, CPU {2}. Do not edit. */

#ifndef {0}_LANEWISE_MODEL_H
#define {0}_LANEWISE_MODEL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

)",
                 name, quoteForComment(target.getTriple().str()),
                 target.getCodegenOptions().cpu +
                     (target.getVariants().empty() ? "" : " and later ones"));
  writeExtensions(target.getRequiredFeatures());
  for (auto [i, port] : enumerate(interface.signature.inputs))
    writePort("INPUT" + Twine(i), inputs[i], port,
              interface.entry.inputShapes[i], interface.getStridedAxes(i));
  for (auto [i, port] : enumerate(interface.signature.outputs))
    writePort("OUTPUT" + Twine(i), outputs[i], port,
              interface.entry.outputShapes[i],
              interface.getStridedAxes(inputs.size() + i));
  writeBoxFunctions();
  writeAliases();
  out << "/* The most stack that a call uses, apart from memcpy's and "
         "memset's. */\n"
      << "#define " << name << "_STACK_BYTES " << stackBytes << "\n";
  writeWorkspace();
  writeState();
  writeCustomFunctions();
  out << "\n";
  writeRun();
  out << R"(
/* For the checked call of lanewise/runtime.h, which alone takes strides, threads
 * and a profiler. */
struct lanewise_model;
extern const struct lanewise_model )"
      << interface.getDescriptorSymbol() << ";\n";
  writeVariants(target);
  out << R"(
#ifdef __cplusplus
}
#endif

#endif
)";
}

std::string generateHeader(const ModelInterface &interface,
                           const Target &target, uint64_t stackBytes) {
  std::string text;
  raw_string_ostream out(text);
  HeaderWriter(interface, out).write(target, stackBytes);
  return text;
}

} // namespace lanewise
