// RUN: lanewise-opt %s --lw-simplify | FileCheck %s

// CHECK-LABEL: func @zero_point_of_rows(
//       CHECK:   %[[SUMS:.+]] = lw.matmul %arg0, %{{.+}} : (tensor<2x3xi8>, tensor<3x2xi8>)
//       CHECK:   %[[COLUMNS:.+]] = lw.constant dense<{{\[\[}}9, 12]]>
//       CHECK:   %[[ZERO:.+]] = lw.cast %arg1
//       CHECK:   %[[EXCESS:.+]] = lw.mul %[[ZERO]], %[[COLUMNS]]
//       CHECK:   lw.sub %[[SUMS]], %[[EXCESS]]
func.func @zero_point_of_rows(%x: tensor<2x3xi8>, %z: tensor<2x1xi8>) -> tensor<2x2xi32> {
  %w = lw.constant dense<[[1, 2], [3, 4], [5, 6]]> : tensor<3x2xi8>
  %0 = lw.sub %x, %z : (tensor<2x3xi8>, tensor<2x1xi8>) -> tensor<2x3xi16>
  %1 = lw.matmul %0, %w : (tensor<2x3xi16>, tensor<3x2xi8>) -> tensor<2x2xi32>
  return %1 : tensor<2x2xi32>
}

// CHECK-LABEL: func @zero_point_of_columns(
//       CHECK:   lw.matmul %arg0, %arg1
//       CHECK:   lw.matmul %arg0, %{{.+}} : (tensor<2x3xi8>, tensor<3x1xi8>)
func.func @zero_point_of_columns(%x: tensor<2x3xi8>, %w: tensor<3x4xi8>, %z: tensor<4xi8>)
    -> tensor<2x4xi32> {
  %0 = lw.sub %w, %z : (tensor<3x4xi8>, tensor<4xi8>) -> tensor<3x4xi16>
  %1 = lw.matmul %x, %0 : (tensor<2x3xi8>, tensor<3x4xi16>) -> tensor<2x4xi32>
  return %1 : tensor<2x4xi32>
}

// CHECK-LABEL: func @zero_point_along_the_sum_stays(
//  CHECK-NEXT:   lw.sub %arg0, %arg2
func.func @zero_point_along_the_sum_stays(%x: tensor<2x3xi8>, %w: tensor<3x4xi8>, %z: tensor<3xi8>)
    -> tensor<2x4xi32> {
  %0 = lw.sub %x, %z : (tensor<2x3xi8>, tensor<3xi8>) -> tensor<2x3xi16>
  %1 = lw.matmul %0, %w : (tensor<2x3xi16>, tensor<3x4xi8>) -> tensor<2x4xi32>
  return %1 : tensor<2x4xi32>
}

// CHECK-LABEL: func @difference_that_may_overflow_stays(
//  CHECK-NEXT:   lw.sub %arg0, %arg2
func.func @difference_that_may_overflow_stays(%x: tensor<2x3xi8>, %w: tensor<3x4xi8>, %z: tensor<i8>)
    -> tensor<2x4xi32> {
  %0 = lw.sub %x, %z : (tensor<2x3xi8>, tensor<i8>) -> tensor<2x3xi8>
  %1 = lw.matmul %0, %w : (tensor<2x3xi8>, tensor<3x4xi8>) -> tensor<2x4xi32>
  return %1 : tensor<2x4xi32>
}

// CHECK-LABEL: func @images_are_padded_with_their_zero_points(
//       CHECK:   %[[CENTERED:.+]] = lw.sub %arg0, %arg1 {{.*}}-> tensor<2x4x4x1xi8>
//       CHECK:   %[[PADDED:.+]] = lw.pad %[[CENTERED]]
//       CHECK:   %[[IMAGES:.+]] = lw.add %[[PADDED]], %arg1
//       CHECK:   lw.conv %[[IMAGES]], %{{[0-9]+}} : (tensor<2x6x6x1xi8>
//       CHECK:   lw.constant dense<18>
func.func @images_are_padded_with_their_zero_points(%x: tensor<2x4x4x1xi8>, %z: tensor<2x1x1x1xi8>)
    -> tensor<2x4x4x1xi32> {
  %w = lw.constant dense<2> : tensor<1x3x3x1xi8>
  %0 = lw.sub %x, %z : (tensor<2x4x4x1xi8>, tensor<2x1x1x1xi8>) -> tensor<2x4x4x1xi16>
  %1 = lw.conv %0, %w pads = [1, 1, 1, 1]
      : (tensor<2x4x4x1xi16>, tensor<1x3x3x1xi8>) -> tensor<2x4x4x1xi32>
  return %1 : tensor<2x4x4x1xi32>
}

// CHECK-LABEL: func @small_constants_widen(
//  CHECK-NEXT:   lw.constant dense<3.{{0+}}e+00> : tensor<1024xf32>
//  CHECK-NEXT:   return
func.func @small_constants_widen() -> tensor<1024xf32> {
  %0 = lw.constant dense<3> : tensor<1024xi8>
  %1 = lw.cast %0 : (tensor<1024xi8>) -> tensor<1024xf32>
  return %1 : tensor<1024xf32>
}

// CHECK-LABEL: func @large_table_stays_bytes_and_is_gathered_in_blocks(
//       CHECK:   %[[TABLE:.+]] = lw.cast
//  CHECK-NEXT:   %[[ROWS:.+]] = lw.gather %[[TABLE]], %arg0 {{.*}}-> tensor<5x2x16xf32>
//  CHECK-NEXT:   lw.reshape %[[ROWS]]
func.func @large_table_stays_bytes_and_is_gathered_in_blocks(%i: tensor<5xi32>) -> tensor<5x32xf32> {
  %0 = lw.constant dense<3> : tensor<33x2x16xi8>
  %1 = lw.cast %0 : (tensor<33x2x16xi8>) -> tensor<33x2x16xf32>
  %2 = lw.reshape %1 : (tensor<33x2x16xf32>) -> tensor<33x32xf32>
  %3 = lw.gather %2, %i axis = 0 : (tensor<33x32xf32>, tensor<5xi32>) -> tensor<5x32xf32>
  return %3 : tensor<5x32xf32>
}

// CHECK-LABEL: func @weights_are_narrowed_in_blocks(
//       CHECK:   %[[HALVES:.+]] = lw.cast {{.*}}-> tensor<33x2x16xf16>
//  CHECK-NEXT:   lw.reshape %[[HALVES]]
func.func @weights_are_narrowed_in_blocks() -> tensor<33x32xf16> {
  %0 = lw.constant dense<3> : tensor<33x2x16xi8>
  %1 = lw.cast %0 : (tensor<33x2x16xi8>) -> tensor<33x2x16xf32>
  %2 = lw.reshape %1 : (tensor<33x2x16xf32>) -> tensor<33x32xf32>
  %3 = lw.cast %2 : (tensor<33x32xf32>) -> tensor<33x32xf16>
  return %3 : tensor<33x32xf16>
}
