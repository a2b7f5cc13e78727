//===- Registration.cpp - The compiler's dialects and passes --------------===//

#include "lanewise/Driver/Registration.h"

#include "lanewise/Codegen/Arithmetic/Passes.h"
#include "lanewise/Codegen/Pipeline.h"
#include "lanewise/Conversion/LWToLinalg.h"
#include "lanewise/Conversion/LinalgToLW.h"
#include "lanewise/Conversion/TosaToLW.h"
#include "lanewise/Dialect/Kernel/KernelDialect.h"
#include "lanewise/Dialect/LW/LWOps.h"
#include "lanewise/Driver/Pipeline.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/IR/TensorInferTypeOpInterfaceImpl.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

void lanewise::registerDialects(DialectRegistry &registry) {
  registry.insert<affine::AffineDialect, arith::ArithDialect,
                  bufferization::BufferizationDialect, cf::ControlFlowDialect,
                  func::FuncDialect, linalg::LinalgDialect, LLVM::LLVMDialect,
                  math::MathDialect, memref::MemRefDialect, quant::QuantDialect,
                  scf::SCFDialect, tensor::TensorDialect, tosa::TosaDialect,
                  ub::UBDialect, vector::VectorDialect>();
  registry.insert<lwk::KernelDialect>();
  registry.insert<lw::LWDialect>();
  // A dialect verifies its attributes only once it is loaded.
  registry.addExtension(+[](MLIRContext *context, func::FuncDialect *) {
    context->loadDialect<lwk::KernelDialect>();
  });
  func::registerInlinerExtension(registry);
  tensor::registerInferTypeOpInterfaceExternalModels(registry);
}

void lanewise::registerPasses() {
  // A pipeline may be registered only once, but the plugin has two entry points
  // that call this.
  static bool isRegistered = false;
  if (std::exchange(isRegistered, true))
    return;
  registerArithmeticPasses();
  registerCodegenPasses();
  registerConversionPasses();
  registerPass(createConvertTosaToLWPass);
  registerPass(createRaiseLinalgPass);
  registerCanonicalizerPass();
  registerCSEPass();
  registerInlinerPass();
  registerLoopInvariantCodeMotionPass();
  registerStripDebugInfoPass();
  registerSymbolDCEPass();
  registerWholePipeline();
  registerEmbeddingPipelines();
}
