//===- Pending.cpp - Refusals for the parts that do not exist yet ---------===//

#include "lanewise/Import/Import.h"
#include "lanewise/Reference/Interpreter.h"

using namespace mlir;

namespace lanewise {

[[noreturn, maybe_unused]] static void refuse(const Twine &part) {
  llvm::reportFatalUsageError(part + " is not part of this build yet");
}

#ifndef HAVE_Reference
FailureOr<std::vector<TensorValue>>
interpret(func::FuncOp, ArrayRef<TensorValue>, ResultObserver) {
  refuse("the reference interpreter");
}
#endif

#ifndef HAVE_ImportTFLite
OwningOpRef<ModuleOp> importTFLite(llvm::MemoryBufferRef, MLIRContext &,
                                   const ImportOptions &) {
  refuse("the TFLite importer");
}
FailureOr<std::vector<ModelInput>>
listTFLiteInputs(llvm::MemoryBufferRef, MLIRContext &, const ImportOptions &) {
  refuse("the TFLite importer");
}
#endif

#ifndef HAVE_ImportONNX
OwningOpRef<ModuleOp> importONNX(llvm::MemoryBufferRef, MLIRContext &,
                                 const ImportOptions &) {
  refuse("the ONNX importer");
}
FailureOr<std::vector<ModelInput>>
listONNXInputs(llvm::MemoryBufferRef, MLIRContext &, const ImportOptions &) {
  refuse("the ONNX importer");
}
#endif

#ifndef HAVE_LWToLinalg
void buildLinalgPipeline(OpPassManager &) { refuse("the lowering to linalg"); }
#endif

#ifndef HAVE_Codegen
void buildVectorPipeline(OpPassManager &) { refuse("the code generator"); }
void buildLLVMPipeline(OpPassManager &) { refuse("the code generator"); }
#endif

} // namespace lanewise
