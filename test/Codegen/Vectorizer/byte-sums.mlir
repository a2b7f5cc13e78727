// RUN: lanewise compile %s --cpu cortex-a76 --emit vector | FileCheck %s --check-prefix=DOT
// RUN: lanewise compile %s --cpu generic --emit vector | FileCheck %s --check-prefix=PAIRS

// A sum of bytes is a dot product with ones, on a core that has it.
//       DOT: %[[ONES:.+]] = arith.constant dense<16843009> : vector<{{4|8}}xi32>
//       DOT: lwk.dot4 unsigned {{.*}}, %[[ONES]],
// PAIRS-NOT: lwk.dot4
//     PAIRS: arith.extui
// PAIRS-NOT: lwk.dot4
!q = !quant.uniform<u8:f32, 0.05:128>
func.func @main(%x: tensor<4096x!q>) -> tensor<!q> {
  %y = lw.reduce mean %x axes = [0] : (tensor<4096x!q>) -> tensor<!q>
  return %y : tensor<!q>
}
