//===- lanewise-cycles.cpp - The cycle model, for any program -------------===//
//
// This tool needs only Debian's QEMU. But it sees no data addresses, so it
// takes every load to hit the cache. Plugin.cpp also models memory.
//
//===----------------------------------------------------------------------===//

#include "lanewise/Bench/CycleModel.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Program.h"

using namespace llvm;
using namespace lanewise;

static cl::OptionCategory flags("Options");
static cl::list<std::string> cores("core", cl::value_desc("name,..."),
                                   cl::desc("The cores to model"),
                                   cl::OneOrMore, cl::CommaSeparated,
                                   cl::cat(flags));
static cl::opt<std::string> program(cl::Positional, cl::Required,
                                    cl::desc("PROGRAM"), cl::cat(flags));
static cl::list<std::string> programArguments(cl::ConsumeAfter,
                                              cl::desc("ARGUMENT..."));

static Error runEmulator(const std::vector<std::string> &traceArguments) {
  ErrorOr<std::string> qemu = sys::findProgramByName("qemu-aarch64");
  if (!qemu)
    return createStringError("qemu-aarch64 is not on the PATH");
  SmallVector<StringRef> command = {*qemu, "-cpu", "neoverse-n1"};
  append_range(command, traceArguments);
  command.push_back(program);
  append_range(command, programArguments);
  if (int status = sys::ExecuteAndWait(*qemu, command))
    return createStringError("the program failed with status " + Twine(status));
  return Error::success();
}

int main(int argc, char **argv) {
  InitLLVM init(argc, argv);
  cl::HideUnrelatedOptions(flags);
  cl::ParseCommandLineOptions(
      argc, argv,
      "Models the cycles that an AArch64 program spends between `hint #126` "
      "and `hint #127`,\nand prints a line of JSON for each such region\n");
  ExitOnError check(program + ": error: ");
  Trace trace = check(Trace::record(runEmulator));
  for (Path region : trace.regions) {
    json::Object line{{"instructions", countInstructions(region)}};
    for (const std::string &core : cores)
      line[core] = check(modelCycles(region, core)).front().cycles;
    outs() << json::Value(std::move(line)) << "\n";
  }
}
