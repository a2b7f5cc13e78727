//===- LLVMWorkarounds.cpp - Float code that LLVM would get wrong ---------===//

#include "lanewise/Codegen/Arithmetic/Expansion.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace lanewise;

/// Upstream's exponential converts NaN to an integer and multiplies the outcome
/// by NaN. Any integer will do there, but poison would take the NaN's place.
static void freezeConversion(arith::FPToSIOp op) {
  OpBuilder builder(op->getNextNode());
  auto frozen = LLVM::FreezeOp::create(builder, op.getLoc(), op);
  op.getResult().replaceAllUsesExcept(frozen, frozen);
}

/// Whether LLVM might find that a lane of a float vector is zero.
static bool mayHaveKnownZero(Value value, int depth = 10) {
  if (DenseFPElementsAttr lanes; matchPattern(value, m_Constant(&lanes)))
    return llvm::any_of(lanes, std::mem_fn(&APFloat::isZero));
  if (matchPattern(value, m_Constant()))
    return matchPattern(value, m_Zero()) ||
           matchPattern(value, m_AnyZeroFloat());
  Operation *op = value.getDefiningOp();
  if (!op || !isMemoryEffectFree(op))
    return false;
  auto holds = [&](Value operand) {
    return depth == 0 || mayHaveKnownZero(operand, depth - 1);
  };
  return isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp>(op)
             ? llvm::all_of(op->getOperands(), holds)
             : llvm::any_of(op->getOperands(), holds);
}

/// LLVM 22 takes a lane of 0/0 for zero, and drops a select that would clear
/// it.
static void hideZerosOfDivisor(arith::DivFOp op) {
  if (!isa<VectorType>(op.getType()) || !mayHaveKnownZero(op.getRhs()) ||
      !mayHaveKnownZero(op.getLhs()))
    return;
  OpBuilder builder(op);
  op.getRhsMutable().assign(LLVM::CallIntrinsicOp::create(
                                builder, op.getLoc(), op.getType(),
                                builder.getStringAttr("llvm.arithmetic.fence"),
                                op.getRhs())
                                .getResult(0));
}

void lanewise::workAroundLLVM(Operation *root) {
  root->walk(freezeConversion);
  root->walk(hideZerosOfDivisor);
}
