// RUN: lanewise-opt %s --convert-lw-to-linalg | FileCheck %s

!x = tensor<2x16x!quant.uniform<i8:f32, 0.03>>
!w = tensor<16x4x!quant.uniform<i8:f32, 0.01>>

// The even part of the zero point joins 1.5 * 2^23.
// CHECK-LABEL: func @small_steps_round_by_a_sum
//       CHECK:   arith.constant 0x4B400006 : f32
//       CHECK:   %[[BITS:.+]] = arith.bitcast
//       CHECK:   arith.trunci %[[BITS]] : i32 to i16
func.func @small_steps_round_by_a_sum(%x: !x, %w: !w) -> tensor<2x4x!quant.uniform<i8:f32, 0.1:7>> {
  %r = lw.matmul %x, %w scaling = float32 : (!x, !w) -> tensor<2x4x!quant.uniform<i8:f32, 0.1:7>>
  return %r : tensor<2x4x!quant.uniform<i8:f32, 0.1:7>>
}

// CHECK-LABEL: func @large_steps_are_converted
//       CHECK:   lwk.round even
func.func @large_steps_are_converted(%x: !x, %w: !w) -> tensor<2x4x!quant.uniform<i8:f32, 0.001>> {
  %r = lw.matmul %x, %w scaling = float32 : (!x, !w) -> tensor<2x4x!quant.uniform<i8:f32, 0.001>>
  return %r : tensor<2x4x!quant.uniform<i8:f32, 0.001>>
}
