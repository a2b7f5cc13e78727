//===- SelectArithmetic.cpp - Chooses each kernel's arithmetic ------------===//

#include "lanewise/Codegen/Arithmetic/Expansion.h"
#include "lanewise/Codegen/Arithmetic/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace lanewise {
#define GEN_PASS_DEF_SELECTARITHMETICPASS
#include "lanewise/Codegen/Arithmetic/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;

namespace {
struct SelectArithmetic
    : lanewise::impl::SelectArithmeticPassBase<SelectArithmetic> {
  void runOnOperation() override { expandTranscendentals(getOperation()); }
};
} // namespace
