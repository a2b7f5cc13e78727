// The family that each kind of op gets. test/e2e/test_arithmetic.py checks the values.

// DEFINE: %{select} = --lw-to-linalg --lw-form-kernels --lw-fuse-kernels --lw-select-arithmetic
// RUN: lanewise-opt %s %{select} | FileCheck %s --check-prefixes=CHECK,EXACT,OOO
// RUN: sed 's/in_order = false/in_order = true/' %s | lanewise-opt %{select} \
// RUN:   | FileCheck %s --check-prefixes=CHECK,EXACT,IN-ORDER
// RUN: sed 's/fast = false/fast = true/' %s | lanewise-opt %{select} \
// RUN:   | FileCheck %s --check-prefixes=CHECK,FAST,OOO

!a = !quant.uniform<i8:f32, 0.031:-9>
!b = !quant.uniform<i8:f32, 0.057:21>
!c = !quant.uniform<i8:f32, 0.0729:4>
!twice_a = !quant.uniform<i8:f32, 0.062:-9>
!unsigned_a = !quant.uniform<u8:f32, 0.031:119>
!gate = !quant.uniform<i8:f32, 0.00390625:-128>

module attributes {lwk.options = {fast = false, in_order = false}} {

// CHECK-LABEL: func @add(
//       EXACT:   lwk.arithmetic = "scaled plane"
//        FAST:   lwk.arithmetic = "8-bit plane, within one step"
//   CHECK-NOT:   i32
//       CHECK:   lwk.store
func.func @add(%a: tensor<64x!a>, %b: tensor<64x!b>) -> tensor<64x!c> {
  %r = lw.add %a, %b : (tensor<64x!a>, tensor<64x!b>) -> tensor<64x!c>
  return %r : tensor<64x!c>
}

// Half of the sums are ties, which a slightly steeper plane rounds away from zero.
// CHECK-LABEL: func @add_with_ties(
//       EXACT:   lwk.arithmetic = "scaled plane"
func.func @add_with_ties(%a: tensor<64x!a>, %b: tensor<64x!a>) -> tensor<64x!twice_a> {
  %r = lw.add %a, %b : (tensor<64x!a>, tensor<64x!a>) -> tensor<64x!twice_a>
  return %r : tensor<64x!twice_a>
}

// CHECK-LABEL: func @broadcast_add(
//       EXACT:   lwk.arithmetic = "16-bit slope"
//       EXACT:   %[[Y:.+]] = lwk.load {{.*}} : memref<8xi8>
//       EXACT:   lwk.lookup %[[Y]]
func.func @broadcast_add(%a: tensor<8x!a>, %b: tensor<64x8x!b>) -> tensor<64x8x!c> {
  %r = lw.add %a, %b : (tensor<8x!a>, tensor<64x8x!b>) -> tensor<64x8x!c>
  return %r : tensor<64x8x!c>
}

// CHECK-LABEL: func @too_little_reuse_for_tables(
//   CHECK-NOT:   lwk.lookup
func.func @too_little_reuse_for_tables(%a: tensor<4x8x!a>, %b: tensor<8x!b>) -> tensor<4x8x!c> {
  %r = lw.add %a, %b : (tensor<4x8x!a>, tensor<8x!b>) -> tensor<4x8x!c>
  return %r : tensor<4x8x!c>
}

// CHECK-LABEL: func @gate(
//       EXACT:   lwk.arithmetic = "slope from a broadcast factor"
//        FAST:   lwk.arithmetic = "8-bit slope, within one step"
func.func @gate(%a: tensor<64x8x!a>, %b: tensor<8x!gate>) -> tensor<64x8x!b> {
  %r = lw.mul %a, %b : (tensor<64x8x!a>, tensor<8x!gate>) -> tensor<64x8x!b>
  return %r : tensor<64x8x!b>
}

// CHECK-LABEL: func @general_product(
//       EXACT:   lwk.arithmetic = "rescale"
//        FAST:   lwk.arithmetic = "rescale without tie fix"
func.func @general_product(%a: tensor<64x!a>, %b: tensor<64x!b>) -> tensor<64x!c> {
  %r = lw.mul %a, %b : (tensor<64x!a>, tensor<64x!b>) -> tensor<64x!c>
  return %r : tensor<64x!c>
}

// CHECK-LABEL: func @change_of_sign(
//       CHECK:   lwk.arithmetic = "offset"
func.func @change_of_sign(%a: tensor<64x!a>) -> tensor<64x!unsigned_a> {
  %f = lw.dequantize %a : (tensor<64x!a>) -> tensor<64xf32>
  %r = lw.quantize %f : (tensor<64xf32>) -> tensor<64x!unsigned_a>
  return %r : tensor<64x!unsigned_a>
}

// CHECK-LABEL: func @swish(
//         OOO:   lwk.arithmetic = "segments"
//    IN-ORDER:   lwk.arithmetic = "table"
//   CHECK-NOT:   lwk.mul_high
func.func @swish(%a: tensor<64x!a>) -> tensor<64x!b> {
  %s = lw.sigmoid %a : (tensor<64x!a>) -> tensor<64x!gate>
  %r = lw.mul %a, %s : (tensor<64x!a>, tensor<64x!gate>) -> tensor<64x!b>
  return %r : tensor<64x!b>
}

// CHECK-LABEL: func @steep_sigmoid(
//       CHECK:   lwk.arithmetic = "short table"
func.func @steep_sigmoid(%a: tensor<64x!quant.uniform<i8:f32, 0.25:7>>) -> tensor<64x!gate> {
  %r = lw.sigmoid %a : (tensor<64x!quant.uniform<i8:f32, 0.25:7>>) -> tensor<64x!gate>
  return %r : tensor<64x!gate>
}

// CHECK-LABEL: func @gain_for_each_channel(
//       CHECK:   lwk.arithmetic = "{{8|16}}-bit slope
//   CHECK-NOT:   f32
//       CHECK:   lwk.store
func.func @gain_for_each_channel(%a: tensor<64x3x!a>) -> tensor<64x3x!c> {
  %gain = arith.constant dense<[1.234, -0.777, 2.1415]> : tensor<3xf32>
  %f = lw.dequantize %a : (tensor<64x3x!a>) -> tensor<64x3xf32>
  %m = lw.mul %f, %gain : (tensor<64x3xf32>, tensor<3xf32>) -> tensor<64x3xf32>
  %r = lw.quantize %m : (tensor<64x3xf32>) -> tensor<64x3x!c>
  return %r : tensor<64x3x!c>
}

// CHECK-LABEL: func @quantize(
//       EXACT:   lwk.arithmetic = "two-term reciprocal"
//        FAST:   lwk.arithmetic = "reciprocal, within one step"
//   CHECK-NOT:   arith.divf
func.func @quantize(%x: tensor<64xf32>) -> tensor<64x!a> {
  %r = lw.quantize %x : (tensor<64xf32>) -> tensor<64x!a>
  return %r : tensor<64x!a>
}

// CHECK-LABEL: func @padded_average(
//       CHECK:   lwk.arithmetic = "16-bit average, 16-bit sum"
func.func @padded_average(%x: tensor<1x8x8x4x!a>) -> tensor<1x8x8x4x!a> {
  %r = lw.pool average %x window = [3, 3] pads = [1, 1, 1, 1] : (tensor<1x8x8x4x!a>) -> tensor<1x8x8x4x!a>
  return %r : tensor<1x8x8x4x!a>
}

// CHECK-LABEL: func @multiply_add(
//   EXACT-NOT:   math.fma
//        FAST:   math.fma
func.func @multiply_add(%a: tensor<64xf32>, %b: tensor<64xf32>) -> tensor<64xf32> {
  %m = lw.mul %a, %b : (tensor<64xf32>, tensor<64xf32>) -> tensor<64xf32>
  %r = lw.add %m, %b : (tensor<64xf32>, tensor<64xf32>) -> tensor<64xf32>
  return %r : tensor<64xf32>
}

}
