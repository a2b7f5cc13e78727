//===- cycles.cpp - Uses the cycle model of release 0.1 -------------------===//

#include "lanewise/Bench/CycleModel.h"

#include "llvm/Support/raw_ostream.h"

using namespace lanewise;

int main() {
  // Each `add x0, x0, #1` waits for the one before.
  std::vector<uint32_t> adds(100, 0x91000400);
  std::vector<Stretch> stretches(10, adds);
  Path path = splitAtCallees(stretches).front();
  ModelledCycles cost = llvm::cantFail(modelCycles(path, "neoverse-n1"))[0];
  if (cost.instructions != countInstructions(path) || cost.cycles < 990 ||
      cost.cycles > 1100)
    return 1;
  llvm::outs() << "passed\n";
}
