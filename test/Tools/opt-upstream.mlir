// RUN: lanewise-opt %s --inline --canonicalize | FileCheck %s

// CHECK-LABEL: func @main(
//  CHECK-NEXT:   %[[SUM:.+]] = tosa.add
//  CHECK-NEXT:   return %[[SUM]]
func.func @main(%a: tensor<4xf32>) -> tensor<4xf32> {
  %0 = call @twice(%a) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

func.func private @twice(%a: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tosa.add %a, %a : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
