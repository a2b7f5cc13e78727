// RUN: lanewise-opt %s --lw-pack-contractions --canonicalize | FileCheck %s
// RUN: sed 's/dot_product = true}/dot_product = true}, lwk.machine = #lwk.machine<in_order = true, dot_product = true>/' %s \
// RUN:   | lanewise-opt --lw-pack-contractions | FileCheck %s --check-prefix=IN-ORDER

#data = affine_map<(i, j, c, s, t) -> (i + s, j + t, c)>
#strided = affine_map<(i, j, c, s, t) -> (2 * i + s, j + t, c)>
#weights = affine_map<(i, j, c, s, t) -> (s, t, c)>
#result = affine_map<(i, j, c) -> (i, j, c)>

module attributes {lwk.options = {dot_product = true}} {

// CHECK-LABEL: func @two_rows_share_a_word(
//       CHECK:   lwk.nest [3, 2, 8, 2]
//    IN-ORDER: func @two_rows_share_a_word(
//    IN-ORDER-NOT: lwk.nest [3, 2, 8, 2]
func.func @two_rows_share_a_word(%x: memref<20x20x2xi8>, %y: memref<6x8x2xi32>) {
  %w = lwk.data dense<[[[1, 2], [3, 4]], [[5, 6], [7, 8]], [[9, 10], [11, 12]]]>
      : tensor<3x2x2xi8> -> memref<3x2x2xi8>
  %zero = arith.constant 0 : i32
  lwk.nest [6, 8, 2] {
    %sum = lwk.reduce add over [3, 2] : i32 {
      %a = lwk.load %x at #data : memref<20x20x2xi8> -> i8
      %b = lwk.load %w at #weights : memref<3x2x2xi8> -> i8
      %wide_a = arith.extsi %a : i8 to i32
      %wide_b = arith.extsi %b : i8 to i32
      %weight = arith.subi %wide_b, %zero : i32
      %p = arith.muli %wide_a, %weight : i32
      lwk.yield %p : i32
    }
    lwk.store %sum, %y at #result : memref<6x8x2xi32>
  }
  return
}

// CHECK-LABEL: func @not_with_an_odd_count_of_rows(
//       CHECK:   lwk.nest [7, 8, 2]
func.func @not_with_an_odd_count_of_rows(%x: memref<20x20x2xi8>, %y: memref<7x8x2xi32>) {
  %w = lwk.data dense<[[[1, 2], [3, 4]], [[5, 6], [7, 8]], [[9, 10], [11, 12]]]>
      : tensor<3x2x2xi8> -> memref<3x2x2xi8>
  %zero = arith.constant 0 : i32
  lwk.nest [7, 8, 2] {
    %sum = lwk.reduce add over [3, 2] : i32 {
      %a = lwk.load %x at #data : memref<20x20x2xi8> -> i8
      %b = lwk.load %w at #weights : memref<3x2x2xi8> -> i8
      %wide_a = arith.extsi %a : i8 to i32
      %wide_b = arith.extsi %b : i8 to i32
      %weight = arith.subi %wide_b, %zero : i32
      %p = arith.muli %wide_a, %weight : i32
      lwk.yield %p : i32
    }
    lwk.store %sum, %y at #result : memref<7x8x2xi32>
  }
  return
}

// CHECK-LABEL: func @not_with_a_stride(
//       CHECK:   lwk.nest [6, 8, 2]
func.func @not_with_a_stride(%x: memref<20x20x2xi8>, %y: memref<6x8x2xi32>) {
  %w = lwk.data dense<[[[1, 2], [3, 4]], [[5, 6], [7, 8]], [[9, 10], [11, 12]]]>
      : tensor<3x2x2xi8> -> memref<3x2x2xi8>
  %zero = arith.constant 0 : i32
  lwk.nest [6, 8, 2] {
    %sum = lwk.reduce add over [3, 2] : i32 {
      %a = lwk.load %x at #strided : memref<20x20x2xi8> -> i8
      %b = lwk.load %w at #weights : memref<3x2x2xi8> -> i8
      %wide_a = arith.extsi %a : i8 to i32
      %wide_b = arith.extsi %b : i8 to i32
      %weight = arith.subi %wide_b, %zero : i32
      %p = arith.muli %wide_a, %weight : i32
      lwk.yield %p : i32
    }
    lwk.store %sum, %y at #result : memref<6x8x2xi32>
  }
  return
}

// 127 less the zero point exceeds a byte by 20.
// CHECK-LABEL: func @one_outlier_is_added_after_the_sum(
//       CHECK:   dense<[0, 20]> : tensor<2xi16>
//       CHECK:   lwk.dot4
//   CHECK-NOT:   lwk.dot4
//       CHECK:   lwk.yield
//       CHECK:   arith.muli
func.func @one_outlier_is_added_after_the_sum(%x: memref<20x20x2xi8>, %y: memref<7x8x2xi32>) {
  %w = lwk.data dense<[[[-99, 2], [3, 4]], [[5, 6], [7, 127]], [[9, 10], [11, 12]]]>
      : tensor<3x2x2xi8> -> memref<3x2x2xi8>
  %zero = arith.constant -20 : i32
  lwk.nest [7, 8, 2] {
    %sum = lwk.reduce add over [3, 2] : i32 {
      %a = lwk.load %x at #data : memref<20x20x2xi8> -> i8
      %b = lwk.load %w at #weights : memref<3x2x2xi8> -> i8
      %wide_a = arith.extsi %a : i8 to i32
      %wide_b = arith.extsi %b : i8 to i32
      %weight = arith.subi %wide_b, %zero : i32
      %p = arith.muli %wide_a, %weight : i32
      lwk.yield %p : i32
    }
    lwk.store %sum, %y at #result : memref<7x8x2xi32>
  }
  return
}

// CHECK-LABEL: func @more_take_a_second_dot_product(
// CHECK-COUNT-2:   lwk.dot4
//   CHECK-NOT:   arith.muli
func.func @more_take_a_second_dot_product(%x: memref<20x20x2xi8>, %y: memref<7x8x2xi32>) {
  %w = lwk.data dense<[[[-99, 2], [3, 4]], [[5, 6], [7, 127]], [[120, 10], [11, 12]]]>
      : tensor<3x2x2xi8> -> memref<3x2x2xi8>
  %zero = arith.constant -20 : i32
  lwk.nest [7, 8, 2] {
    %sum = lwk.reduce add over [3, 2] : i32 {
      %a = lwk.load %x at #data : memref<20x20x2xi8> -> i8
      %b = lwk.load %w at #weights : memref<3x2x2xi8> -> i8
      %wide_a = arith.extsi %a : i8 to i32
      %wide_b = arith.extsi %b : i8 to i32
      %weight = arith.subi %wide_b, %zero : i32
      %p = arith.muli %wide_a, %weight : i32
      lwk.yield %p : i32
    }
    lwk.store %sum, %y at #result : memref<7x8x2xi32>
  }
  return
}

}
