// RUN: lanewise-opt %s --lw-channels-last --lw-simplify | FileCheck %s

!x = tensor<1x2x4x6xf32>
!w = tensor<2x2x1x1xf32>

// CHECK-LABEL: func @one_transpose_at_each_end(
//       CHECK:   lw.transpose %arg0 permutation = [0, 2, 3, 1]
//   CHECK-NOT:   {{lw.transpose|channels_first}}
//       CHECK:   lw.pad %{{.+}} pads = [0, 1, 0, 0, 0, 0, 2, 0]
//  CHECK-NEXT:   lw.slice %{{.+}} starts = [0, 1, 0, 0] sizes = [1, 4, 6, 2]
//  CHECK-NEXT:   lw.concat %{{.+}} axis = 3
//  CHECK-NEXT:   lw.pool max %{{.+}} window = [2, 2] :
//  CHECK-NEXT:   %[[Y:.+]] = lw.transpose %{{.+}} permutation = [0, 3, 1, 2]
//  CHECK-NEXT:   return %[[Y]]
func.func @one_transpose_at_each_end(%x: !x, %gain: tensor<2x1x1xf32>) -> tensor<1x4x3x5xf32> {
  %w = lw.constant dense<1.0> : !w
  %0 = lw.conv %x, %w layout = channels_first : (!x, !w) -> !x
  %1 = lw.mul %0, %gain : (!x, tensor<2x1x1xf32>) -> !x
  %2 = lw.conv %1, %w layout = channels_first : (!x, !w) -> !x
  %3 = lw.add %2, %0 : (!x, !x) -> !x
  %4 = lw.pad %3 pads = [0, 0, 1, 0, 0, 0, 0, 2] : (!x) -> tensor<1x2x5x8xf32>
  %5 = lw.slice %4 starts = [0, 0, 1, 0] sizes = [1, 2, 4, 6] : (tensor<1x2x5x8xf32>) -> !x
  %6 = lw.concat %5, %0 axis = 1 : (!x, !x) -> tensor<1x4x4x6xf32>
  %7 = lw.pool max %6 window = [2, 2] layout = channels_first
      : (tensor<1x4x4x6xf32>) -> tensor<1x4x3x5xf32>
  return %7 : tensor<1x4x3x5xf32>
}

// CHECK-LABEL: func @reduction_ends_the_transpose(
//  CHECK-NEXT:   %[[Y:.+]] = lw.reduce mean %arg0 axes = [1, 2]
//  CHECK-NEXT:   return %[[Y]]
func.func @reduction_ends_the_transpose(%x: tensor<1x4x6x2xf32>) -> tensor<1x2xf32> {
  %0 = lw.transpose %x permutation = [0, 3, 1, 2] : (tensor<1x4x6x2xf32>) -> !x
  %1 = lw.reduce mean %0 axes = [-2, -1] : (!x) -> tensor<1x2xf32>
  return %1 : tensor<1x2xf32>
}

// CHECK-LABEL: func @no_transpose_is_added(
//  CHECK-NEXT:   lw.transpose %arg0
//  CHECK-NEXT:   lw.add %{{.+}}, %arg1
//  CHECK-NEXT:   lw.pool max %{{.+}} layout = channels_first
func.func @no_transpose_is_added(%x: tensor<1x4x6x2xf32>, %y: !x) -> !x {
  %0 = lw.transpose %x permutation = [0, 3, 1, 2] : (tensor<1x4x6x2xf32>) -> !x
  %1 = lw.add %0, %y : (!x, !x) -> !x
  %2 = lw.pool max %1 window = [1, 1] layout = channels_first : (!x) -> !x
  return %2 : !x
}

// CHECK-LABEL: func @planes_are_not_interleaved_to_be_parted(
//   CHECK-NOT:   lw.transpose
//       CHECK:   lw.concat {{.*}} axis = 1
//   CHECK-NOT:   lw.transpose
//       CHECK:   return
func.func @planes_are_not_interleaved_to_be_parted(%a: tensor<1x4x6x1xf32>, %b: tensor<1x4x6x1xf32>) -> !x {
  %0 = lw.concat %a, %b axis = 3 : (tensor<1x4x6x1xf32>, tensor<1x4x6x1xf32>) -> tensor<1x4x6x2xf32>
  %1 = lw.transpose %0 permutation = [0, 3, 1, 2] : (tensor<1x4x6x2xf32>) -> !x
  return %1 : !x
}
