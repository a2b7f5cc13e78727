// RUN: lanewise-opt %s --lw-to-linalg --lw-form-kernels --lw-fuse-kernels \
// RUN:   | FileCheck %s --implicit-check-not=lwk.nest

!x = tensor<32x32x!quant.uniform<i8:f32, 0.05:3>>
!image = tensor<1x8x8x16x!quant.uniform<i8:f32, 0.05:3>>
!y = tensor<32x32x!quant.uniform<i8:f32, 0.07:-2>>

// CHECK-LABEL: func @a_table_stays_apart(
// CHECK-COUNT-2:   lwk.nest
func.func @a_table_stays_apart(%x: !x, %w: !x) -> !y {
  %sum = lw.matmul %x, %w : (!x, !x) -> !x
  %y = lw.gelu %sum : (!x) -> !y
  return %y : !y
}

// CHECK-LABEL: func @a_residual_addition_joins(
//       CHECK:   lwk.nest
func.func @a_residual_addition_joins(%x: !x, %w: !x) -> !y {
  %sum = lw.matmul %x, %w : (!x, !x) -> !y
  %y = lw.add %sum, %x : (!y, !x) -> !y
  return %y : !y
}

// CHECK-LABEL: func @a_table_joins_a_pool(
//       CHECK:   lwk.nest
func.func @a_table_joins_a_pool(%x: !image) -> !image {
  %max = lw.pool max %x window = [3, 1] pads = [1, 0, 1, 0] : (!image) -> !image
  %y = lw.gelu %max : (!image) -> !image
  return %y : !image
}
