// RUN: lanewise-opt %s --lw-to-linalg --lw-form-kernels --lw-fuse-kernels --canonicalize \
// RUN:   --lw-pack-contractions --canonicalize | FileCheck %s --implicit-check-not=lwk.nest

!x = !quant.uniform<i8:f32, 0.5:3>
!w = !quant.uniform<i8:f32, 0.5:-2>

module attributes {lwk.options = {dot_product = true}} {

// CHECK-LABEL: func @many_rows_share_panels(
//       CHECK:   %[[PANELS:.+]] = memref.alloc() : memref<2x16x1x16xi32>
//       CHECK:   lwk.nest [2, 16, 16]
//       CHECK:     lwk.word
//       CHECK:   lwk.nest [16, 2, 16]
//       CHECK:     lwk.load %[[PANELS]]
func.func @many_rows_share_panels(%x: tensor<16x64xi8>, %w: tensor<64x32xi8>) -> tensor<16x32xi32> {
  %y = lw.matmul %x, %w : (tensor<16x64xi8>, tensor<64x32xi8>) -> tensor<16x32xi32>
  return %y : tensor<16x32xi32>
}

// CHECK-LABEL: func @few_rows_read_the_weights_in_place(
//       CHECK:   lwk.nest [15, 32]
func.func @few_rows_read_the_weights_in_place(%x: tensor<15x64xi8>, %w: tensor<64x32xi8>) -> tensor<15x32xi32> {
  %y = lw.matmul %x, %w : (tensor<15x64xi8>, tensor<64x32xi8>) -> tensor<15x32xi32>
  return %y : tensor<15x32xi32>
}

// CHECK-LABEL: func @an_odd_depth_is_padded(
//       CHECK:   %[[ROWS:.+]] = memref.alloc() : memref<16x64xi8>
//       CHECK:   lwk.nest [16, 64]
//       CHECK:   lwk.nest [16, 8]
//       CHECK:   lwk.nest [16, 8]
//       CHECK:     lwk.reduce add over [16]
//       CHECK:       lwk.load %[[ROWS]]
func.func @an_odd_depth_is_padded(%x: tensor<16x61xi8>, %w: tensor<8x61xi8>) -> tensor<16x8xi32> {
  %y = lw.matmul %x, %w transpose_rhs : (tensor<16x61xi8>, tensor<8x61xi8>) -> tensor<16x8xi32>
  return %y : tensor<16x8xi32>
}

// CHECK-LABEL: func @a_short_odd_depth_is_unrolled(
//       CHECK:   lwk.nest [2, 8]
//       CHECK:     lwk.reduce add over [1]
// CHECK-COUNT-3:     lwk.dot4
func.func @a_short_odd_depth_is_unrolled(%x: tensor<2x11xi8>, %w: tensor<8x11xi8>) -> tensor<2x8xi32> {
  %y = lw.matmul %x, %w transpose_rhs : (tensor<2x11xi8>, tensor<8x11xi8>) -> tensor<2x8xi32>
  return %y : tensor<2x8xi32>
}

// Each zero point multiplies the sums of the other factor.
// CHECK-LABEL: func @many_columns_share_the_sums_of_rows(
//       CHECK:   lwk.nest [16]
//       CHECK:   lwk.nest [2]
//       CHECK:   lwk.nest [2, 16]
//       CHECK:     lwk.dot4
//  CHECK-NEXT:     lwk.yield
func.func @many_columns_share_the_sums_of_rows(%x: tensor<2x8x!x>, %w: tensor<16x8x!w>) -> tensor<2x16xi32> {
  %y = lw.matmul %x, %w transpose_rhs : (tensor<2x8x!x>, tensor<16x8x!w>) -> tensor<2x16xi32>
  return %y : tensor<2x16xi32>
}

// CHECK-LABEL: func @few_columns_take_a_second_product(
//       CHECK:   %[[TWOS:.+]] = arith.constant 33686018 : i32
//       CHECK:   lwk.nest [15]
//       CHECK:   lwk.nest [2, 15]
//       CHECK:     %[[FIRST:.+]] = lwk.dot4
//  CHECK-NEXT:     lwk.dot4 %[[FIRST]], %[[TWOS]]
func.func @few_columns_take_a_second_product(%x: tensor<2x8x!x>, %w: tensor<15x8x!w>) -> tensor<2x15xi32> {
  %y = lw.matmul %x, %w transpose_rhs : (tensor<2x8x!x>, tensor<15x8x!w>) -> tensor<2x15xi32>
  return %y : tensor<2x15xi32>
}

}
