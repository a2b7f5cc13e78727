// RUN: lanewise-opt %s --convert-lw-to-linalg --canonicalize --mlir-print-local-scope | FileCheck %s

!a = !quant.uniform<i8:f32, 0.5:-3>
!b = !quant.uniform<i8:f32, 0.375:7>
!rows = !quant.uniform<u8:f32:0, {0.5:1, 0.25:2}>

// CHECK-LABEL: func @broadcast_both_ways(
//       CHECK:   linalg.generic
//  CHECK-SAME:     (d0, d1) -> (d0, 0)
//  CHECK-SAME:     (d0, d1) -> (d1)
//       CHECK:   arith.addf
func.func @broadcast_both_ways(%x: tensor<2x1xf32>, %y: tensor<3xf32>) -> tensor<2x3xf32> {
  %0 = lw.add %x, %y : (tensor<2x1xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: func @splat_joins_the_body(
//       CHECK:   %[[HALF:.+]] = arith.constant 5.000000e-01 : f32
//       CHECK:   ins(%arg0 : tensor<3xf32>)
//       CHECK:   arith.mulf %in, %[[HALF]]
func.func @splat_joins_the_body(%x: tensor<3xf32>) -> tensor<3xf32> {
  %c = lw.constant dense<0.5> : tensor<3xf32>
  %0 = lw.mul %x, %c : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: func @integers_saturate_only_if_they_can_overflow(
//       CHECK:   lwk.add_sat unsigned %{{.+}} : i8
//       CHECK:   arith.addi %{{.+}} : i16
//       CHECK:   lwk.add_sat %{{.+}} : i16
//       CHECK:   arith.subi %{{.+}} : i32
//  CHECK-NEXT:   lwk.narrow unsigned %{{.+}} : i32 to i8
func.func @integers_saturate_only_if_they_can_overflow(%x: tensor<3xui8>, %y: tensor<3xi16>)
    -> (tensor<3xui8>, tensor<3xi16>, tensor<3xi16>, tensor<3xui8>) {
  %0 = lw.add %x, %x : (tensor<3xui8>, tensor<3xui8>) -> tensor<3xui8>
  %1 = lw.add %x, %x : (tensor<3xui8>, tensor<3xui8>) -> tensor<3xi16>
  %2 = lw.add %x, %y : (tensor<3xui8>, tensor<3xi16>) -> tensor<3xi16>
  %3 = lw.sub %x, %y : (tensor<3xui8>, tensor<3xi16>) -> tensor<3xui8>
  return %0, %1, %2, %3 : tensor<3xui8>, tensor<3xi16>, tensor<3xi16>, tensor<3xui8>
}

// The ratios are 1/2, 3/8 and 2^-19.
// CHECK-LABEL: func @quantized_add_keeps_its_three_rescales(
//       CHECK:   %[[U:.+]] = lwk.rescale double %{{.+}}, %c1073741824_i32, %c0_i32
//       CHECK:   %[[V:.+]] = lwk.rescale double %{{.+}}, %c1610612736_i32, %c-1_i32
//  CHECK-NEXT:   %[[SUM:.+]] = arith.addi %[[U]], %[[V]]
//  CHECK-NEXT:   lwk.rescale double %[[SUM]], %c1073741824_i32, %c-18_i32
//  CHECK-NEXT:   arith.addi %{{.+}}, %c-3_i32
//  CHECK-NEXT:   lwk.narrow %{{.+}} : i32 to i8
func.func @quantized_add_keeps_its_three_rescales(%x: tensor<3x!a>, %y: tensor<3x!b>)
    -> tensor<3x!a> {
  %0 = lw.add %x, %y : (tensor<3x!a>, tensor<3x!b>) -> tensor<3x!a>
  return %0 : tensor<3x!a>
}

// CHECK-LABEL: func @quantized_clamp_stays_in_bytes(
//       CHECK:   arith.maxsi %in, %c-3_i8
//  CHECK-NEXT:   arith.minsi %{{.+}}, %c9_i8
func.func @quantized_clamp_stays_in_bytes(%x: tensor<3x!a>) -> tensor<3x!a> {
  %0 = lw.clamp %x min = 0.0 max = 6.0 : (tensor<3x!a>) -> tensor<3x!a>
  return %0 : tensor<3x!a>
}

// CHECK-LABEL: func @clamp_wider_than_the_type(
//  CHECK-NEXT:   return %arg0
func.func @clamp_wider_than_the_type(%x: tensor<3x!a>) -> tensor<3x!a> {
  %0 = lw.clamp %x min = -62.5 : (tensor<3x!a>) -> tensor<3x!a>
  return %0 : tensor<3x!a>
}

// CHECK-LABEL: func @quantized_function_is_a_table(
//       CHECK:   lwk.lookup %in in dense<{{.+}}> : tensor<256xi8>
//  CHECK-NEXT:   linalg.yield
func.func @quantized_function_is_a_table(%x: tensor<3x!a>) -> tensor<3x!b> {
  %0 = lw.tanh %x : (tensor<3x!a>) -> tensor<3x!b>
  return %0 : tensor<3x!b>
}

// CHECK-LABEL: func @half_transcendental_works_in_f32(
//       CHECK:   arith.extf
//  CHECK-NEXT:   math.exp %{{.+}} : f32
//  CHECK-NEXT:   arith.truncf
func.func @half_transcendental_works_in_f32(%x: tensor<3xf16>) -> tensor<3xf16> {
  %0 = lw.exp %x : (tensor<3xf16>) -> tensor<3xf16>
  return %0 : tensor<3xf16>
}

// CHECK-LABEL: func @integers_divide_as_floats(
//       CHECK:   arith.divf %{{.+}} : f32
//       CHECK:   arith.divf %{{.+}} : f64
func.func @integers_divide_as_floats(%x: tensor<3xi16>, %y: tensor<3xi32>)
    -> (tensor<3xi16>, tensor<3xi32>) {
  %0 = lw.div %x, %x : (tensor<3xi16>, tensor<3xi16>) -> tensor<3xi16>
  %1 = lw.floor_div %y, %y : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  return %0, %1 : tensor<3xi16>, tensor<3xi32>
}

// CHECK-LABEL: func @quantize_per_axis(
//   CHECK-DAG:   %[[SCALES:.+]] = arith.constant dense<[5.000000e-01, 2.500000e-01]>
//   CHECK-DAG:   %[[ZEROS:.+]] = arith.constant dense<[1, 2]>
//       CHECK:   ins(%arg0, %[[SCALES]], %[[ZEROS]] :
//       CHECK:   arith.divf
//  CHECK-NEXT:   lwk.round even
//  CHECK-NEXT:   lwk.add_sat
//  CHECK-NEXT:   lwk.narrow unsigned
func.func @quantize_per_axis(%x: tensor<2x3xf32>) -> tensor<2x3x!rows> {
  %0 = lw.quantize %x rounding = ties_to_even : (tensor<2x3xf32>) -> tensor<2x3x!rows>
  return %0 : tensor<2x3x!rows>
}

// CHECK-LABEL: func @zero_point_subtracts_in_f32_and_divides_in_f64(
//       CHECK:   %[[RANGE:.+]] = arith.subf %{{.+}} : f32
//       CHECK:   %[[WIDE:.+]] = arith.extf %[[RANGE]] : f32 to f64
//       CHECK:   arith.divf %[[WIDE]], %{{.+}} : f64
//       CHECK:   linalg.yield %{{.+}} : i8
func.func @zero_point_subtracts_in_f32_and_divides_in_f64(%low: tensor<3xf32>, %high: tensor<3xf32>)
    -> tensor<3xi8> {
  %0 = lw.zero_point %low, %high : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi8>
  return %0 : tensor<3xi8>
}
