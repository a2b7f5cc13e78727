// RUN: lanewise-opt %s --canonicalize | FileCheck %s

!q = !quant.uniform<i8:f32, 0.5>
!t = tensor<2x2xi8>

// CHECK-LABEL: func @ops_that_do_nothing(
//  CHECK-NEXT:   return %arg0
func.func @ops_that_do_nothing(%x: !t, %empty: tensor<0x2xi8>) -> !t {
  %0 = lw.cast %x : (!t) -> !t
  %1 = lw.clamp %0 : (!t) -> !t
  %2 = lw.reshape %1 : (!t) -> !t
  %3 = lw.broadcast %2 : (!t) -> !t
  %4 = lw.transpose %3 permutation = [0, 1] : (!t) -> !t
  %5 = lw.slice %4 starts = [0, 0] sizes = [2, 2] : (!t) -> !t
  %6 = lw.pad %5 pads = [0, 0, 0, 0] : (!t) -> !t
  %7 = lw.concat %empty, %6 axis = 0 : (tensor<0x2xi8>, !t) -> !t
  %8 = lw.bitcast %7 : (!t) -> tensor<2x2x!q>
  %9 = lw.requantize %8 : (tensor<2x2x!q>) -> tensor<2x2x!q>
  %10 = lw.bitcast %9 : (tensor<2x2x!q>) -> !t
  return %10 : !t
}

// CHECK-LABEL: func @ops_that_only_keep_the_type(
//  CHECK-NEXT:   lw.transpose
//  CHECK-NEXT:   lw.slice
//  CHECK-NEXT:   lw.pad
//  CHECK-NEXT:   lw.clamp
func.func @ops_that_only_keep_the_type(%x: !t) -> !t {
  %0 = lw.transpose %x permutation = [1, 0] : (!t) -> !t
  %1 = lw.slice %0 starts = [1, 0] sizes = [2, 2] strides = [-1, 1] : (!t) -> !t
  %2 = lw.pad %1 pads = [1, 0, -1, 0] : (!t) -> !t
  %3 = lw.clamp %2 min = 0.0 : (!t) -> !t
  return %3 : !t
}

// CHECK-LABEL: func @chains_keep_their_last_op(
//  CHECK-NEXT:   %[[T:.+]] = lw.transpose %arg0 permutation = [2, 1, 0]
//  CHECK-NEXT:   %[[R:.+]] = lw.reshape %[[T]] : (tensor<4x3x2xf32>) -> tensor<24xf32>
//  CHECK-NEXT:   lw.broadcast %[[R]] : (tensor<24xf32>) -> tensor<3x2x24xf32>
func.func @chains_keep_their_last_op(%x: tensor<2x3x4xf32>) -> tensor<3x2x24xf32> {
  %0 = lw.transpose %x permutation = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %1 = lw.transpose %0 permutation = [1, 0, 2] : (tensor<3x4x2xf32>) -> tensor<4x3x2xf32>
  %2 = lw.reshape %1 : (tensor<4x3x2xf32>) -> tensor<12x2xf32>
  %3 = lw.reshape %2 : (tensor<12x2xf32>) -> tensor<24xf32>
  %4 = lw.broadcast %3 : (tensor<24xf32>) -> tensor<2x24xf32>
  %5 = lw.broadcast %4 : (tensor<2x24xf32>) -> tensor<3x2x24xf32>
  return %5 : tensor<3x2x24xf32>
}

// CHECK-LABEL: func @quantizing_loses_precision(
//  CHECK-NEXT:   lw.quantize
//  CHECK-NEXT:   lw.dequantize
func.func @quantizing_loses_precision(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = lw.quantize %x : (tensor<2xf32>) -> tensor<2x!q>
  %1 = lw.dequantize %0 : (tensor<2x!q>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}
