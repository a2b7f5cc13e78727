//===- lanewise-back-end.cpp - Prints the assembly of LLVM IR -------------===//
//
// Usage: lanewise-back-end CPU FILE
//
//===----------------------------------------------------------------------===//

#include "lanewise/Target/ObjectFile.h"
#include "lanewise/Target/Target.h"

#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

int main(int argc, char **argv) {
  ExitOnError check("error: ");
  if (argc != 3)
    check(createStringError("usage: lanewise-back-end CPU FILE"));
  lanewise::Target target =
      check(lanewise::Target::get(lanewise::Target::defaultName, argv[1]));
  LLVMContext context;
  SMDiagnostic diagnostic;
  std::unique_ptr<Module> module = parseIRFile(argv[2], diagnostic, context);
  if (!module) {
    diagnostic.print(argv[0], errs());
    return 1;
  }
  target.configure(*module, *target.createMachine());
  outs() << check(lanewise::emitAssembly(*module, target));
  return 0;
}
