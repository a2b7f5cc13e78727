//===- harness.h - What the libraries' harnesses share --------------------===//
//
// Each is run as `PEER MODEL`. It reads the inputs' bytes, one after another,
// from the file `inputs`, and writes `outputs` likewise.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_BENCH_PEERS_HARNESS_H
#define LANEWISE_BENCH_PEERS_HARNESS_H

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

struct Buffer {
  char *data;
  size_t bytes;
};

struct Buffers {
  std::vector<Buffer> inputs, outputs;
};

inline void require(bool holds, const char *what) {
  if (!holds) {
    fprintf(stderr, "failed: %s\n", what);
    _Exit(1);
  }
}

/// The libraries read past the ends of their tensors.
inline Buffer allocate(size_t bytes) {
  return {static_cast<char *>(aligned_alloc(64, (bytes / 64 + 2) * 64)), bytes};
}

/// A `Model` is `Buffers`, made from a path, with a `run`. The first call lets
/// it pack its weights and plan its memory, the second warms the caches, and
/// the third is timed.
template <typename Model>
int measure(int argc, char **argv) {
  require(argc == 2, "the one argument is a model");
  Model model(argv[1]);
  std::ifstream in("inputs");
  for (Buffer input : model.inputs)
    in.read(input.data, input.bytes);
  require(in && in.peek() == EOF, "the inputs have the model's size");
  model.run();
  asm volatile("hint #125" ::: "memory");
  model.run();
  asm volatile("hint #126" ::: "memory");
  model.run();
  asm volatile("hint #127" ::: "memory");
  std::ofstream out("outputs");
  for (Buffer output : model.outputs)
    out.write(output.data, output.bytes);
  _Exit(out.flush() ? 0 : 1);
}

#endif // LANEWISE_BENCH_PEERS_HARNESS_H
