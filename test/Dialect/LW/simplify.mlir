// RUN: lanewise-opt %s --lw-simplify --split-input-file | FileCheck %s

!q = !quant.uniform<i8:f32, 0.5:1>

// CHECK-LABEL: func @constants_fold(
//  CHECK-NEXT:   lw.constant dense<[3, -4]> : tensor<2xi8> -> tensor<2x!quant
//  CHECK-NEXT:   return
func.func @constants_fold() -> tensor<2x!q> {
  %0 = lw.constant dense<[-0.75, 2.25]> : tensor<2xf32>
  %1 = lw.neg %0 : (tensor<2xf32>) -> tensor<2xf32>
  %2 = lw.quantize %1 : (tensor<2xf32>) -> tensor<2x!q>
  return %2 : tensor<2x!q>
}

// The interpreter's result could differ from the compiled one.
// CHECK-LABEL: func @inexact_floats_stay(
//       CHECK:   lw.exp
//       CHECK:   lw.reduce sum
func.func @inexact_floats_stay() -> (tensor<2xf32>, tensor<f32>) {
  %0 = lw.constant dense<[0.1, 0.2]> : tensor<2xf32>
  %1 = lw.exp %0 : (tensor<2xf32>) -> tensor<2xf32>
  %2 = lw.reduce sum %0 axes = [0] : (tensor<2xf32>) -> tensor<f32>
  return %1, %2 : tensor<2xf32>, tensor<f32>
}

// CHECK-LABEL: func @transpose_of_unit_axes(
//  CHECK-NEXT:   lw.reshape %arg0
func.func @transpose_of_unit_axes(%x: tensor<2x5x1xf32>) -> tensor<2x1x5xf32> {
  %0 = lw.transpose %x permutation = [0, 2, 1] : (tensor<2x5x1xf32>) -> tensor<2x1x5xf32>
  return %0 : tensor<2x1x5xf32>
}

// CHECK-LABEL: func @evenly_spaced_gather(
//  CHECK-NEXT:   lw.slice %arg0 starts = [0, 8] sizes = [-1, 3] strides = [1, -3]
//  CHECK-NEXT:   return
func.func @evenly_spaced_gather(%x: tensor<?x9xf32>) -> tensor<?x3xf32> {
  %i = lw.constant dense<[-1, 5, 2]> : tensor<3xi32>
  %0 = lw.gather %x, %i axis = 1 : (tensor<?x9xf32>, tensor<3xi32>) -> tensor<?x3xf32>
  return %0 : tensor<?x3xf32>
}

// CHECK-LABEL: func @conv_absorbs_pad(
//  CHECK-NEXT:   lw.conv %arg0, %arg1 pads = [1, 3]
func.func @conv_absorbs_pad(%x: tensor<1x4x2x!q>, %w: tensor<3x1x2x!q>) -> tensor<1x8x3x!q> {
  %0 = lw.pad %x pads = [0, 1, 0, 0, 2, 0] : (tensor<1x4x2x!q>) -> tensor<1x7x2x!q>
  %1 = lw.conv %0, %w pads = [0, 1] : (tensor<1x7x2x!q>, tensor<3x1x2x!q>) -> tensor<1x8x3x!q>
  return %1 : tensor<1x8x3x!q>
}

// CHECK-LABEL: func @stored_zero_is_not_real_zero(
//       CHECK:   lw.pad
func.func @stored_zero_is_not_real_zero(%x: tensor<1x4x2x!q>, %w: tensor<3x1x2x!q>)
    -> tensor<1x5x3x!q> {
  %v = lw.constant dense<0> : tensor<i8> -> tensor<!q>
  %0 = lw.pad %x, %v pads = [0, 1, 0, 0, 0, 0] : (tensor<1x4x2x!q>, tensor<!q>) -> tensor<1x5x2x!q>
  %1 = lw.conv %0, %w : (tensor<1x5x2x!q>, tensor<3x1x2x!q>) -> tensor<1x5x3x!q>
  return %1 : tensor<1x5x3x!q>
}

// CHECK-LABEL: func @exact_numerics_take_only_a_first_bias(
//       CHECK:   %[[LAYER:.+]] = lw.matmul %arg0, %arg1, %{{.+}} :
//  CHECK-NEXT:   %[[SUM:.+]] = lw.add %[[LAYER]],
//  CHECK-NEXT:   lw.mul %[[SUM]],
func.func @exact_numerics_take_only_a_first_bias(%x: tensor<3x2xf32>, %w: tensor<2x2xf32>)
    -> tensor<3x2xf32> {
  %c = lw.constant dense<[2.0, 3.0]> : tensor<2xf32>
  %0 = lw.matmul %x, %w : (tensor<3x2xf32>, tensor<2x2xf32>) -> tensor<3x2xf32>
  %1 = lw.add %c, %0 : (tensor<2xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
  %2 = lw.add %1, %c : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %3 = lw.mul %2, %c : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  return %3 : tensor<3x2xf32>
}

// -----

!y = tensor<1x4x2xf32>

// CHECK-LABEL: func @fast_numerics_fold_batch_normalization(
//   CHECK-DAG:   %[[W:.+]] = lw.constant dense<{{\[\[\[}}1.000000e+00]], {{\[\[}}2.000000e+00]]]>
//   CHECK-DAG:   %[[B:.+]] = lw.constant dense<[0.000000e+00, 1.000000e+00]>
//       CHECK:   %[[Y:.+]] = lw.conv %arg0, %[[W]], %[[B]] :
//  CHECK-NEXT:   return %[[Y]]
module attributes {lwk.options = {fast = true}} {
  func.func @fast_numerics_fold_batch_normalization(%x: tensor<1x4x1xf32>) -> !y {
    %w = lw.constant dense<[[[1.0]], [[4.0]]]> : tensor<2x1x1xf32>
    %c = lw.constant dense<[1.0, 2.0]> : tensor<2xf32>
    %0 = lw.conv %x, %w : (tensor<1x4x1xf32>, tensor<2x1x1xf32>) -> !y
    %1 = lw.sub %0, %c : (!y, tensor<2xf32>) -> !y
    %2 = lw.div %1, %c : (!y, tensor<2xf32>) -> !y
    %3 = lw.add %2, %c : (!y, tensor<2xf32>) -> !y
    return %3 : !y
  }
}
