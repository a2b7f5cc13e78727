//===- Verify.h - Shows that a compiled model is right ----------*- C++ -*-===//

#ifndef LANEWISE_DRIVER_VERIFY_H
#define LANEWISE_DRIVER_VERIFY_H

#include "lanewise/Driver/Commands.h"

namespace lanewise {

struct Tolerance {
  /// A float may be off by `relative * (1 + |expected|)`.
  double relative = 1e-4;
  /// An integer may be off by this much.
  uint64_t steps = 0;
};

struct VerifyArguments {
  /// If empty, seeded random inputs are used.
  std::vector<std::string> inputFiles;
  /// If empty, the reference interpreter gives the expected outputs.
  std::vector<std::string> expectedFiles;
  Tolerance tolerance;
  /// If not empty, nothing is run, and a C program is written here instead.
  std::string selfTest;
  /// Takes the place of `tolerance` where `--precision f16` has an effect.
  Tolerance halfTolerance = {};
};

/// Random tensors for ports of static shape, with a fixed seed. Integers cover
/// their whole range, and floats [-1, 1).
std::vector<TensorValue> makeRandomInputs(llvm::ArrayRef<Port> ports);

/// A stored element, without rounding: `long double` holds any 64-bit integer.
long double getElement(const TensorValue &value, size_t index);

/// Compares the compiled model's outputs with the expected ones. A difference
/// is an error that says where it begins.
mlir::LogicalResult verifyModel(const Command &command,
                                const VerifyArguments &arguments,
                                llvm::raw_ostream &out);

/// A C program that calls NAME_run on `inputs`, compares and times it. With
/// `variant`, it calls that function instead.
std::string generateSelfTest(const ModelInterface &interface,
                             llvm::ArrayRef<TensorValue> inputs,
                             llvm::ArrayRef<TensorValue> expected,
                             Tolerance tolerance, llvm::StringRef variant = "");

} // namespace lanewise

#endif // LANEWISE_DRIVER_VERIFY_H
