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

// -----

// CHECK-LABEL: func @lanes_follow_the_input_of_an_interleave(
//       CHECK:   lwk.nest [1000] {{.*}} across = [0], lanes = 16
func.func @lanes_follow_the_input_of_an_interleave(%a: tensor<1000xi8>, %b: tensor<1000xi8>) -> tensor<1000x2xi8> {
  %pairs = lw.stack %a, %b axis = 1 : (tensor<1000xi8>, tensor<1000xi8>) -> tensor<1000x2xi8>
  return %pairs : tensor<1000x2xi8>
}

// -----

// CHECK-LABEL: func @a_product_keeps_rows_of_accumulators(
//       CHECK:   loops = [<dim = 0, step = {{[3-6]}}>, <dim = 1, step = 16>], across = [1], lanes = 4, reduction_steps = [{{4|8|16}}]
func.func @a_product_keeps_rows_of_accumulators(%a: tensor<60x32xf32>, %b: tensor<32x16xf32>) -> tensor<60x16xf32> {
  %product = lw.matmul %a, %b : (tensor<60x32xf32>, tensor<32x16xf32>) -> tensor<60x16xf32>
  return %product : tensor<60x16xf32>
}

// -----

// One more whole tile is less code than a narrower one.
// CHECK-LABEL: func @a_last_tile_of_a_reduction_overlaps(
//       CHECK:   borders = overlapped
func.func @a_last_tile_of_a_reduction_overlaps(%a: tensor<1x12x12x255xi8>) -> tensor<1x12x12x255xi8> {
  %most = lw.pool max %a window = [3, 3] pads = [1, 1, 1, 1] : (tensor<1x12x12x255xi8>) -> tensor<1x12x12x255xi8>
  return %most : tensor<1x12x12x255xi8>
}

// -----

// CHECK-LABEL: func @a_tile_of_windows_shares_columns(
//       CHECK:   <dim = 1, step = {{[3-9]|[1-9][0-9]}}{{[,>].*}} across = [2], lanes = 16, reduction_steps = [3, 3]
func.func @a_tile_of_windows_shares_columns(%a: tensor<1x20x20x16xi8>) -> tensor<1x20x20x16xi8> {
  %most = lw.pool max %a window = [3, 3] pads = [1, 1, 1, 1] : (tensor<1x20x20x16xi8>) -> tensor<1x20x20x16xi8>
  return %most : tensor<1x20x20x16xi8>
}

// -----

// A test of each lane would be slow.
// CHECK-LABEL: func @a_border_across_the_lanes_is_peeled(
//       CHECK:   <dim = 0, step = {{[0-9]+}}, borders = peeled_tiles>], across = [0]
func.func @a_border_across_the_lanes_is_peeled(%a: tensor<1x900x1xf32>) -> tensor<1x900x1xf32> {
  %most = lw.pool max %a window = [3] pads = [1, 1] : (tensor<1x900x1xf32>) -> tensor<1x900x1xf32>
  return %most : tensor<1x900x1xf32>
}

// -----

// The loop over pixels runs inside, while some channels of the operand stay in registers.
!t = tensor<24x256xf32>
// CHECK-LABEL: func @a_long_broadcast_is_taken_in_parts(
//       CHECK:   loops = [<dim = 1, {{[^>]+}}>, <dim = 0, {{[^>]+}}>], across = [1]
func.func @a_long_broadcast_is_taken_in_parts(%a: !t, %b: tensor<256xf32>) -> !t {
  %sum = lw.add %a, %b : (!t, tensor<256xf32>) -> !t
  return %sum : !t
}
