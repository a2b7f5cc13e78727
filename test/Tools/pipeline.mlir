// RUN: lanewise-opt %s --lanewise-pipeline --split-input-file | FileCheck %s

// CHECK-LABEL: llvm.func @from_lw(
//       CHECK:   llvm.fadd {{.*}} : vector<4xf32>
func.func @from_lw(%a: tensor<64xf32>, %b: tensor<64xf32>) -> tensor<64xf32> {
  %sum = lw.add %a, %b : (tensor<64xf32>, tensor<64xf32>) -> tensor<64xf32>
  return %sum : tensor<64xf32>
}
