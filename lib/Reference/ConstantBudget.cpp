//===- ConstantBudget.cpp - Bounds the constants that are made ------------===//

#include "lanewise/Reference/ConstantBudget.h"

#include "lanewise/Dialect/LW/LWOps.h"
#include "lanewise/Limits.h"
#include "lanewise/Reference/Interpreter.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace lanewise {

/// Weights are often folded several times: dequantized, scaled, transposed.
constexpr int64_t kElementsPerStored = 16;
/// Reading an element takes no memory and little time, so this many reads cost
/// as much as one element made.
constexpr double kReadsPerElement = 16;
/// An op this cheap is folded even if the budget is spent, since shape
/// arithmetic must be.
constexpr double kFreeCost = 64;

static double countElements(Value value) {
  return double(cast<ShapedType>(value.getType()).getNumElements());
}

/// How many elements a pool or a contraction reads for each element of its
/// result.
static double countRepeatedReads(Operation *op) {
  return llvm::TypeSwitch<Operation *, double>(op)
      .Case([](lw::PoolOp pool) {
        return std::min(double(llvm::product_of(pool.getWindow())),
                        countElements(pool.getInput()));
      })
      .Case<lw::ConvOp, lw::ConvTransposeOp>([](auto conv) {
        // Windows are walked even if there are no channels.
        double filter = 1;
        for (int64_t size : conv.getWeights().getType().getShape().drop_front())
          filter *= double(std::max<int64_t>(size, 1));
        return filter;
      })
      .Case([](lw::MatMulOp product) {
        return double(product.getLhs().getType().getShape().back());
      })
      .Default(0.);
}

static double estimateCost(Operation *op) {
  double results = countElements(op->getResult(0));
  double reads = results * countRepeatedReads(op);
  for (Value operand : op->getOperands())
    reads += countElements(operand);
  return results + reads / kReadsPerElement;
}

/// Whether the result is huge and larger than every operand. It would count as
/// stored in the next pass's budget, and so could grow again.
static bool growsTooLarge(Operation *op) {
  double results = countElements(op->getResult(0));
  return results > lw::kMaxExpandedElements &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return countElements(operand) < results;
         });
}

/// Whether `op` widens a large constant of bytes, as dequantizing weights does.
static bool unpacks(Operation *op) {
  constexpr double largest = 1024;
  return isa<lw::DequantizeOp, lw::CastOp, lw::SubOp>(op) &&
         lw::getStorageBits(op->getOperand(0).getType()) == 8 &&
         !lw::isBool(op->getOperand(0).getType()) &&
         lw::getStorageBits(op->getResult(0).getType()) > 8 &&
         countElements(op->getOperand(0)) > largest;
}

ConstantBudget::ConstantBudget(int64_t storedElements)
    : remaining(4 * lw::kMaxExpandedElements +
                kElementsPerStored *
                    std::min(storedElements, lw::kMaxElements)) {}

bool ConstantBudget::spend(int64_t elements) {
  if (!holds(elements))
    return false;
  remaining -= elements;
  return true;
}

Value ConstantBudget::fold(OpBuilder &builder, Value value) {
  auto op = value.getDefiningOp<lw::GraphOp>();
  if (!op || !llvm::all_of(op->getOperands(), [](Value operand) {
        return isa<TensorType>(operand.getType()) &&
               matchPattern(operand, m_Constant());
      }))
    return value;
  double cost = estimateCost(op);
  if (cost > std::max(double(remaining), kFreeCost) || growsTooLarge(op) ||
      unpacks(op))
    return value;
  Value folded = foldWithInterpreter(builder, value);
  if (folded != value)
    remaining -= std::min(int64_t(cost), remaining);
  return folded;
}

} // namespace lanewise
