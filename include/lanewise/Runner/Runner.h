//===- Runner.h - Runs compiled models against guard pages ------*- C++ -*-===//
//
// The code runs in a process of its own, with read-only inputs and a poisoned
// workspace of exactly the stated size, so a stray access becomes an error.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_RUNNER_RUNNER_H
#define LANEWISE_RUNNER_RUNNER_H

#include "lanewise/Reference/Interpreter.h"
#include "lanewise/Runner/Linker.h"
#include "lanewise/Target/Extensions.h"
#include "lanewise/Target/ObjectFile.h"

#include "llvm/ADT/AddressRanges.h"

#include <functional>

namespace lanewise {

/// Which end of each buffer touches a page that cannot be accessed. Both
/// takes two calls. A page aligns what touches it, so Misaligned puts each
/// tensor one element past the start.
enum class GuardSide { End, Start, Both, Misaligned };

struct RunOptions {
  GuardSide guard = GuardSide::End;
  /// If there are any, QEMU is used even on an AArch64 machine.
  std::vector<std::string> emulatorArguments;
  /// If set, may change an AArch64 program, which then runs under QEMU. It is
  /// told where the inputs, the outputs, the workspace and the stack will lie.
  std::function<llvm::Error(ProgramImage &, llvm::ArrayRef<llvm::AddressRange>)>
      rewrite;
  /// AArch64 code goes to QEMU unless this machine has all its extensions.
  HostMachine machine = HostMachine::detect();
  /// If set, carries the model's state from one call to the next. It is empty
  /// before the first.
  std::vector<char> *state = nullptr;
  /// Pads the rows of each tensor whose strides the code follows, and puts each
  /// output that may take the place of an input there.
  bool views = false;
};

/// Runs a model that was compiled for `target`, the host or AArch64 Linux.
/// `inputs` must have the signature's types, and decide its open dimensions.
llvm::Expected<std::vector<TensorValue>>
runCompiled(const CompiledModel &model, const Target &target,
            llvm::ArrayRef<TensorValue> inputs, const RunOptions &options = {});

} // namespace lanewise

#endif // LANEWISE_RUNNER_RUNNER_H
