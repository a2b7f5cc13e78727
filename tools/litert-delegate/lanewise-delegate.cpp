//===- lanewise-delegate.cpp - Makes a LiteRT delegate of a model ---------===//

#include "Delegate.h"
#include "lanewise/Driver/Arguments.h"
#include "lanewise/Driver/Registration.h"
#include "lanewise/Limits.h"
#include "lanewise/Support/Diagnostics.h"
#include "lanewise/Support/Files.h"

#include "llvm/ADT/StringExtras.h"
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
static cl::opt<std::string>
    entry("entry", cl::value_desc("name"),
          cl::desc("The signature to compile (default: all)"), cl::cat(flags));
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

/// By subgraph, the signature to compile. An empty name leaves the choice to
/// the importer, which also reports a damaged file or an unknown name.
static std::map<unsigned, std::string> chooseSignatures(StringRef file) {
  std::map<unsigned, std::string> chosen;
  flatbuffers::Verifier verifier(
      file.bytes_begin(),
      std::min<size_t>(file.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1));
  if (verifier.VerifyBuffer<tflite::schema::Model>(nullptr))
    if (const auto *all = tflite::schema::GetModel(file.data())->signatures())
      for (const tflite::schema::Signature *signature : *all)
        if (std::string name = flatbuffers::GetString(signature->name());
            entry.empty() || name == entry)
          chosen.try_emplace(signature->subgraph(), name);
  if (chosen.empty())
    chosen[0] = entry;
  return chosen;
}

/// Drops the advice to use flags that this command does not have.
static StringRef explain(const Refusal &refusal) {
  StringRef reason = refusal.reason;
  reason.consume_back(" or be pinned to one with --constant");
  reason.consume_back(kPinControlInput);
  return reason == kBindCustomOp ? StringRef(kUnknownOp) : reason;
}

static std::string describe(const Partition &partition,
                            const SourceGraph &graph) {
  std::string text = llvm::formatv(
      "{0} of {1} ops are compiled, in {2} part{3}",
      graph.nodes.size() - partition.left.size(), graph.nodes.size(),
      partition.parts.size(), partition.parts.size() == 1 ? "" : "s");
  for (const auto &[node, refusal] : partition.left)
    text +=
        "\n  LiteRT runs " + makePrintable(graph.nodes[node].type + " at " +
                                           quoteName(graph.nodes[node].name) +
                                           ": " + explain(refusal).str());
  return text;
}

static LogicalResult makeDelegate(MLIRContext &context) {
  Location location = getPathLocation(modelPath, context);
  bool fast = numerics == Numerics::Fast;
  FailureOr<CompileOptions> options = getCompileOptions(
      {.target = target, .cpu = cpu, .fast = fast, .call = {.threads = true}},
      location);
  if (failed(options))
    return failure();
  if (!options->target.getTriple().isOSLinux())
    return emitError(location, "delegates are made for Linux and Android only");
  auto file = readFile(modelPath, context, lw::kMaxFileBytes);
  if (!file)
    return failure();

  std::map<unsigned, std::string> signatures =
      chooseSignatures(file->getBuffer());
  std::vector<lanewise_subgraph> subgraphs;
  std::vector<Part> parts;
  std::vector<std::string> reports;
  for (const auto &[subgraph, name] : signatures) {
    ImportOptions importing = {
        .entry = name, .match = MatchedRuntime::LiteRT2, .fast = fast};
    FailureOr<Survey> survey = surveyTFLite(*file, context, importing);
    if (failed(survey))
      return failure();
    if (subgraphs.empty())
      subgraphs = describeSubgraphs(*file);
    if (subgraph >= subgraphs.size())
      return emitDamagedFile("TFLite", location)
             << ": a signature has no subgraph";
    Source source = {*file, location, importing, std::move(*survey), subgraph};
    bool hasAnchor = subgraphs[subgraph].anchor.kind != LANEWISE_NO_ANCHOR;
    if (!hasAnchor)
      refuseUncheckedNodes(source);
    Partition partition = compileSupportedParts(source, *options);
    if (!hasAnchor)
      subgraphs[subgraph].detail_hash = hashDetails(source, partition.parts);
    subgraphs[subgraph].part_count = partition.parts.size();
    reports.push_back(
        (signatures.size() > 1 ? "signature " + quoteName(name) + ": " : "") +
        describe(partition, source.survey.graph));
    llvm::move(partition.parts, std::back_inserter(parts));
  }
  std::string report =
      llvm::join(reports, "\n" + makePrintable(modelPath) + ": ");
  if (parts.empty() &&
      subgraphs[signatures.begin()->first].anchor.kind == LANEWISE_NO_ANCHOR)
    return emitError(location, kNoAnchor);
  if (parts.empty())
    return emitError(location, "there is nothing to delegate: " + report);
  std::string compiler = !cc.empty()                ? cc.getValue()
                         : options->target.isHost() ? "cc"
                                                    : target + "-gcc";
  FailureOr<std::string> library =
      diagnose(buildLibrary(writeManifest(file->getBuffer(), subgraphs, parts),
                            parts, compiler, options->target.getTriple()),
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
