// RUN: lanewise-opt %s --split-input-file --lw-lower-precision | FileCheck %s

!x = tensor<2x4xf32>

// CHECK-LABEL: func @only_when_asked(
//   CHECK-NOT:   f16
func.func @only_when_asked(%x: !x) -> !x {
  %0 = lw.neg %x : (!x) -> !x
  return %0 : !x
}

// -----

!x = tensor<2x4xf32>
!w = tensor<4x4xf32>

module attributes {lwk.options = {half_precision = true}} {

// CHECK-LABEL: func @casts_only_at_the_ports(%arg0: tensor<2x4xf32>) -> tensor<2x4xf32>
//  CHECK-NEXT:   %[[X:.+]] = lw.cast %arg0 {{.*}} -> tensor<2x4xf16>
//  CHECK-NEXT:   %[[T:.+]] = lw.tanh %[[X]] {{.*}} -> tensor<2x4xf16>
//  CHECK-NEXT:   %[[S:.+]] = lw.mul %[[T]], %[[X]] {{.*}} -> tensor<2x4xf16>
//  CHECK-NEXT:   %[[Y:.+]] = lw.cast %[[S]] {{.*}} -> tensor<2x4xf32>
//  CHECK-NEXT:   return %[[Y]]
func.func @casts_only_at_the_ports(%x: !x) -> !x {
  %0 = lw.tanh %x : (!x) -> !x
  %1 = lw.mul %0, %x : (!x, !x) -> !x
  return %1 : !x
}

// CHECK-LABEL: func @constants_stay_finite_and_above_zero(
//   CHECK-DAG:   lw.constant dense<-6.550400e+04> : tensor<2x4xf16>
//   CHECK-DAG:   lw.constant dense<5.96{{.*}}e-08> : tensor<2x4xf16>
//   CHECK-DAG:   lw.constant dense<0xFC00> : tensor<2x4xf16>
func.func @constants_stay_finite_and_above_zero(%x: !x) -> (!x, !x, !x) {
  %mask = lw.constant dense<-1.0e9> : !x
  %epsilon = lw.constant dense<1.0e-12> : !x
  %infinity = lw.constant dense<0xFF800000> : !x
  %0 = lw.add %x, %mask : (!x, !x) -> !x
  %1 = lw.add %x, %epsilon : (!x, !x) -> !x
  %2 = lw.add %x, %infinity : (!x, !x) -> !x
  return %0, %1, %2 : !x, !x, !x
}

// CHECK-LABEL: func @large_values_stay_wide(
//   CHECK-NOT:   f16
func.func @large_values_stay_wide(%x: !x, %y: !x, %n: tensor<2x4xi16>)
    -> (!x, !x, !x, !x, tensor<f32>, !x) {
  %0 = lw.exp %x : (!x) -> !x
  %1 = lw.pow %x, %y : (!x, !x) -> !x
  %2 = lw.squared_difference %x, %y : (!x, !x) -> !x
  %3 = lw.mul %x, %x : (!x, !x) -> !x
  %4 = lw.reduce sum %x axes = [0, 1] : (!x) -> tensor<f32>
  %5 = lw.cast %n : (tensor<2x4xi16>) -> !x
  return %0, %1, %2, %3, %4, %5 : !x, !x, !x, !x, tensor<f32>, !x
}

// CHECK-LABEL: func @bytes_and_rows_are_narrowed(
//       CHECK:   lw.cast %arg0 : (tensor<2x4xi8>) -> tensor<2x4xf16>
//       CHECK:   lw.reduce sum {{.*}} -> tensor<2xf16>
func.func @bytes_and_rows_are_narrowed(%n: tensor<2x4xi8>) -> tensor<2xf32> {
  %0 = lw.cast %n : (tensor<2x4xi8>) -> !x
  %1 = lw.reduce sum %0 axes = [1] : (!x) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: func @wide_until_a_product(
//       CHECK:   lw.exp {{.*}} -> tensor<2x4xf32>
//  CHECK-NEXT:   lw.add {{.*}} -> tensor<2x4xf32>
//       CHECK:   lw.matmul {{.*}} -> tensor<2x4xf16>
//  CHECK-NEXT:   lw.neg {{.*}} -> tensor<2x4xf16>
func.func @wide_until_a_product(%x: !x, %w: !w) -> !x {
  %0 = lw.exp %x : (!x) -> !x
  %1 = lw.add %0, %x : (!x, !x) -> !x
  %2 = lw.matmul %1, %w : (!x, !w) -> !x
  %3 = lw.neg %2 : (!x) -> !x
  return %3 : !x
}

// CHECK-LABEL: func @a_half_input_is_taken_as_it_is(
//  CHECK-NEXT:   lw.neg %arg0
func.func @a_half_input_is_taken_as_it_is(%x: tensor<2x4xf16>) -> !x {
  %0 = lw.cast %x : (tensor<2x4xf16>) -> !x
  %1 = lw.neg %0 : (!x) -> !x
  return %1 : !x
}

// CHECK-LABEL: func @weights_are_unpacked_in_f32(
//       CHECK:   %[[W:.+]] = lw.mul {{.*}} -> tensor<4x4xf32>
//       CHECK:   %[[H:.+]] = lw.cast %[[W]]
//       CHECK:   lw.matmul %{{.+}}, %[[H]]
func.func @weights_are_unpacked_in_f32(%x: !x) -> !x {
  %stored = lw.constant dense<100> : tensor<4x4xi8>
  %scale = lw.constant dense<[1.0e-9, 2.0e-9, 3.0e-9, 4.0e-9]> : tensor<4xf32>
  %0 = lw.cast %stored : (tensor<4x4xi8>) -> !w
  %1 = lw.mul %0, %scale : (!w, tensor<4xf32>) -> !w
  %2 = lw.matmul %x, %1 : (!x, !w) -> !x
  return %2 : !x
}

}
