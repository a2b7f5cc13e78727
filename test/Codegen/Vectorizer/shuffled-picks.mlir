// RUN: lanewise compile %s --emit asm | FileCheck %s

// Two picks from pairs of registers meet in a shuffle with idle lanes, which LLVM 22 cannot merge.
// CHECK: tbl
func.func @main(%x: tensor<9x2x2x9xi8>) -> tensor<9x2x2x9xi8> {
  %y = lw.transpose %x permutation = [3, 1, 2, 0] : (tensor<9x2x2x9xi8>) -> tensor<9x2x2x9xi8>
  return %y : tensor<9x2x2x9xi8>
}
