//===- lanewise-mutate.cpp - Runs a target on seeded mutants --------------===//
//
// Needs no instrumented build, and does the same on every run.
//
//===----------------------------------------------------------------------===//

#include "Targets.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"

#include <fstream>

using namespace llvm;
using namespace lanewise::fuzz;

static cl::opt<std::string> targetName(cl::Positional, cl::Required,
                                       cl::desc("tflite|onnx|tosa|npy|lw"));
static cl::list<std::string> paths(cl::Positional, cl::OneOrMore,
                                   cl::desc("FILE..."));
static cl::opt<unsigned>
    mutants("mutants",
            cl::desc("How many to run; with none, each file is run as it is"));
static cl::opt<uint64_t> seed("mutant-seed", cl::desc("Chooses other mutants"));
static cl::opt<std::string> lastPath(
    "last", cl::init("mutant"),
    cl::desc("Holds each mutant as it runs, and so the one that fails"));

static std::string mutateBytes(std::string file, Random &random) {
  size_t at = random.below(file.size() + 1);
  switch (random.below(8)) {
  case 0:
    return file.substr(0, at);
  case 1:
    return file.erase(at, random.between(1, 4));
  case 2:
    return file.insert(at, file.substr(random.below(at + 1), 4));
  case 3:
    random.changeElement<int32_t>(file);
    return file;
  default:
    random.changeElement<int8_t>(file);
    return file;
  }
}

int main(int argc, char **argv) {
  InitLLVM init(argc, argv);
  cl::ParseCommandLineOptions(argc, argv);
  const Target &target = getTarget(targetName);
  ExitOnError check;
  std::vector<std::string> pool;
  for (const std::string &path : paths) {
    pool.emplace_back(
        check(errorOrToExpected(MemoryBuffer::getFile(path)))->getBuffer());
    if (mutants == 0) {
      (outs() << path << ": ").flush();
      outs() << target.run(pool.back()).value_or("taken") << "\n";
    }
  }
  if (mutants == 0)
    return 0;

  Random random(seed);
  unsigned taken = 0;
  for (unsigned i = 0; i < mutants; ++i) {
    std::string mutant = random.pick(pool);
    do {
      mutant = target.drawsBytes(random)
                   ? mutateBytes(mutant, random)
                   : target.mutate(mutant, random.pick(pool), random);
    } while (random.oneIn(2));
    std::ofstream(lastPath, std::ios::binary) << mutant;
    if (!target.run(mutant)) {
      ++taken;
      pool.push_back(std::move(mutant));
    }
  }
  outs() << taken << " taken, " << mutants - taken << " refused\n";
}
