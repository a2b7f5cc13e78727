//===- Check.cpp - Compiles a case, runs it and judges the results --------===//

#include "Check.h"

#include "lanewise/Codegen/Machine.h"
#include "lanewise/Codegen/Passes.h"
#include "lanewise/Dialect/LW/Types.h"
#include "lanewise/Driver/Compiler.h"
#include "lanewise/Driver/Verify.h"
#include "lanewise/Runner/Runner.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace mlir;

namespace lanewise::search {

ArrayRef<Configuration> getConfigurations() {
  // Armv8.2 has both a little and a big core, whose plans differ.
  static constexpr Configuration all[] = {
      {"baseline", Target::defaultName, "", true},
      {"armv8.2", Target::defaultName, "cortex-a55", true},
      {"armv9", Target::defaultName, "neoverse-v2", true},
      {"host", Target::hostName, "", true},
      {"baseline-unfused", Target::defaultName, "", false},
      {"armv8.2-unfused", Target::defaultName, "neoverse-n1", false},
      {"armv9-unfused", Target::defaultName, "neoverse-v2", false},
      {"host-unfused", Target::hostName, "", false}};
  return all;
}

//===----------------------------------------------------------------------===//
// Compiling and running
//===----------------------------------------------------------------------===//

/// Widens `steps` to the positions of the ops that use `buffer` or its views.
static void findLifetime(Value buffer, const DenseMap<Operation *, int> &order,
                         std::pair<int, int> &steps) {
  for (Operation *user : buffer.getUsers()) {
    if (isa<ViewLikeOpInterface>(user)) {
      findLifetime(user->getResult(0), order, steps);
      continue;
    }
    int step = order.lookup(user);
    steps = {std::min(steps.first, step), std::max(steps.second, step)};
  }
}

/// The largest sum of static intermediates alive at once, in whole cache lines.
static int64_t findPeakLiveness(ModuleOp kernels) {
  Block &body = kernels.lookupSymbol<func::FuncOp>("main").front();
  DenseMap<Operation *, int> order;
  for (auto [step, op] : llvm::enumerate(body))
    op.walk([&](Operation *inner) { order[inner] = int(step); });
  std::vector<int64_t> alive(body.getOperations().size());
  body.walk([&](memref::AllocOp alloc) {
    if (!alloc->hasAttr(workspaceOffsetAttrName))
      return;
    std::pair<int, int> steps = {INT_MAX, -1};
    findLifetime(alloc, order, steps);
    MemRefType type = alloc.getType();
    for (int step = steps.first; step <= steps.second; ++step)
      alive[step] += llvm::alignTo(type.getNumElements() *
                                       type.getElementTypeBitWidth() / 8,
                                   LANEWISE_WORKSPACE_ALIGNMENT);
  });
  return *llvm::max_element(alive);
}

static std::string listMechanisms(ModuleOp kernels) {
  std::string list;
  auto note = [&](StringRef name, bool isUsed) {
    list += isUsed ? name.str() + "\n" : "";
  };
  kernels.walk([&](Operation *op) {
    note("strips", isa<scf::ForOp>(op));
    note("carried rows", isa<scf::IfOp>(op));
    if (auto plan = op->getAttrOfType<lwk::PlanAttr>(lwk::planAttrName)) {
      note("blocks", plan.getLoops().size() > cast<lwk::NestOp>(op).getRank());
      note("prefetches", !plan.getPrefetches().empty());
    }
    if (auto tile = op->getAttrOfType<StringAttr>(tileAttrName))
      note(tile.getValue(), true);
  });
  return list;
}

/// Returns `own` with caches of a few lines, so that small tensors run in
/// strips and blocks. Calls are made free, so that a strip may be one row.
static lwk::MachineAttr shrinkCaches(lwk::MachineAttr own) {
  MLIRContext *context = own.getContext();
  lwk::LevelAttr levels[] = {lwk::LevelAttr::get(context, 512, 2, 0, 0, 0),
                             lwk::LevelAttr::get(context, 2048, 4, 30, 40, 40),
                             lwk::LevelAttr::get(context, 0, 0, 300, 200, 200)};
  lwk::IssueAttr issue = own.getIssue();
  return lwk::MachineAttr::get(
      context, own.getCpu(), own.getNeon(), own.getInOrder(),
      own.getDotProduct(), own.getHalfFloat(), own.getInt8Matrix(),
      own.getHostFma(),
      lwk::IssueAttr::get(context, issue.getVector(), issue.getLoad(),
                          issue.getHalfLoad(), issue.getStore(),
                          issue.getScalar(), issue.getTable(),
                          issue.getLatency(), issue.getExposure(),
                          issue.getDrain(), /*call=*/0),
      lwk::MemoryAttr::get(context, levels, /*misses=*/1, /*window=*/1,
                           /*streams=*/1, /*long_strides=*/false));
}

using Judge = function_ref<Verdict(ArrayRef<TensorValue>)>;

/// Prints the graph and compiles that text, as for a user's model. Then runs it
/// with each placement of the buffers, and passes the outputs to `judge`. The
/// last `addedResults` outputs get no strides, since those may change the order
/// of a sum that reads them.
static Verdict compileAndRun(const Case &graph,
                             const Configuration &configuration,
                             size_t addedResults, Judge judge) {
  MLIRContext &context = *graph.module.get().getContext();
  std::string text, errors;
  ScopedDiagnosticHandler collect(
      &context, [&](Diagnostic &error) { errors += error.str(); });
  llvm::raw_string_ostream out(text);
  graph.module.get().print(out);
  Model model = {importMLIR({text, "case.mlir"}, context, {}),
                 {},
                 UnknownLoc::get(&context)};
  if (!model.module)
    return {Verdict::Refused, errors};
  FailureOr<Signature> signature = Signature::read(model.getEntry());
  if (failed(signature))
    return {Verdict::Refused, errors};
  model.signature = std::move(*signature);

  CompileOptions options = {
      llvm::cantFail(Target::get(configuration.target, configuration.cpu))};
  options.fusion = configuration.fusion;
  options.fast = configuration.fast;
  if (configuration.tinyCaches)
    options.machine = shrinkCaches(
        options.target.getCodegenOptions().describeMachine(&context));
  auto has = [&](CallFlags flags) {
    return configuration.call == flags || configuration.call == CallFlags::All;
  };
  options.call = {.threads = has(CallFlags::Threads),
                  .profile = has(CallFlags::All),
                  .inPlace = has(CallFlags::InPlace),
                  .strided = has(CallFlags::Strided)};
  for (const Port &port :
       ArrayRef(model.signature.outputs).take_back(addedResults))
    options.call.stridedAxes.push_back(port.name + "=0");
  Compilation compilation(model, options);
  if (failed(compilation.lowerTo(Stage::Kernels)))
    return {Verdict::Refused, errors};
  int64_t peak = findPeakLiveness(compilation.getModule());
  std::string used = listMechanisms(compilation.getModule());
  FailureOr<CompiledModel> compiled = compilation.emitObject();
  if (failed(compiled))
    return {Verdict::Refused, errors};

  const EntryInfo &entry = compiled->interface.entry;
  if (llvm::any_of(entry.stridedAxes, std::identity()))
    used += "padded rows\n";
  if (llvm::any_of(entry.aliases, std::ranges::size))
    used += "outputs in place\n";

  std::vector<RunOptions> runs = {{GuardSide::Both}, {GuardSide::Misaligned}};
  if (options.call.strided || options.call.inPlace)
    runs.push_back({.guard = GuardSide::Both, .views = true});
  for (const RunOptions &run : runs) {
    auto outputs = runCompiled(*compiled, options.target, graph.inputs, run);
    if (!outputs)
      return {Verdict::Faulted, llvm::toString(outputs.takeError())};
    if (Verdict verdict = judge(*outputs); verdict.kind)
      return verdict;
  }
  if (int64_t bytes = entry.workspace.front().factor; bytes > peak + peak / 10)
    return {Verdict::Wasteful,
            llvm::formatv("the workspace has {0} bytes, but at most {1} are "
                          "alive at once",
                          bytes, peak)};
  return {Verdict::Passed, used};
}

//===----------------------------------------------------------------------===//
// Judging
//===----------------------------------------------------------------------===//

static Verdict compare(Value value, const TensorValue &got,
                       RankedTensorType type,
                       function_ref<Allowed(int64_t)> getAllowed) {
  auto differs = [&](const Twine &how) -> Verdict {
    Operation *op = value.getDefiningOp();
    StringRef name = op ? op->getName().getStringRef() : "an input";
    return {Verdict::Differs, (name + " gives " + how).str()};
  };
  ArrayRef<int64_t> shape = type.getShape();
  if (got.type.getShape() != shape)
    return differs("shape " + formatShape(got.type.getShape()) + ", not " +
                   formatShape(shape));
  auto show = [&](long double element) {
    return lw::isFloat(type) ? formatFloat(element)
                             : std::to_string(int64_t(element));
  };
  for (int64_t index : llvm::seq(type.getNumElements())) {
    long double element = getElement(got, index);
    if (Allowed allowed = getAllowed(index); !allowed.contains(element))
      return differs(
          show(element) + " at " +
          formatShape(delinearize(index, computeStrides(shape))) + ", not " +
          show(allowed.low) +
          (allowed.low < allowed.high ? " to " + show(allowed.high) : ""));
  }
  return {};
}

static Verdict compareExactly(Value value, const TensorValue &got,
                              const TensorValue &want) {
  return compare(value, got, want.type, [&](int64_t index) {
    long double element = getElement(want, index);
    // Any nonzero byte is true, and an op that only moves it may keep it.
    return lw::isBool(want.type) && element > 1 ? Allowed{1, 255}
                                                : Allowed::exactly(element);
  });
}

/// Compares the compiled `outputs` with the interpreter's: an inexact op must
/// be within its bound, and any other equal. `isExposed` says that every
/// inexact result is an output. The interpreter then continues from the
/// compiled values, so that errors never add up. Otherwise nothing that follows
/// an inexact op is judged.
static Verdict judgeOpByOp(const Case &graph, ArrayRef<TensorValue> outputs,
                           const Bounds &bounds, bool isExposed) {
  SmallVector<Value> results = graph.getResults();
  DenseMap<Value, TensorValue> known;
  for (auto [argument, input] :
       llvm::zip_equal(graph.getEntry().getArguments(), graph.inputs))
    known[argument] = input;
  for (Operation *op : graph.getOps()) {
    Value result = op->getResult(0);
    bool isInexact = bounds.isInexact(op);
    if (!llvm::all_of(op->getOperands(),
                      [&](Value operand) { return known.contains(operand); }) ||
        (isInexact && !llvm::is_contained(results, result)))
      continue;
    auto operands = llvm::map_to_vector<1>(
        op->getOperands(), [&](Value operand) { return known[operand]; });
    FailureOr<TensorValue> want = evaluateOp(op, operands);
    if (failed(want))
      return {Verdict::Refused, "the interpreter refuses the graph"};
    if (isInexact) {
      const TensorValue &got =
          outputs[llvm::find(results, result) - results.begin()];
      std::vector<Allowed> allowed = bounds.getAllowed(op, operands, *want);
      if (Verdict verdict = compare(result, got, want->type,
                                    [&](int64_t at) { return allowed[at]; });
          verdict.kind)
        return verdict;
      want = TensorValue(got);
    }
    for (auto [returned, got] : llvm::zip_equal(results, outputs))
      if (returned == result)
        if (Verdict verdict = compareExactly(result, got, *want); verdict.kind)
          return verdict;
    if (isExposed || !isInexact)
      known[result] = std::move(*want);
  }
  for (auto [returned, got] : llvm::zip_equal(results, outputs))
    if (isa<BlockArgument>(returned))
      if (Verdict verdict = compareExactly(returned, got, known[returned]);
          verdict.kind)
        return verdict;
  return {};
}

Verdict check(const Case &graph, const Configuration &configuration,
              const Bounds &exactBounds) {
  Bounds bounds = configuration.fast ? exactBounds.makeFast() : exactBounds;
  Case exposed = graph.clone();
  SmallVector<Value> results = exposed.getResults();
  for (Operation *op : exposed.getOps())
    if (bounds.isInexact(op) && !llvm::is_contained(results, op->getResult(0)))
      results.push_back(op->getResult(0));
  exposed.setResults(results);

  // The first run that is judged sets the results that all later ones must
  // give.
  std::vector<TensorValue> accepted;
  auto run = [&](const Case &version, const Configuration &how, size_t added) {
    return compileAndRun(
        version, how, added, [&](ArrayRef<TensorValue> outputs) -> Verdict {
          if (accepted.empty()) {
            accepted = outputs;
            return judgeOpByOp(version, outputs, bounds, &version == &exposed);
          }
          for (auto [got, want, result] :
               llvm::zip_first(outputs, accepted, results))
            if (Verdict verdict = compareExactly(result, got, want);
                verdict.kind)
              return {verdict.kind, verdict.message + " as in another run"};
          return {};
        });
  };
  size_t added = results.size() - graph.getResults().size();
  Configuration first = configuration;
  first.fusion &= added == 0 && !configuration.fast;
  Verdict verdict = run(exposed, first, added);
  if (verdict.kind || (added == 0 && first.fusion == configuration.fusion))
    return verdict;
  // Only with `fast` may hiding those results, or fusing, change a bit.
  if (configuration.fast)
    accepted.clear();
  return run(graph, configuration, 0);
}

//===----------------------------------------------------------------------===//
// Catching crashes and hangs
//===----------------------------------------------------------------------===//

Verdict isolate(function_ref<Verdict()> job) {
  // Each process that the job starts inherits the limit on CPU time.
  constexpr rlimit cpuSeconds = {20, 21}, noCoreFile = {0, 0};
  int ends[2];
  llvm::outs().flush();
  pid_t child = pipe(ends) ? -1 : fork();
  if (child < 0)
    llvm::reportFatalUsageError("cannot start a process");
  if (child == 0) {
    dup2(ends[1], STDERR_FILENO);
    setrlimit(RLIMIT_CPU, &cpuSeconds);
    setrlimit(RLIMIT_CORE, &noCoreFile);
    Verdict verdict = job();
    llvm::errs() << verdict.message;
    _exit(verdict.kind);
  }
  close(ends[1]);
  SmallString<0> said;
  llvm::consumeError(llvm::sys::fs::readNativeFileToEOF(ends[0], said));
  close(ends[0]);
  int status = 0;
  llvm::sys::RetryAfterSignal(-1, waitpid, child, &status, 0);
  if (WIFSIGNALED(status))
    return {Verdict::Crashed,
            (Twine(strsignal(WTERMSIG(status))) + ". " + said).str()};
  return {Verdict::Kind(WEXITSTATUS(status)), std::string(said)};
}

} // namespace lanewise::search
