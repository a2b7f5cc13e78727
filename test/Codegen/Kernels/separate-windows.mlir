// RUN: lanewise-opt %s --split-input-file --lw-to-linalg --lw-form-kernels --lw-fuse-kernels \
// RUN:   --lw-select-arithmetic --canonicalize --lw-separate-windows \
// RUN:   | FileCheck %s --implicit-check-not=lwk.reduce

!t = tensor<1x20x28x16xi8>
// CHECK-LABEL: func @columns_come_first(
//       CHECK:   %[[COLUMNS:.+]] = memref.alloc() : memref<20x28x16xi8>
//       CHECK:   lwk.reduce max over [7] : i8
//       CHECK:   lwk.reduce max over [5] : i8
//  CHECK-NEXT:     lwk.load {{.+}} else -128 : i8 : memref<20x28x16xi8>
func.func @columns_come_first(%x: !t) -> !t {
  %y = lw.pool max %x window = [7, 5] pads = [3, 2, 3, 2] : (!t) -> !t
  return %y : !t
}

// -----

// The rows inside come from a table, and the sums keep their proven 16 bits.
!t = tensor<1x8x28x16x!quant.uniform<i8:f32, 0.5:3>>
// CHECK-LABEL: func @an_average_counts_its_rows_beforehand(
//       CHECK:   lwk.reduce add over [7] : i16
//       CHECK:   lwk.arithmetic = "16-bit average, 16-bit sum"
//       CHECK:   lwk.reduce add over [7] : i16, i
//       CHECK:   lwk.lookup {{.+}} dense<[4, 5, 6, 7, 7, 6, 5, 4]>
func.func @an_average_counts_its_rows_beforehand(%x: !t) -> !t {
  %y = lw.pool average %x window = [7, 7] pads = [3, 3, 3, 3] : (!t) -> !t
  return %y : !t
}

// -----

// CHECK-LABEL: func @windows_that_hardly_overlap_stay_whole(
//       CHECK:   lwk.reduce max over [3, 3]
//       CHECK:   lwk.reduce max over [7, 7]
func.func @windows_that_hardly_overlap_stay_whole(%x: tensor<1x23x23x16xi8>) -> tensor<1x3x3x16xi8> {
  %a = lw.pool max %x window = [3, 3] : (tensor<1x23x23x16xi8>) -> tensor<1x21x21x16xi8>
  %b = lw.pool max %a window = [7, 7] strides = [7, 7] : (tensor<1x21x21x16xi8>) -> tensor<1x3x3x16xi8>
  return %b : tensor<1x3x3x16xi8>
}

// -----

// A quantized result fixes the order of this float sum.
!x = tensor<1x20x28x16x!quant.uniform<i8:f32, 0.5:3>>
// CHECK-LABEL: func @an_ordered_sum_stays_whole(
//       CHECK:   lwk.reduce add over [7, 7]
func.func @an_ordered_sum_stays_whole(%x: !x) -> !x {
  %y = lw.pool l2 %x window = [7, 7] pads = [3, 3, 3, 3] : (!x) -> !x
  return %y : !x
}
