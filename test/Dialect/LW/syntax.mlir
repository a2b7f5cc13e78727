// RUN: lanewise-opt %s | lanewise-opt | FileCheck %s
// RUN: lanewise-opt %s --emit-bytecode | lanewise-opt | FileCheck %s

!q = !quant.uniform<i8:f32, 0.5:-1>
!image = tensor<1x8x8x2xf32>

// CHECK-LABEL: func @elementwise(
func.func @elementwise(%a: tensor<3xi8>, %x: tensor<3xf32>) {
  // CHECK: lw.add %arg0, %arg0 overflow = wrap :
  %0 = lw.add %a, %a overflow = wrap : (tensor<3xi8>, tensor<3xi8>) -> tensor<3xi16>
  // CHECK: lw.clamp %arg1 min = 0.000000e+00 max = 6.000000e+00 :
  %1 = lw.clamp %x max = 6.0 min = 0.0 : (tensor<3xf32>) -> tensor<3xf32>
  // CHECK: lw.quantize %arg1 rounding = ties_to_even :
  %2 = lw.quantize %x rounding = ties_to_even : (tensor<3xf32>) -> tensor<3x!q>
  // CHECK: lw.compare le %arg1, %arg1 :
  %3 = lw.compare le %x, %x : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
  // CHECK: lw.rescale %arg0 multipliers = [5] shifts = [33] output_zero_point = -2 double_round :
  %4 = lw.rescale %a multipliers = [5] shifts = [33] output_zero_point = -2 double_round
      : (tensor<3xi8>) -> tensor<3xi8>
  return
}

// CHECK-LABEL: func @constants(
func.func @constants() {
  // CHECK: lw.constant dense<200> : tensor<2xui8>{{$}}
  %0 = lw.constant dense<200> : tensor<2xui8>
  // CHECK: lw.constant dense<[1, 2]> : tensor<2xi8> -> tensor<2x!quant.uniform<i8:f32, 5.000000e-01:-1>>
  %1 = lw.constant dense<[1, 2]> : tensor<2xi8> -> tensor<2x!q>
  return
}

// CHECK-LABEL: func @windows(
func.func @windows(%x: !image, %w: tensor<4x3x3x1xf32>) {
  // CHECK: lw.pool average %arg0 window = [3, 3] strides = [2, 2] dilations = [1, 2]
  // CHECK-SAME: pads = [1, 1, 0, 0] rounding = ceil count_padding :
  %0 = lw.pool average %x window = [3, 3] count_padding rounding = ceil pads = [1, 1, 0, 0]
      dilations = [1, 2] strides = [2, 2] : (!image) -> tensor<1x4x3x2xf32>
  // CHECK: lw.pool max %arg0 window = [1, 2] layout = channels_first :
  %1 = lw.pool max %x window = [1, 2] layout = channels_first : (!image) -> tensor<1x8x8x1xf32>
  // CHECK: lw.conv %arg0, %arg1 strides = [2, 1] groups = 2 :
  %2 = lw.conv %x, %w strides = [2, 1] groups = 2
      : (!image, tensor<4x3x3x1xf32>) -> tensor<1x3x6x4xf32>
  // CHECK: lw.conv_transpose %arg0, %arg1 pads = [1, 0, -1, 2] groups = 2 :
  %3 = lw.conv_transpose %x, %w pads = [1, 0, -1, 2] groups = 2
      : (!image, tensor<4x3x3x1xf32>) -> tensor<1x10x8x4xf32>
  return
}

// Scales that are one f32 make one element type.
// CHECK-LABEL: func @scales_round_to_f32(
func.func @scales_round_to_f32(%x: tensor<2x!quant.uniform<i8:f32, 0.1>>) {
  // CHECK: lw.reshape
  %0 = lw.reshape %x : (tensor<2x!quant.uniform<i8:f32, 0.1>>)
      -> tensor<1x2x!quant.uniform<i8:f32, 0.10000000149>>
  return
}
