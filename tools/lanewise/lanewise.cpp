//===- lanewise.cpp - The compiler's command line -------------------------===//

#include "lanewise/Bench/Bench.h"
#include "lanewise/Driver/Commands.h"
#include "lanewise/Driver/Registration.h"
#include "lanewise/Driver/Verify.h"
#include "lanewise/Support/Diagnostics.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/Signals.h"

#include <csignal>
#include <unistd.h>

using namespace lanewise;
namespace cl = llvm::cl;

namespace {

/// Lists the choices when it refuses a word, which LLVM's parser does not.
template <typename Enum>
struct ChoiceParser : cl::parser<Enum> {
  using cl::parser<Enum>::parser;

  bool parse(cl::Option &option, llvm::StringRef flag, llvm::StringRef word,
             Enum &value) {
    if (this->findOption(word) != this->getNumOptions())
      return cl::parser<Enum>::parse(option, flag, word, value);
    llvm::errs() << "lanewise: error: --" << flag << " is '"
                 << makePrintable(word) << "', but must be one of: ";
    llvm::interleaveComma(this->Values, llvm::errs(),
                          [](auto &choice) { llvm::errs() << choice.Name; });
    llvm::errs() << "\n";
    return true;
  }
};

template <typename Enum>
using Choice = cl::opt<Enum, /*ExternalStorage=*/false, ChoiceParser<Enum>>;

enum class Numerics { Exact, Fast };
enum class Precision { F32, F16 };

/// Flags join LLVM's one parser as they are made. They are no globals, since
/// the Python wheel holds this tool and lanewise-opt in one library.
struct CommandLine {
  mlir::LogicalResult dispatch(mlir::MLIRContext &context);
  Tolerance getHalfTolerance() const;

  cl::SubCommand compile{"compile", "Write an object file and its C header"};
  cl::SubCommand run{"run", "Run a model on .npy files"};
  cl::SubCommand check{"check", "Say what is supported and what is not"};
  cl::SubCommand verify{"verify",
                        "Compare the compiled model with the original"};
  cl::SubCommand bench{"bench", "Measure or model the time of each kernel"};
  cl::SubCommandGroup all = {&compile, &run, &check, &verify, &bench};

  cl::OptionCategory modelFlags{"Choosing the graph"};
  cl::opt<std::string> modelPath{cl::Positional, cl::Required, cl::sub(all),
                                 cl::desc("MODEL.{tflite,onnx,tosa,mlir}"),
                                 cl::cat(modelFlags)};
  cl::list<std::string> laterPaths{cl::Positional, cl::sub(all),
                                   cl::desc("[NEXT_MODEL...]"),
                                   cl::cat(modelFlags)};
  cl::list<std::string> images{
      "image", cl::value_desc("name=nv12:1280x720"),
      cl::desc("Make an input from a camera frame; settings such as "
               "fit=letterbox or std=255 follow, each after a comma"),
      cl::sub(all), cl::cat(modelFlags)};
  cl::opt<std::string> entry{"entry", cl::value_desc("name"), cl::sub(all),
                             cl::desc("The signature or function to take"),
                             cl::cat(modelFlags)};
  cl::list<std::string> shapes{
      "shape", cl::value_desc("name=1x224x224x3"),
      cl::desc("Pin an input's open dimensions; a ? stays open, and so does a "
               "range such as 1..512"),
      cl::sub(all), cl::cat(modelFlags)};
  cl::list<std::string> constants{"constant",
                                  cl::value_desc("name=1,2|file.npy"),
                                  cl::desc("Pin an input to a constant"),
                                  cl::sub(all), cl::cat(modelFlags)};
  cl::list<std::string> states{
      "state", cl::value_desc("input=output"),
      cl::desc("Keep an output as an input of the next call"), cl::sub(all),
      cl::cat(modelFlags)};
  cl::list<std::string> customOps{
      "custom-op", cl::value_desc("op=function"),
      cl::desc("Have a C function compute a custom op"), cl::sub(all),
      cl::cat(modelFlags)};
  cl::list<std::string> cutInputs{"inputs", cl::value_desc("name,..."),
                                  cl::desc("Begin the graph at these tensors"),
                                  cl::sub(all), cl::cat(modelFlags)};
  cl::list<std::string> cutOutputs{"outputs", cl::value_desc("name,..."),
                                   cl::desc("End the graph at these tensors"),
                                   cl::sub(all), cl::cat(modelFlags)};
  Choice<MatchedRuntime> match{
      "match", cl::desc("Whose arithmetic TFLite ops follow"),
      cl::values(clEnumValN(MatchedRuntime::TFLite219, "tflite-2.19",
                            "TensorFlow Lite 2.19 (default)"),
                 clEnumValN(MatchedRuntime::LiteRT2, "litert-2", "LiteRT 2")),
      cl::sub(all), cl::cat(modelFlags)};

  cl::OptionCategory codeFlags{"Choosing the code"};
  cl::opt<std::string> target{
      "target",
      cl::value_desc("triple"),
      cl::desc(
          "aarch64-linux-gnu (default), aarch64-linux-android, "
          "aarch64-none-elf, arm64-apple-macos, arm64-apple-ios, "
          "arm64-apple-ios-simulator, aarch64-windows-msvc, x86_64-linux-gnu, "
          "x86_64-linux-android, host; to run, also "
          "reference"),
      cl::init(Target::defaultName.str()),
      cl::sub(all),
      cl::cat(codeFlags)};
  cl::opt<std::string> cpu{
      "cpu", cl::value_desc("name,..."),
      cl::desc(
          "A core such as cortex-a55, or native (default: baseline Armv8-A); "
          "with several, the object has code for each"),
      cl::sub(all), cl::cat(codeFlags)};
  cl::opt<std::string> variant{
      "variant",
      cl::value_desc("name"),
      cl::desc("Run the code for this one of the CPUs that --cpu lists"),
      cl::sub(run),
      cl::sub(verify),
      cl::sub(bench),
      cl::cat(codeFlags)};
  Choice<Precision> precision{
      "precision", cl::desc("What a float model computes in"),
      cl::values(clEnumValN(Precision::F32, "f32", "its own types (default)"),
                 clEnumValN(Precision::F16, "f16",
                            "half precision, but for its inputs and outputs")),
      cl::sub(all), cl::cat(codeFlags)};
  Choice<Numerics> numerics{
      "numerics", cl::desc("How exact the results are"),
      cl::values(clEnumValN(Numerics::Exact, "exact", "bit for bit (default)"),
                 clEnumValN(Numerics::Fast, "fast",
                            "each quantized op within one step")),
      cl::sub(all), cl::cat(codeFlags)};
  cl::opt<bool> noFusion{"no-fusion", cl::desc("Give each op its own kernels"),
                         cl::sub(all), cl::cat(codeFlags)};
  cl::opt<std::string> name{
      "name",
      cl::value_desc("identifier"),
      cl::desc("What symbols begin with (default: the output's stem)"),
      cl::sub(compile),
      cl::sub(verify),
      cl::cat(codeFlags)};

  cl::OptionCategory callFlags{"What the checked call can do"};
  cl::opt<bool> threads{
      "threads", cl::desc("Share large kernels among the caller's threads"),
      cl::sub(all), cl::cat(callFlags)};
  cl::opt<bool> profile{"profile",
                        cl::desc("Tell the caller's profiler of each kernel"),
                        cl::sub(all), cl::cat(callFlags)};
  cl::opt<bool> inPlace{
      "in-place", cl::desc("Let outputs overwrite inputs, where they can"),
      cl::sub(all), cl::cat(callFlags)};
  cl::opt<bool> strided{
      "strided", cl::desc("Take padded rows and views without copying them"),
      cl::sub(all), cl::cat(callFlags)};
  cl::list<std::string> stridedAxes{
      "strided-axes", cl::value_desc("name=count"),
      cl::desc("Follow the strides of so many first axes of a tensor"),
      cl::sub(all), cl::cat(callFlags)};

  cl::OptionCategory fileFlags{"Files"};
  cl::opt<std::string> output{
      "o", cl::value_desc("OUT.o"),
      cl::desc("The object, or with .a or .so a library; "
               "OUT.h is written beside it"),
      cl::sub(compile), cl::cat(fileFlags)};
  Choice<Stage> emit{
      "emit", cl::desc("Write a stage's text instead, to -o or the screen"),
      cl::values(clEnumValN(Stage::LW, "lw", "the graph as it was read"),
                 clEnumValN(Stage::Linalg, "linalg", "linalg on tensors"),
                 clEnumValN(Stage::Kernels, "kernels", "planned kernels"),
                 clEnumValN(Stage::Vector, "vector", "loops over vectors"),
                 clEnumValN(Stage::LLVM, "llvm", "LLVM IR"),
                 clEnumValN(Stage::Assembly, "asm", "assembly")),
      cl::sub(compile), cl::cat(fileFlags)};
  cl::list<std::string> inputFiles{
      "i",
      cl::value_desc("[name=]IN.npy"),
      cl::desc("An input, or a PNG or JPEG picture; repeat for each"),
      cl::sub(verify),
      cl::sub(run),
      cl::sub(bench),
      cl::cat(fileFlags)};
  cl::list<std::string> outputFiles{"o",
                                    cl::value_desc("[name=]OUT.npy"),
                                    cl::desc("An output; repeat for each"),
                                    cl::sub(run),
                                    cl::sub(bench),
                                    cl::cat(fileFlags)};
  cl::opt<bool> calls{
      "calls",
      cl::desc(
          "Each file has one more first axis, with an entry for each call"),
      cl::sub(run), cl::sub(verify), cl::cat(fileFlags)};
  Choice<GuardSide> guard{
      "guard", cl::desc("Where each buffer touches a guard page"),
      cl::values(clEnumValN(GuardSide::End, "end", "at its end (default)"),
                 clEnumValN(GuardSide::Start, "start", "at its start"),
                 clEnumValN(GuardSide::Both, "both", "each in turn")),
      cl::sub(run), cl::cat(fileFlags)};

  cl::OptionCategory verifyFlags{"Comparing"};
  cl::list<std::string> expectedFiles{
      "expect", cl::value_desc("[name=]OUT.npy"),
      cl::desc("A saved output; repeat for each (default: the "
               "reference interpreter's)"),
      cl::sub(verify), cl::cat(verifyFlags)};
  cl::opt<double> tolerance{
      "tolerance",
      cl::value_desc("t"),
      cl::desc("Floats may be off by t * (1 + |expected|) (default: 1e-4)"),
      cl::init(Tolerance().relative),
      cl::sub(verify),
      cl::cat(verifyFlags)};
  cl::opt<unsigned> steps{"steps", cl::value_desc("n"),
                          cl::desc("Integers may be off by n (default: 0)"),
                          cl::sub(verify), cl::cat(verifyFlags)};
  cl::opt<std::string> selfTest{
      "self-test", cl::value_desc("TEST.c"),
      cl::desc("Write a C program that does this on the board, and times it"),
      cl::sub(verify), cl::cat(verifyFlags)};

  cl::OptionCategory benchFlags{"The report"};
  cl::opt<std::string> core{
      "core", cl::value_desc("name"),
      cl::desc("The core to model (default: --cpu, or else cortex-a53)"),
      cl::sub(bench), cl::cat(benchFlags)};
  cl::opt<double> gigahertz{"ghz",
                            cl::desc("The core's clock (default: its board's)"),
                            cl::sub(bench), cl::cat(benchFlags)};
  cl::opt<bool> json{"json", cl::desc("Print JSON in place of the table"),
                     cl::sub(bench), cl::cat(benchFlags)};
  cl::opt<std::string> html{"html", cl::value_desc("OUT.html"),
                            cl::desc("Also write a page with charts"),
                            cl::sub(bench), cl::cat(benchFlags)};
};

} // namespace

Tolerance CommandLine::getHalfTolerance() const {
  Tolerance given{tolerance, steps};
  // The error of f16 is reported. By default, only an overflow is a failure.
  if (!tolerance.getNumOccurrences())
    given.relative =
        selfTest.empty() ? double(std::numeric_limits<float>::max()) : 0.05;
  if (!steps.getNumOccurrences() && selfTest.empty())
    given.steps = UINT64_MAX;
  return given;
}

mlir::LogicalResult CommandLine::dispatch(mlir::MLIRContext &context) {
  bool fast = numerics == Numerics::Fast;
  Command command = {context,
                     {modelPath, entry, shapes, constants, cutInputs,
                      cutOutputs, match, fast, std::nullopt, states, customOps,
                      images},
                     {target,
                      cpu,
                      name,
                      fast,
                      !noFusion,
                      {threads, profile, inPlace, strided, stridedAxes},
                      precision == Precision::F16,
                      variant,
                      calls}};
  for (const std::string &path : laterPaths)
    command.model.laterModels.push_back({path, std::nullopt});
  if (compile)
    return command.compile(output, emit.getNumOccurrences()
                                       ? std::optional<Stage>(emit)
                                       : std::nullopt);
  if (run)
    return command.run(inputFiles, outputFiles, guard);
  if (verify)
    return verifyModel(command,
                       {inputFiles,
                        expectedFiles,
                        {tolerance, steps},
                        selfTest,
                        getHalfTolerance()},
                       llvm::outs());
  if (bench)
    return benchmark(command,
                     {core,
                      gigahertz.getNumOccurrences()
                          ? std::optional<double>(gigahertz)
                          : std::nullopt,
                      json, html, inputFiles, outputFiles},
                     llvm::outs());
  return command.check(llvm::outs());
}

/// Must not allocate.
static void exitOutOfMemory(void *flags, const char *, bool) {
  llvm::errs() << static_cast<CommandLine *>(flags)->modelPath
               << ": error: out of memory\n";
  llvm::sys::RunInterruptHandlers();
  _exit(1);
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  llvm::setBugReportMsg("This is a bug in Lanewise. Please report it, with the "
                        "model and what follows.\n");
  static CommandLine flags;
  llvm::install_bad_alloc_error_handler(exitOutOfMemory, &flags);
  // A limit on file sizes should fail the write, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);

  cl::HideUnrelatedOptions(flags.modelFlags);
  cl::SetVersionPrinter([](llvm::raw_ostream &out) {
    out << "lanewise " LANEWISE_VERSION " (LLVM " LLVM_VERSION_STRING ")\n";
  });
  cl::ParseCommandLineOptions(
      argc, argv, "Compiles tensor graphs to AArch64 object files\n");
  if (cl::SubCommand::getTopLevel()) {
    cl::PrintHelpMessage();
    return 1;
  }

  mlir::DialectRegistry registry;
  registerDialects(registry);
  mlir::MLIRContext context(registry, mlir::MLIRContext::Threading::DISABLED);
  DiagnosticPrinter printer(context, flags.modelPath,
                            flags.check ? DiagnosticPrinter::Errors::Grouped
                                        : DiagnosticPrinter::Errors::First,
                            llvm::errs());
  bool done = mlir::succeeded(flags.dispatch(context));
  llvm::outs().flush();
  if (std::error_code error = llvm::outs().error()) {
    llvm::outs().clear_error();
    mlir::emitError(mlir::UnknownLoc::get(&context),
                    "cannot write the report: " + error.message());
  } else if (done) {
    return 0;
  }
  if (!printer.hasSeenError())
    mlir::emitError(mlir::UnknownLoc::get(&context),
                    "the compiler failed without a reason; this is a bug");
  return 1;
}
