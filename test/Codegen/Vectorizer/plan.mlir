// RUN: lanewise-opt %s --lw-to-linalg --lw-linalg-to-kernels --split-input-file | FileCheck %s

!t = tensor<1000x3xf32>
// CHECK-LABEL: func @lanes_run_over_pixels_and_channels(
//       CHECK:   across = [0, 1], lanes = 4
func.func @lanes_run_over_pixels_and_channels(%a: !t, %b: tensor<3xf32>) -> !t {
  %sum = lw.add %a, %b : (!t, tensor<3xf32>) -> !t
  return %sum : !t
}

// -----

// CHECK-LABEL: func @lanes_run_along_a_long_sum(
//       CHECK:   partials = 16
func.func @lanes_run_along_a_long_sum(%a: tensor<3x500xf32>) -> tensor<3xf32> {
  %sum = lw.reduce sum %a axes = [1] : (tensor<3x500xf32>) -> tensor<3xf32>
  return %sum : tensor<3xf32>
}
