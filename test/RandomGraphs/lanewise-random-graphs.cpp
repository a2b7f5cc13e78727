//===- lanewise-random-graphs.cpp - Looks for miscompiled graphs ----------===//

#include "Check.h"
#include "Generator.h"
#include "Shrink.h"
#include "lanewise/Dialect/LW/LWOps.h"
#include "lanewise/Driver/Registration.h"

#include "mlir/IR/AsmState.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace lanewise::search;
namespace cl = llvm::cl;

namespace {

cl::OptionCategory flags("The search");
cl::list<std::string> replayed(cl::Positional,
                               cl::desc("[CASE.mlir to replay...]"),
                               cl::cat(flags));
cl::opt<uint64_t> first("first", cl::desc("The first seed (default: 0)"),
                        cl::cat(flags));
cl::opt<uint64_t> count("count", cl::desc("How many seeds (default: 1)"),
                        cl::init(1), cl::cat(flags));
cl::opt<std::string> configurationName(
    "configuration", cl::value_desc("name"),
    cl::desc(
        "baseline, armv8.2, armv9 or host, each also with -unfused, or all "
        "(default: each seed picks one, and a replay takes all)"),
    cl::cat(flags));
cl::opt<CallFlags> call(
    "call",
    cl::desc("Flags to compile with (default: one seed in six picks some)"),
    cl::values(clEnumValN(CallFlags::None, "none", "none"),
               clEnumValN(CallFlags::Threads, "threads", "--threads"),
               clEnumValN(CallFlags::Strided, "strided", "--strided"),
               clEnumValN(CallFlags::InPlace, "in-place", "--in-place"),
               clEnumValN(CallFlags::All, "all", "those, and --profile")),
    cl::cat(flags));
cl::opt<bool> tinyCaches(
    "tiny-caches",
    cl::desc(
        "Compile for caches of a few lines (default: three seeds in five)"),
    cl::cat(flags));
cl::opt<bool> fast(
    "fast",
    cl::desc("Compile with --numerics fast (default: one seed in eleven does "
             "that as well)"),
    cl::cat(flags));
cl::opt<bool> layers(
    "layers",
    cl::desc("Draw only large contractions (default: one seed in seven)"),
    cl::cat(flags));
cl::opt<std::string>
    folder("save", cl::value_desc("folder"),
           cl::desc("Shrink each failing case, and write it here"),
           cl::cat(flags));
cl::opt<bool> stop("stop", cl::desc("End at the first failure"),
                   cl::cat(flags));
cl::opt<bool> print("print",
                    cl::desc("Print the cases instead of running them"),
                    cl::cat(flags));

class Search {
public:
  Search(MLIRContext &context, StringRef numericsPage)
      : context(context), bounds(numericsPage) {}

  /// Each returns whether the case passed.
  bool runSeed(uint64_t seed);
  bool replay(StringRef path);

  /// Does in this process what each child would otherwise have to do first.
  void warmUp();

  /// How many seeds' code had each of `mechanisms`.
  std::array<uint64_t, std::size(mechanisms)> coverage = {};

private:
  void save(uint64_t seed, const Configuration &configuration,
            Verdict::Kind kind);

  MLIRContext &context;
  Bounds bounds;
};

} // namespace

static ArrayRef<Configuration>
selectConfigurations(ArrayRef<Configuration> byDefault) {
  if (configurationName.empty())
    return byDefault;
  for (const Configuration &configuration : getConfigurations())
    if (configuration.name == configurationName)
      return configuration;
  if (configurationName != "all")
    llvm::reportFatalUsageError("there is no configuration '" +
                                Twine(configurationName) + "'");
  return getConfigurations();
}

static CallFlags selectCallFlags(uint64_t seed) {
  constexpr uint64_t period = 24;
  uint64_t turn = seed / getConfigurations().size() % period;
  if (call.getNumOccurrences() || turn > uint64_t(CallFlags::All))
    return call;
  return CallFlags(turn);
}

static bool selectTinyCaches(uint64_t seed) {
  if (tinyCaches.getNumOccurrences())
    return tinyCaches;
  // Each choice repeats with a period of seeds. The periods 5, 7 and 11 share
  // no factor with the others, so that every combination of choices occurs.
  return seed % 5 < 3;
}

static Case drawCase(uint64_t seed, MLIRContext &context) {
  return generateCase(seed, layers.getNumOccurrences() ? layers : seed % 7 == 6,
                      context);
}

/// The values of `Configuration::fast` to try.
static SmallVector<bool> selectNumerics(uint64_t seed) {
  if (fast.getNumOccurrences() || seed % 11 != 10)
    return {fast};
  return {false, true};
}

/// The flags that choose `configuration`.
static std::string getFlags(const Configuration &configuration) {
  std::string text = "--configuration=" + configuration.name.str();
  if (configuration.call != CallFlags::None)
    text += " --call=" +
            call.getParser().getOption(unsigned(configuration.call)).str();
  if (configuration.tinyCaches)
    text += " --tiny-caches";
  if (configuration.fast)
    text += " --fast";
  return text;
}

static StringRef getFirstLine(const Verdict &verdict) {
  return StringRef(verdict.message).split('\n').first;
}

static bool report(const Twine &subject, const Configuration &configuration,
                   const Verdict &verdict) {
  if (verdict.kind)
    llvm::outs() << subject << " fails with " << getFlags(configuration) << ": "
                 << getFirstLine(verdict) << "\n";
  return !verdict.kind;
}

void Search::warmUp() {
  Case identity = Case::createEmpty(context);
  auto type = RankedTensorType::get(1, Float32Type::get(&context));
  identity.setResults(identity.addInput(type, {type, std::vector<char>(4)}));
  for (const Configuration &configuration : getConfigurations())
    check(identity, configuration, bounds);
}

/// The file is a lit test as it stands.
void Search::save(uint64_t seed, const Configuration &configuration,
                  Verdict::Kind kind) {
  Verdict last;
  auto fails = [&](const Case &graph) {
    Verdict verdict =
        isolate([&] { return check(graph, configuration, bounds); });
    if (verdict.kind == kind)
      last = verdict;
    return verdict.kind == kind;
  };
  Case small = shrink(drawCase(seed, context), fails);
  fails(small);

  SmallString<128> path(folder);
  llvm::sys::path::append(path, "seed-" + Twine(seed) + "-" +
                                    configuration.name + ".mlir");
  std::error_code error = llvm::sys::fs::create_directories(folder);
  llvm::raw_fd_ostream out(path, error);
  if (error)
    llvm::reportFatalUsageError("cannot write " + path + ": " +
                                error.message());
  out << "// RUN: lanewise-random-graphs " << getFlags(configuration)
      << " %s\n// " << getFirstLine(last) << "\n";
  small.print(out);
  llvm::outs() << "  shrunk to " << small.getOps().size() << " ops in " << path
               << "\n";
}

bool Search::runSeed(uint64_t seed) {
  ArrayRef<Configuration> all = getConfigurations();
  SmallVector<Configuration> chosen;
  for (Configuration configuration :
       selectConfigurations(all[seed % all.size()])) {
    configuration.call = selectCallFlags(seed);
    configuration.tinyCaches = selectTinyCaches(seed);
    for (bool isFast : selectNumerics(seed)) {
      configuration.fast = isFast;
      chosen.push_back(configuration);
    }
  }
  for (const Configuration &configuration : chosen) {
    Verdict verdict = isolate(
        [&] { return check(drawCase(seed, context), configuration, bounds); });
    if (report("seed " + Twine(seed), configuration, verdict)) {
      for (auto [name, seeds] : llvm::zip(mechanisms, coverage))
        seeds += llvm::is_contained(llvm::split(verdict.message, '\n'), name);
      continue;
    }
    // The interpreter runs while a case is made, and may itself be what
    // crashed.
    auto generate = [&] { return drawCase(seed, context), Verdict(); };
    if (!folder.empty() && !isolate(generate).kind)
      save(seed, configuration, verdict.kind);
    return false;
  }
  return true;
}

bool Search::replay(StringRef path) {
  FailureOr<Case> graph = Case::read(path, context);
  if (failed(graph))
    return false;
  bool passed = true;
  for (Configuration configuration :
       selectConfigurations(getConfigurations())) {
    configuration.call = call;
    configuration.tinyCaches = tinyCaches;
    configuration.fast = fast;
    passed &=
        report(path, configuration,
               isolate([&] { return check(*graph, configuration, bounds); }));
  }
  return passed;
}

int main(int argc, char **argv) {
  registerAsmPrinterCLOptions();
  cl::HideUnrelatedOptions(flags);
  cl::ParseCommandLineOptions(
      argc, argv, "Compares compiled random graphs with the interpreter\n");
  DialectRegistry registry;
  lanewise::registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.loadDialect<lanewise::lw::LWDialect, func::FuncDialect>();
  if (print) {
    for (uint64_t seed = first; seed < first + count; ++seed) {
      llvm::outs() << "// -----\n";
      drawCase(seed, context).print(llvm::outs());
    }
    return 0;
  }

  auto page = llvm::MemoryBuffer::getFile(LANEWISE_NUMERICS_PAGE);
  if (!page)
    llvm::reportFatalUsageError("cannot read " LANEWISE_NUMERICS_PAGE);
  Search search(context, (*page)->getBuffer());
  uint64_t total = replayed.empty() ? count : replayed.size();
  if (total > 1)
    search.warmUp();
  uint64_t done = 0, failures = 0;
  while (done < total && !(stop && failures)) {
    failures += !(replayed.empty() ? search.runSeed(first + done)
                                   : search.replay(replayed[done]));
    ++done;
    if (done % 100 == 0 && done < total)
      llvm::outs() << done << " graphs so far, " << failures << " failed\n";
  }
  if (replayed.empty())
    for (auto [name, seeds] : llvm::zip(mechanisms, search.coverage))
      llvm::outs() << seeds << " with " << name << "\n";
  llvm::outs() << done << " graphs, " << failures << " failed\n";
  return failures != 0;
}
