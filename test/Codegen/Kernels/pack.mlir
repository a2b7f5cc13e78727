// RUN: lanewise-opt %s --lw-to-linalg --lw-form-kernels --lw-fuse-kernels --canonicalize \
// RUN:   --lw-pack-contractions --canonicalize --split-input-file | FileCheck %s

!x = tensor<5x4x!quant.uniform<i8:f32, 0.5:3>>
!w = tensor<2x4x!quant.uniform<i8:f32, 0.5>>

// A row of weights is one word, and the zero point times its sum is the bias.
// CHECK-LABEL: func @dot_products(
//   CHECK-DAG:   lwk.data dense<[-30, -78]> : tensor<2xi32>
//   CHECK-DAG:   lwk.data dense<{{\[\[\[}}67305985, 134678021]]]> : tensor<1x1x2xi32>
//       CHECK:   lwk.reduce add over [1]
//       CHECK:     lwk.word
//       CHECK:     lwk.dot4
module attributes {lwk.options = {dot_product = true}} {
  func.func @dot_products(%x: !x) -> tensor<5x2xi32> {
    %w = lw.constant dense<[[1, 2, 3, 4], [5, 6, 7, 8]]> : tensor<2x4xi8> -> !w
    %y = lw.matmul %x, %w transpose_rhs : (!x, !w) -> tensor<5x2xi32>
    return %y : tensor<5x2xi32>
  }
}

// -----

!x = tensor<5x4x!quant.uniform<i8:f32, 0.5:3>>
!w = tensor<2x4x!quant.uniform<i8:f32, 0.5>>

// CHECK-LABEL: func @widening_multiplies(
//       CHECK:   lwk.data dense<{{\[\[}}1, 5], [2, 6], [3, 7], [4, 8]]> : tensor<4x2xi8>
//       CHECK:   lwk.reduce add over [4]
//       CHECK:     arith.addi %{{.+}} : i16
//       CHECK:     arith.muli
func.func @widening_multiplies(%x: !x) -> tensor<5x2xi32> {
  %w = lw.constant dense<[[1, 2, 3, 4], [5, 6, 7, 8]]> : tensor<2x4xi8> -> !w
  %y = lw.matmul %x, %w transpose_rhs : (!x, !w) -> tensor<5x2xi32>
  return %y : tensor<5x2xi32>
}

// -----

// CHECK-LABEL: func @a_constant_is_not_repeated_along_the_sum(
//       CHECK:   lwk.data dense<[2, 3]> : tensor<2xi32>
func.func @a_constant_is_not_repeated_along_the_sum(%x: tensor<1000x2xi32>) -> tensor<2xi32> {
  %c = lw.constant dense<[2, 3]> : tensor<2xi32>
  %m = lw.mul %x, %c overflow = wrap : (tensor<1000x2xi32>, tensor<2xi32>) -> tensor<1000x2xi32>
  %r = lw.reduce sum %m axes = [0] : (tensor<1000x2xi32>) -> tensor<2xi32>
  return %r : tensor<2xi32>
}
