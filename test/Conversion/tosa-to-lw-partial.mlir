// RUN: lanewise-opt %s --convert-tosa-to-lw='partial report' --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func @leaves_what_it_cannot_convert(
//       CHECK:   %[[ZERO:.+]] = "tosa.const"
//       CHECK:   %[[SUM:.+]] = lw.add
//  CHECK-NEXT:   %[[ODD:.+]] = tosa.custom %[[SUM]], %[[ZERO]]
//  CHECK-NEXT:   lw.abs %[[ODD]]
//  CHECK-NEXT:   tosa.abs %arg1
func.func @leaves_what_it_cannot_convert(%x: tensor<4xf32>, %open: tensor<?xf32>)
    -> (tensor<4xf32>, tensor<?xf32>) {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %sum = tosa.add %x, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  // expected-remark @+1 {{left 'tosa.custom': 'tosa.custom' is not supported}}
  %odd = tosa.custom %sum, %zero {domain_name = "d", implementation_attrs = "", operator_name = "o"}
      : (tensor<4xf32>, tensor<1xf32>) -> tensor<4xf32>
  %size = tosa.abs %odd : (tensor<4xf32>) -> tensor<4xf32>
  // expected-remark @+1 {{has open dimensions}}
  %other = tosa.abs %open : (tensor<?xf32>) -> tensor<?xf32>
  return %size, %other : tensor<4xf32>, tensor<?xf32>
}

// CHECK-LABEL: func @converts_inside_what_stays(
//  CHECK-NEXT:   tosa.cond_if
//       CHECK:     %[[SIZE:.+]] = lw.abs
//  CHECK-NEXT:     tosa.yield %[[SIZE]]
func.func @converts_inside_what_stays(%x: tensor<4xf32>, %flag: tensor<i1>) -> tensor<4xf32> {
  // expected-remark @+1 {{left 'tosa.cond_if'}}
  %y = "tosa.cond_if"(%flag) ({
    %size = tosa.abs %x : (tensor<4xf32>) -> tensor<4xf32>
    tosa.yield %size : tensor<4xf32>
  }, {
    tosa.yield %x : tensor<4xf32>
  }) : (tensor<i1>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: func @leaves_a_constant_that_it_cannot_convert(
//  CHECK-NEXT:   tosa.const
func.func @leaves_a_constant_that_it_cannot_convert() -> tensor<2xbf16> {
  // expected-remark @+1 {{left 'tosa.const'}}
  %y = "tosa.const"() {values = dense<1.0> : tensor<2xbf16>} : () -> tensor<2xbf16>
  return %y : tensor<2xbf16>
}
