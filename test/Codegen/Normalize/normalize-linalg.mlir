// RUN: lanewise-opt %s --lw-normalize-linalg --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func @booleans_are_bytes(%arg0: tensor<4xi8>) -> tensor<5xi8>
//       CHECK:   arith.constant dense<[1, 0, 1, 0]> : tensor<4xi8>
//       CHECK:   linalg.generic
// CHECK-COUNT-2:   arith.cmpi ne
//       CHECK:     %[[BOTH:.+]] = arith.andi {{.*}} : i1
//       CHECK:     arith.extui %[[BOTH]] : i1 to i8
//       CHECK:   tensor.yield %c1_i8
func.func @booleans_are_bytes(%x: tensor<4xi1>) -> tensor<5xi1> {
  %mask = arith.constant dense<[true, false, true, false]> : tensor<4xi1>
  %both = arith.andi %x, %mask : tensor<4xi1>
  %true = arith.constant true
  %padded = tensor.pad %both low[1] high[0] {
  ^body(%i: index):
    tensor.yield %true : i1
  } : tensor<4xi1> to tensor<5xi1>
  return %padded : tensor<5xi1>
}

// CHECK-LABEL: func @casts_of_storage_vanish(%arg0: tensor<4xi8>) -> tensor<4xi8>
//  CHECK-NEXT:   return %arg0
func.func @casts_of_storage_vanish(%x: tensor<4xui8>) -> tensor<4x!quant.uniform<i8:f32, 0.5>> {
  %plain = builtin.unrealized_conversion_cast %x : tensor<4xui8> to tensor<4xi8>
  %y = quant.scast %plain : tensor<4xi8> to tensor<4x!quant.uniform<i8:f32, 0.5>>
  return %y : tensor<4x!quant.uniform<i8:f32, 0.5>>
}

// CHECK-LABEL: func @splat_of_an_element(
//       CHECK:   %[[BYTE:.+]] = tensor.extract %arg0[] : tensor<i8>
//       CHECK:   %[[BIT:.+]] = arith.cmpi ne, %[[BYTE]]
//       CHECK:   linalg.generic {{.*}} ins(%[[BIT]] : i1) outs(%{{.+}} : tensor<4xi8>)
func.func @splat_of_an_element(%x: tensor<i1>) -> tensor<4xi1> {
  %bit = tensor.extract %x[] : tensor<i1>
  %all = tensor.splat %bit : tensor<4xi1>
  return %all : tensor<4xi1>
}

// CHECK-LABEL: func @sizes_fold(
//       CHECK:   %[[TWO:.+]] = arith.constant 2 : index
//   CHECK-NOT:   cf.assert
//       CHECK:   tensor.empty(%[[TWO]])
func.func @sizes_fold(%x: tensor<4xf32>) -> tensor<?xf32> {
  %zero = arith.constant 0 : index
  %n = tensor.dim %x, %zero : tensor<4xf32>
  %half = affine.apply affine_map<(n) -> (n floordiv 2)>(%n)
  %some = arith.cmpi sgt, %half, %zero : index
  cf.assert %some, "too short"
  %y = tensor.empty(%half) : tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

func.func @gather(%x: tensor<4xi1>, %at: tensor<2x1xi32>) -> tensor<2x1xi1> {
  // expected-error @+1 {{'tensor.gather' op is not supported by the code generator}}
  %y = tensor.gather %x[%at] gather_dims([0]) : (tensor<4xi1>, tensor<2x1xi32>) -> tensor<2x1xi1>
  return %y : tensor<2x1xi1>
}

// -----

// CHECK-LABEL: func @half_formula_is_computed_in_f32(
//       CHECK:   arith.extf {{.*}} : f16 to f32
//       CHECK:   math.log1p {{.*}} : f32
//       CHECK:   arith.truncf {{.*}} : f32 to f16
func.func @half_formula_is_computed_in_f32(%x: tensor<4xf16>) -> tensor<4xf16> {
  %y = math.atanh %x : tensor<4xf16>
  return %y : tensor<4xf16>
}

// CHECK-LABEL: func @remainder_is_a_long_division(
//   CHECK-NOT:   arith.remf
//       CHECK:   arith.divf {{.*}} : f64
//       CHECK:   math.copysign
func.func @remainder_is_a_long_division(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %rest = arith.remf %x, %y : tensor<4xf32>
  return %rest : tensor<4xf32>
}
