// RUN: lanewise-opt %s --convert-lw-to-linalg --canonicalize --mlir-print-local-scope | FileCheck %s

!q = !quant.uniform<i8:f32, 0.5:-3>
!r = !quant.uniform<i8:f32, 0.25>
!w = !quant.uniform<i8:f32:0, {0.5, 0.375}>

// CHECK-LABEL: func @max_pool(
//       CHECK:   low[0, 0, 1] high[0, 0, 0]
//       CHECK:   tensor.yield %c-128_i8
//       CHECK:   (d0, d1, d2, d3) -> (d0, d1, d2 * 2 + d3 * 3)
//       CHECK:   arith.maxsi
//   CHECK-NOT:   linalg.generic
func.func @max_pool(%x: tensor<1x2x7x!q>) -> tensor<1x2x3x!q> {
  %0 = lw.pool max %x window = [2] strides = [2] dilations = [3] pads = [1, 1]
      layout = channels_first : (tensor<1x2x7x!q>) -> tensor<1x2x3x!q>
  return %0 : tensor<1x2x3x!q>
}

// CHECK-LABEL: func @average_counts_cells_only_if_they_vary(
//       CHECK:   %{{.+}}:2 = linalg.generic
//       CHECK:   lwk.div_round %in, %in_{{.+}} : i32
//       CHECK:   lwk.div_round %in, %c3_i32
func.func @average_counts_cells_only_if_they_vary(%x: tensor<1x7x2x!q>) -> tensor<1x7x2x!q> {
  %0 = lw.pool average %x window = [3] pads = [1, 1] : (tensor<1x7x2x!q>) -> tensor<1x7x2x!q>
  %1 = lw.pool average %0 window = [3] pads = [1, 1] count_padding
      : (tensor<1x7x2x!q>) -> tensor<1x7x2x!q>
  return %1 : tensor<1x7x2x!q>
}

// CHECK-LABEL: func @large_window_sums_in_64_bits(
//       CHECK:   arith.addi %{{.+}} : i64
func.func @large_window_sums_in_64_bits(%x: tensor<1x70000x1xi16>) -> tensor<1x1x1xi16> {
  %0 = lw.pool average %x window = [70000] : (tensor<1x70000x1xi16>) -> tensor<1x1x1xi16>
  return %0 : tensor<1x1x1xi16>
}

// CHECK-LABEL: func @change_of_scale_sums_floats_in_order(
//       CHECK:   attrs = {{ *}}{lw.ordered}
//       CHECK:   lwk.round away
func.func @change_of_scale_sums_floats_in_order(%x: tensor<1x4x2x!q>) -> tensor<1x3x2x!r> {
  %0 = lw.pool average %x window = [2] : (tensor<1x4x2x!q>) -> tensor<1x3x2x!r>
  return %0 : tensor<1x3x2x!r>
}

// The multiplier of 2 / 3 is floored.
// CHECK-LABEL: func @quantized_mean(
//       CHECK:   iterator_types = ["parallel", "reduction"]
//       CHECK:   arith.subi %in, %c-9_i32
//  CHECK-NEXT:   lwk.rescale double %{{.+}}, %c715827882_i32, %c1_i32
func.func @quantized_mean(%x: tensor<3x4x!q>) -> tensor<4x!r> {
  %0 = lw.reduce mean %x axes = [0] : (tensor<3x4x!q>) -> tensor<4x!r>
  return %0 : tensor<4x!r>
}

// CHECK-LABEL: func @argmax_is_two_reductions(
//       CHECK:   arith.maximumf
//       CHECK:   linalg.index 0
//       CHECK:   arith.minui
func.func @argmax_is_two_reductions(%x: tensor<9xf32>) -> tensor<i32> {
  %0 = lw.arg_reduce max %x axis = 0 : (tensor<9xf32>) -> tensor<i32>
  return %0 : tensor<i32>
}

// CHECK-LABEL: func @a_large_float_window_is_summed_by_axis(
//       CHECK:   tensor.pad %arg0 low[0, 2, 0, 0] high[0, 2, 0, 0]
//       CHECK:   tensor.pad %{{.+}} low[0, 0, 2, 0] high[0, 0, 2, 0]
//       CHECK:   lwk.lookup {{.+}} dense<[3.000000e+00, 4.000000e+00, 5.000000e+00, 4.000000e+00, 3.000000e+00]>
func.func @a_large_float_window_is_summed_by_axis(%x: tensor<1x5x9x4xf32>) -> tensor<1x5x9x4xf32> {
  %0 = lw.pool average %x window = [5, 5] pads = [2, 2, 2, 2] : (tensor<1x5x9x4xf32>) -> tensor<1x5x9x4xf32>
  return %0 : tensor<1x5x9x4xf32>
}

// CHECK-LABEL: func @softmax_divides_once_for_each_row(
//       CHECK:   math.exp
//       CHECK:   arith.divf
//  CHECK-NEXT:   linalg.yield
//  CHECK-NEXT:   -> tensor<2xf32>
func.func @softmax_divides_once_for_each_row(%x: tensor<2x9xf32>) -> tensor<2x9xf32> {
  %0 = lw.softmax %x axis = 1 : (tensor<2x9xf32>) -> tensor<2x9xf32>
  return %0 : tensor<2x9xf32>
}

// CHECK-LABEL: func @depthwise_conv(
//       CHECK:   arith.constant dense<[1073741824, 1610612736]>
//       CHECK:   tensor.yield %c-3_i8
//       CHECK:   (d0, d1, d2, d3) -> (d0, d1 + d3, d2)
//  CHECK-SAME:   (d0, d1, d2, d3) -> (d2, d3, 0)
//       CHECK:   arith.muli
//       CHECK:   linalg.generic
//       CHECK:   arith.addi
//       CHECK:   lwk.rescale double
func.func @depthwise_conv(%x: tensor<1x7x2x!q>, %w: tensor<2x3x1x!w>, %b: tensor<2xi32>)
    -> tensor<1x7x2x!r> {
  %0 = lw.conv %x, %w, %b pads = [1, 1] groups = 2
      : (tensor<1x7x2x!q>, tensor<2x3x1x!w>, tensor<2xi32>) -> tensor<1x7x2x!r>
  return %0 : tensor<1x7x2x!r>
}

// Even results take two weights, and odd ones one. No zero is multiplied.
// CHECK-LABEL: func @transposed_conv_splits_into_phases(
//       CHECK:   (d0, d1, d2, d3, d4, d5) -> (d3, d2 - d4 * 2 + 2, d5)
//       CHECK:   tensor.concat dim(2)
//       CHECK:   tensor.collapse_shape
func.func @transposed_conv_splits_into_phases(%x: tensor<1x4x2xf32>, %w: tensor<5x3x2xf32>)
    -> tensor<1x9x5xf32> {
  %0 = lw.conv_transpose %x, %w strides = [2]
      : (tensor<1x4x2xf32>, tensor<5x3x2xf32>) -> tensor<1x9x5xf32>
  return %0 : tensor<1x9x5xf32>
}

// CHECK-LABEL: func @half_matmul_sums_in_f32(
//       CHECK:   (d0, d1, d2, d3) -> (d0, d1, d3)
//  CHECK-SAME:   (d0, d1, d2, d3) -> (d2, d3)
//       CHECK:   arith.addf %{{.+}} : f32
//       CHECK:   arith.truncf
func.func @half_matmul_sums_in_f32(%x: tensor<2x3x4xf16>, %w: tensor<5x4xf16>)
    -> tensor<2x3x5xf16> {
  %0 = lw.matmul %x, %w transpose_rhs : (tensor<2x3x4xf16>, tensor<5x4xf16>) -> tensor<2x3x5xf16>
  return %0 : tensor<2x3x5xf16>
}

// CHECK-LABEL: func @order_reaches_the_sum(
//       CHECK:   linalg.generic {{.*}}"reduction"{{.*}}lw.ordered
func.func @order_reaches_the_sum(%x: tensor<2x3xf32>, %w: tensor<3x4xf32>) -> tensor<2x4xf32> {
  %0 = lw.matmul %x, %w {lw.ordered} : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}
