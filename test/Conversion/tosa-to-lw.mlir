// RUN: lanewise-opt %s --convert-tosa-to-lw | FileCheck %s --implicit-check-not=tosa.

// CHECK-LABEL: func @integers_wrap(
//  CHECK-SAME:   %[[A:.+]]: tensor<2x3xi32>, %[[B:.+]]: tensor<1x3xi32>
//  CHECK-NEXT:   %[[SUM:.+]] = lw.add %[[A]], %[[B]] overflow = wrap
//  CHECK-NEXT:   return %[[SUM]]
func.func @integers_wrap(%a: tensor<2x3xi32>, %b: tensor<1x3xi32>) -> tensor<2x3xi32> {
  %sum = tosa.add %a, %b : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
  return %sum : tensor<2x3xi32>
}

// CHECK-LABEL: func @rescale_takes_its_constants(
//  CHECK-NEXT:   %[[UNSIGNED:.+]] = lw.bitcast %{{.+}} -> tensor<4x2xui8>
//  CHECK-NEXT:   lw.rescale %[[UNSIGNED]] multipliers = [1073741824, 1518500250] shifts = [30, 33]
//  CHECK-SAME:   input_zero_point = 200 output_zero_point = -3 double_round
func.func @rescale_takes_its_constants(%x: tensor<4x2xi8>) -> tensor<4x2xi8> {
  %m = "tosa.const"() <{values = dense<[1073741824, 1518500250]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %n = "tosa.const"() <{values = dense<[30, 33]> : tensor<2xi8>}> : () -> tensor<2xi8>
  %from = "tosa.const"() <{values = dense<-56> : tensor<1xi8>}> : () -> tensor<1xi8>
  %to = "tosa.const"() <{values = dense<-3> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.rescale %x, %m, %n, %from, %to {scale32 = true, rounding_mode = DOUBLE_ROUND,
      per_channel = true, input_unsigned = true, output_unsigned = false}
      : (tensor<4x2xi8>, tensor<2xi32>, tensor<2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<4x2xi8>
  return %y : tensor<4x2xi8>
}

!q = !quant.uniform<i8:f32, 0.5:3>

// CHECK-LABEL: func @quantized_types_stay_in_the_signature(
//  CHECK-NEXT:   %[[STORED:.+]] = lw.bitcast %{{.+}} -> tensor<5xi8>
//  CHECK-NEXT:   %[[FOUND:.+]] = lw.table %[[STORED]], %{{.+}} -> tensor<5xi8>
//  CHECK-NEXT:   lw.bitcast %[[FOUND]] {{.+}} -> tensor<5x!quant.uniform<i8:f32, 5.000000e-01:3>>
func.func @quantized_types_stay_in_the_signature(%x: tensor<5x!q>, %table: tensor<256xi8>) -> tensor<5x!q> {
  %y = tosa.table %x, %table : (tensor<5x!q>, tensor<256xi8>) -> tensor<5x!q>
  return %y : tensor<5x!q>
}

// CHECK-LABEL: func @depthwise_is_grouped(
//       CHECK:   lw.transpose {{.+}} -> tensor<8x3x3x1xi8>
//       CHECK:   lw.bitcast {{.+}} -> tensor<1x5x5x4x!quant.uniform<i8:f32, 1.000000e+00:-9>>
//       CHECK:   lw.conv {{.+}} pads = [1, 2, 0, 1] groups = 4 {{.+}} -> tensor<1x4x6x8xi32>
func.func @depthwise_is_grouped(%x: tensor<1x5x5x4xi8>, %w: tensor<3x3x4x2xi8>, %b: tensor<8xi32>) -> tensor<1x4x6x8xi32> {
  %xz = "tosa.const"() <{values = dense<-9> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wz = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.depthwise_conv2d %x, %w, %b, %xz, %wz {pad = array<i64: 1, 0, 2, 1>,
      stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, acc_type = i32}
      : (tensor<1x5x5x4xi8>, tensor<3x3x4x2xi8>, tensor<8xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x6x8xi32>
  return %y : tensor<1x4x6x8xi32>
}

// CHECK-LABEL: func @narrow_constants_are_widened(
//  CHECK-NEXT:   lw.constant dense<[-8, 7]> : tensor<2xi8>
func.func @narrow_constants_are_widened() -> tensor<2xi32> {
  %w = "tosa.const"() <{values = dense<[-8, 7]> : tensor<2xi4>}> : () -> tensor<2xi4>
  %y = tosa.cast %w : (tensor<2xi4>) -> tensor<2xi32>
  return %y : tensor<2xi32>
}

// CHECK-LABEL: func @other_dialects_stay(
//  CHECK-NEXT:   %[[SINE:.+]] = math.sin
//  CHECK-NEXT:   %[[FLAT:.+]] = lw.reshape %[[SINE]]
//  CHECK-NEXT:   math.cos %[[FLAT]]
func.func @other_dialects_stay(%x: tensor<2x3xf32>) -> tensor<6xf32> {
  %sine = math.sin %x : tensor<2x3xf32>
  %shape = tosa.const_shape {values = dense<6> : tensor<1xindex>} : () -> !tosa.shape<1>
  %flat = tosa.reshape %sine, %shape : (tensor<2x3xf32>, !tosa.shape<1>) -> tensor<6xf32>
  %y = math.cos %flat : tensor<6xf32>
  return %y : tensor<6xf32>
}

// CHECK-LABEL: func @scatter_writes_row_by_row
//       CHECK:   lw.loop
//       CHECK:     lw.dynamic_update
func.func @scatter_writes_row_by_row(%x: tensor<2x5x4xf32>, %at: tensor<2x3xi32>,
                                     %rows: tensor<2x3x4xf32>) -> tensor<2x5x4xf32> {
  %y = tosa.scatter %x, %at, %rows
      : (tensor<2x5x4xf32>, tensor<2x3xi32>, tensor<2x3x4xf32>) -> tensor<2x5x4xf32>
  return %y : tensor<2x5x4xf32>
}
