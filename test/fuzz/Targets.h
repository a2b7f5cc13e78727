//===- Targets.h - What is fuzzed, and what it must do ----------*- C++ -*-===//

#ifndef LANEWISE_TEST_FUZZ_TARGETS_H
#define LANEWISE_TEST_FUZZ_TARGETS_H

#include "Mutate.h"

#include "mlir/IR/MLIRContext.h"

namespace lanewise::fuzz {

struct Target {
  /// Gives the error with which a file is refused, or nothing if it is taken.
  /// Aborts if it is neither, or both.
  std::optional<std::string> run(llvm::StringRef file) const;

  /// Whether the next change should be to the bytes, and not `mutate`'s.
  bool drawsBytes(Random &random) const {
    return random.below(100) < percentOnBytes;
  }

  llvm::StringLiteral name;
  llvm::LogicalResult (*read)(llvm::StringRef file, mlir::MLIRContext &);
  std::string (*mutate)(llvm::StringRef file, llvm::StringRef donor, Random &);
  unsigned percentOnBytes;
};

/// Exits with a list of the names if `name` is none of them.
const Target &getTarget(llvm::StringRef name);

/// Lasts until the next call. A context only grows, and a new one is slow, so
/// one serves many files.
mlir::MLIRContext &getContext();

} // namespace lanewise::fuzz

#endif // LANEWISE_TEST_FUZZ_TARGETS_H
