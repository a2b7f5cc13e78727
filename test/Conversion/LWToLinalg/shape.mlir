// RUN: lanewise-opt %s --convert-lw-to-linalg --mlir-print-local-scope | FileCheck %s

!q = !quant.uniform<i8:f32, 0.5:-3>

// CHECK-LABEL: func @stack(
//       CHECK:   %[[A:.+]] = tensor.expand_shape %arg0 {{.+}} into tensor<?x3x1xf32>
//       CHECK:   %[[B:.+]] = tensor.expand_shape %arg1
//       CHECK:   tensor.concat dim(2) %[[A]], %[[B]]
func.func @stack(%x: tensor<?x3xf32>, %y: tensor<?x3xf32>) -> tensor<?x3x2xf32> {
  %0 = lw.stack %x, %y axis = -1 : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x3x2xf32>
  return %0 : tensor<?x3x2xf32>
}

// CHECK-LABEL: func @reshape_across_axes(
//  CHECK-NEXT:   tensor.collapse_shape %arg0 {{.+}} into tensor<6xf32>
//  CHECK-NEXT:   tensor.expand_shape {{.+}} into tensor<3x2xf32>
func.func @reshape_across_axes(%x: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %0 = lw.reshape %x : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return %0 : tensor<3x2xf32>
}

// CHECK-LABEL: func @transpose(
//       CHECK:   (d0, d1, d2) -> (d2, d0, d1)
func.func @transpose(%x: tensor<2x3x4xf32>) -> tensor<3x4x2xf32> {
  %0 = lw.transpose %x permutation = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  return %0 : tensor<3x4x2xf32>
}

// CHECK-LABEL: func @reversing_slice(
//       CHECK:   tensor.extract_slice %arg0[1] [3] [3]
//       CHECK:   (d0) -> (-d0 + 2)
func.func @reversing_slice(%x: tensor<9xf32>) -> tensor<3xf32> {
  %0 = lw.slice %x starts = [7] sizes = [3] strides = [-3] : (tensor<9xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: func @pad_crops_then_adds_the_zero_point(
//       CHECK:   tensor.extract_slice %arg0[1] [3] [1]
//       CHECK:   low[0] high[2]
//       CHECK:   tensor.yield %c-3_i8
func.func @pad_crops_then_adds_the_zero_point(%x: tensor<4x!q>) -> tensor<5x!q> {
  %0 = lw.pad %x pads = [-1, 2] : (tensor<4x!q>) -> tensor<5x!q>
  return %0 : tensor<5x!q>
}

// CHECK-LABEL: func @reflection_reads_rows_contiguously(
//       CHECK:   %[[COLUMN:.+]] = linalg.index 1
//       CHECK:   tensor.extract %arg0[%{{.+}}, %[[COLUMN]]]
func.func @reflection_reads_rows_contiguously(%x: tensor<4x8xf32>) -> tensor<6x8xf32> {
  %0 = lw.pad %x pads = [1, 0, 1, 0] mode = reflect : (tensor<4x8xf32>) -> tensor<6x8xf32>
  return %0 : tensor<6x8xf32>
}

// CHECK-LABEL: func @gather_clamps(
//       CHECK:   arith.maxsi %{{.+}}, %c0_i32
//       CHECK:   arith.minsi %{{.+}}, %c3_i32
//       CHECK:   tensor.extract %arg0
func.func @gather_clamps(%x: tensor<4x8xf32>, %i: tensor<2xi32>) -> tensor<2x8xf32> {
  %0 = lw.gather %x, %i axis = 0 : (tensor<4x8xf32>, tensor<2xi32>) -> tensor<2x8xf32>
  return %0 : tensor<2x8xf32>
}

// CHECK-LABEL: func @constant_indices_are_a_table(
//       CHECK:   lwk.lookup {{.+}} dense<[3, 0, 3]>
func.func @constant_indices_are_a_table(%x: tensor<4x8xf32>) -> tensor<3x8xf32> {
  %i = arith.constant dense<[-1, 0, 9]> : tensor<3xi32>
  %0 = lw.gather %x, %i axis = 0 : (tensor<4x8xf32>, tensor<3xi32>) -> tensor<3x8xf32>
  return %0 : tensor<3x8xf32>
}

// CHECK-LABEL: func @upsampling_is_a_broadcast(
//       CHECK:   (d0, d1, d2, d3, d4, d5) -> (d0, d1, d3, d5)
//   CHECK-NOT:   tensor.extract
//       CHECK:   tensor.collapse_shape
func.func @upsampling_is_a_broadcast(%x: tensor<1x2x3x4xf32>) -> tensor<1x4x6x4xf32> {
  %0 = lw.resize nearest %x : (tensor<1x2x3x4xf32>) -> tensor<1x4x6x4xf32>
  return %0 : tensor<1x4x6x4xf32>
}

// CHECK-LABEL: func @bilinear_weights_are_tables(
// CHECK-COUNT-4: tensor.extract %arg0
//       CHECK:   lwk.lookup {{.+}} dense<[0, 1, 0, 1]>
func.func @bilinear_weights_are_tables(%x: tensor<1x2x3x4x!q>) -> tensor<1x4x5x4x!q> {
  %0 = lw.resize bilinear %x : (tensor<1x2x3x4x!q>) -> tensor<1x4x5x4x!q>
  return %0 : tensor<1x4x5x4x!q>
}
