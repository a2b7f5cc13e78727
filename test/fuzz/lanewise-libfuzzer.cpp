//===- lanewise-libfuzzer.cpp - Runs a target under libFuzzer -------------===//
//
// usage: lanewise-libfuzzer TARGET [libFuzzer's flags, folders and files]
//
//===----------------------------------------------------------------------===//

#include "Targets.h"

using namespace lanewise::fuzz;
using llvm::StringRef;

static const Target *target;

static StringRef toText(const uint8_t *data, size_t size) {
  return {reinterpret_cast<const char *>(data), size};
}

/// Returns the mutant's size, which is 0 if it does not fit.
static size_t mutate(StringRef file, StringRef donor, Random &random,
                     uint8_t *out, size_t capacity) {
  std::string mutant = target->mutate(file, donor, random);
  if (mutant.size() > capacity)
    return 0;
  llvm::copy(mutant, out);
  return mutant.size();
}

extern "C" {

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  target = &getTarget(*argc > 1 ? (*argv)[1] : "");
  // libFuzzer would take the name for a folder.
  (*argv)[1] = (*argv)[0];
  ++*argv;
  --*argc;
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  target->run(toText(data, size));
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity,
                               unsigned seed) {
  Random random(seed);
  if (target->drawsBytes(random))
    return LLVMFuzzerMutate(data, size, capacity);
  return mutate(toText(data, size), toText(data, size), random, data, capacity);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size,
                                 const uint8_t *donor, size_t donorSize,
                                 uint8_t *out, size_t capacity, unsigned seed) {
  Random random(seed);
  return mutate(toText(data, size), toText(donor, donorSize), random, out,
                capacity);
}

} // extern "C"
