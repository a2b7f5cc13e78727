//===- lanewise-delegate.cpp - Makes a LiteRT delegate of a model ---------===//

#include "Delegate.h"
#include "lanewise/Driver/Arguments.h"
#include "lanewise/Driver/Registration.h"
#include "lanewise/Limits.h"
#include "lanewise/Support/Diagnostics.h"
#include "lanewise/Support/Files.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"

using namespace lanewise;
using namespace lanewise::litert;
using namespace mlir;
namespace cl = llvm::cl;

namespace {
enum class Numerics { Exact, Fast };
} // namespace

static cl::OptionCategory flags("Flags");
static cl::opt<std::string> modelPath(cl::Positional, cl::Required,
                                      cl::desc("MODEL.tflite"), cl::cat(flags));
static cl::opt<std::string> output("o", cl::Required, cl::value_desc("OUT.so"),
                                   cl::desc("The library to write"),
                                   cl::cat(flags));
static cl::opt<std::string> entry("entry", cl::value_desc("name"),
                                  cl::desc("The signature to compile"),
                                  cl::cat(flags));
static cl::opt<std::string>
    target("target", cl::value_desc("triple"),
           cl::desc("A target for Linux or Android, or host (default: "
                    "aarch64-linux-gnu)"),
           cl::init(Target::defaultName.str()), cl::cat(flags));
static cl::opt<std::string>
    cpu("cpu", cl::value_desc("name,..."),
        cl::desc("A core such as cortex-a55, or several"), cl::cat(flags));
static cl::opt<Numerics>
    numerics("numerics", cl::desc("How exact the results are"),
             cl::values(clEnumValN(Numerics::Exact, "exact",
                                   "as LiteRT's reference kernels (default)"),
                        clEnumValN(Numerics::Fast, "fast",
                                   "each quantized op within one step")),
             cl::cat(flags));
static cl::opt<std::string>
    cc("cc", cl::value_desc("program"),
       cl::desc("The target's C compiler (default: TRIPLE-gcc; for host, cc)"),
       cl::cat(flags));

/// The importer has checked that there is such a signature, or none at all.
static unsigned findSubgraph(const tflite::schema::Model &model) {
  if (model.signatures())
    for (const tflite::schema::Signature *signature : *model.signatures())
      if (entry.empty() || flatbuffers::GetString(signature->name()) == entry)
        return signature->subgraph();
  return 0;
}

static std::string describe(const Partition &partition,
                            const SourceGraph &graph) {
  std::string text = llvm::formatv(
      "{0} of {1} ops are compiled, in {2} part{3}",
      graph.nodes.size() - partition.left.size(), graph.nodes.size(),
      partition.parts.size(), partition.parts.size() == 1 ? "" : "s");
  for (const auto &[node, refusal] : partition.left)
    text += "\n  LiteRT runs " +
            makePrintable(graph.nodes[node].type + " at " +
                          quoteName(graph.nodes[node].name) + ": " +
                          (refusal.reason == kBindCustomOp ? kUnknownOp.str()
                                                           : refusal.reason));
  return text;
}

static LogicalResult makeDelegate(MLIRContext &context) {
  Location location = getPathLocation(modelPath, context);
  bool fast = numerics == Numerics::Fast;
  FailureOr<CompileOptions> options =
      getCompileOptions({.target = target, .cpu = cpu, .fast = fast}, location);
  if (failed(options))
    return failure();
  if (!options->target.getTriple().isOSLinux())
    return emitError(location, "delegates are made for Linux and Android only");
  auto file = readFile(modelPath, context, lw::kMaxFileBytes);
  if (!file)
    return failure();
  ImportOptions importing = {
      .entry = entry, .match = MatchedRuntime::LiteRT2, .fast = fast};
  FailureOr<Survey> survey = surveyTFLite(*file, context, importing);
  if (failed(survey))
    return failure();
  Source source = {*file, location, importing, std::move(*survey)};
  source.subgraph = findSubgraph(source.getModel());
  FailureOr<std::string> identity = describeIdentity(source);
  if (failed(identity))
    return failure();

  Partition partition = compileSupportedParts(source, *options);
  std::string report = describe(partition, source.survey.graph);
  if (partition.parts.empty())
    return emitError(location, "there is nothing to delegate: " + report);
  std::string compiler = !cc.empty()                ? cc.getValue()
                         : options->target.isHost() ? "cc"
                                                    : target + "-gcc";
  FailureOr<std::string> library =
      diagnose(buildLibrary(writeManifest(*identity, partition.parts),
                            partition.parts, compiler),
               location);
  if (failed(library) ||
      failed(writeFiles({{output, std::move(*library)}}, modelPath, context)))
    return failure();
  (isStream(output) ? llvm::errs() : llvm::outs())
      << makePrintable(modelPath) << ": " << report << "\n";
  return success();
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  cl::HideUnrelatedOptions(flags);
  cl::ParseCommandLineOptions(
      argc, argv, "Compiles a .tflite model into a delegate for LiteRT\n");
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  DiagnosticPrinter printer(context, modelPath,
                            DiagnosticPrinter::Errors::First, llvm::errs());
  return failed(makeDelegate(context));
}
