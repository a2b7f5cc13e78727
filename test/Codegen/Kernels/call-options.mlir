// RUN: lanewise-opt %s -split-input-file -lw-form-kernels -lw-allow-in-place \
// RUN:   -lw-apply-strides -lw-collapse-loops -cse -canonicalize -lw-share-kernels | FileCheck %s

module attributes {lwk.options = {in_place = true}} {
// CHECK-LABEL: @in_place
//  CHECK-SAME: -> (tensor<8x8xf32> {lwk.may_alias = array<i64: 0, 1>}, tensor<8x8xf32>)
//       CHECK: lwk.nest [8, 8] {
//       CHECK: lwk.nest [64] attributes {lwk.in_place}
func.func @in_place(%a: tensor<8x8xf32>, %b: tensor<8x8xf32>) -> (tensor<8x8xf32>, tensor<8x8xf32>) {
  %turned = linalg.transpose ins(%b : tensor<8x8xf32>) outs(%b : tensor<8x8xf32>) permutation = [1, 0]
  %sum = linalg.add ins(%a, %b : tensor<8x8xf32>, tensor<8x8xf32>) outs(%a : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %sum, %turned : tensor<8x8xf32>, tensor<8x8xf32>
}
}

// -----

// CHECK-LABEL: @rows
//       CHECK: %[[PITCH:.*]] = lwk.stride of 0 axis 1
//       CHECK: lwk.view %{{.*}} strides[%[[PITCH]]] : {{.*}} to memref<6x30xi8, strided<[?, 1]>>
//       CHECK: lwk.nest [6, 30]
//   CHECK-NOT: lwk.nest
func.func @rows(%x: tensor<1x6x10x3xi8> {lwk.strided = 2}) -> tensor<180xi8> {
  %flat = tensor.collapse_shape %x [[0, 1, 2, 3]] : tensor<1x6x10x3xi8> into tensor<180xi8>
  return %flat : tensor<180xi8>
}

// A shape that cuts across the rows needs a dense copy.
// CHECK-LABEL: @uneven
//       CHECK: lwk.nest [6, 10]
//       CHECK: lwk.nest [60]
func.func @uneven(%x: tensor<6x10xi8> {lwk.strided = 1}) -> tensor<4x15xi8> {
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<6x10xi8> into tensor<60xi8>
  %y = tensor.expand_shape %flat [[0, 1]] output_shape [4, 15] : tensor<60xi8> into tensor<4x15xi8>
  return %y : tensor<4x15xi8>
}

// -----

module attributes {lwk.options = {threads = true}} {
// CHECK-LABEL: @shared
//       CHECK: lwk.nest [1000] {
//       CHECK: %[[BEGIN:.*]], %[[END:.*]] = lwk.share %c0{{.*}} to %c300{{.*}} by %c14
//       CHECK: lwk.nest [2, 300, 300] range %[[BEGIN]], %[[END]] along [1] about [150]
func.func @shared(%small: tensor<1000xf32>, %large: tensor<2x300x300xf32>) -> (tensor<1000xf32>, tensor<2x300x300xf32>) {
  %copy = linalg.copy ins(%small : tensor<1000xf32>) outs(%small : tensor<1000xf32>) -> tensor<1000xf32>
  %turned = linalg.transpose ins(%large : tensor<2x300x300xf32>) outs(%large : tensor<2x300x300xf32>) permutation = [0, 2, 1]
  return %copy, %turned : tensor<1000xf32>, tensor<2x300x300xf32>
}
}
