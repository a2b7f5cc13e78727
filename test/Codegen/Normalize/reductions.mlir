// RUN: lanewise-opt %s --lw-normalize-linalg | FileCheck %s

#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#pair = {indexing_maps = [#all, #row, #row], iterator_types = ["parallel", "reduction"]}
!x = tensor<4x8xf32>
!n = tensor<4x8xi32>
!keys = tensor<4xf32>
!at = tensor<4xi32>

// CHECK-LABEL: func @unused_index_is_dropped
//       CHECK:   linalg.generic {{.*}} outs(%arg1 : tensor<4xf32>)
//  CHECK-NEXT:   ^bb0
//  CHECK-NEXT:     arith.maximumf
//  CHECK-NEXT:     linalg.yield
//   CHECK-NOT:   linalg.generic
func.func @unused_index_is_dropped(%x: !x, %keys: !keys, %at: !at) -> !keys {
  %r:2 = linalg.generic #pair ins(%x : !x) outs(%keys, %at : !keys, !at) {
  ^bb0(%in: f32, %best: f32, %old: i32):
    %j = linalg.index 1 : index
    %new = arith.index_cast %j : index to i32
    %max = arith.maximumf %in, %best : f32
    %wins = arith.cmpf ogt, %in, %best : f32
    %index = arith.select %wins, %new, %old : i32
    linalg.yield %max, %index : f32, i32
  } -> (!keys, !at)
  return %r#0 : !keys
}

// CHECK-LABEL: func @unlike_results_part
//       CHECK:   linalg.generic {{.*}} outs(%arg1 : tensor<4xf32>)
//       CHECK:     arith.addf
//       CHECK:   linalg.generic {{.*}} outs(%arg2 : tensor<4xf32>)
//       CHECK:     arith.maximumf
func.func @unlike_results_part(%x: !x, %a: !keys, %b: !keys) -> (!keys, !keys) {
  %r:2 = linalg.generic #pair ins(%x : !x) outs(%a, %b : !keys, !keys) {
  ^bb0(%in: f32, %total: f32, %best: f32):
    %sum = arith.addf %in, %total : f32
    %max = arith.maximumf %in, %best : f32
    linalg.yield %sum, %max : f32, f32
  } -> (!keys, !keys)
  return %r#0, %r#1 : !keys, !keys
}

// CHECK-LABEL: func @float_argmax_takes_two_passes_unless_nan
//       CHECK:   linalg.generic {{.*}} "reduction"
//       CHECK:     arith.maximumf
//       CHECK:     arith.cmpf uno
//       CHECK:   %[[NAN:.+]] = arith.trunci
//       CHECK:   scf.if %[[NAN]]
//       CHECK:     scf.for
//       CHECK:   } else {
//       CHECK:     linalg.generic {{.*}} "reduction"
//       CHECK:       arith.cmpf oeq
//       CHECK:       arith.minsi
func.func @float_argmax_takes_two_passes_unless_nan(%x: !x, %at: !at) -> !at {
  %keys = arith.constant dense<0xFF800000> : !keys
  %r:2 = linalg.generic #pair ins(%x : !x) outs(%keys, %at : !keys, !at) {
  ^bb0(%in: f32, %best: f32, %old: i32):
    %j = linalg.index 1 : index
    %new = arith.index_cast %j : index to i32
    %max = arith.maximumf %in, %best : f32
    %wins = arith.cmpf ogt, %in, %best : f32
    %index = arith.select %wins, %new, %old : i32
    linalg.yield %max, %index : f32, i32
  } -> (!keys, !at)
  return %r#1 : !at
}

// CHECK-LABEL: func @start_that_may_be_nan_goes_in_order
//   CHECK-NOT:   scf.if
//       CHECK:   scf.for
func.func @start_that_may_be_nan_goes_in_order(%x: !x, %keys: !keys, %at: !at) -> !at {
  %r:2 = linalg.generic #pair ins(%x : !x) outs(%keys, %at : !keys, !at) {
  ^bb0(%in: f32, %best: f32, %old: i32):
    %j = linalg.index 1 : index
    %new = arith.index_cast %j : index to i32
    %max = arith.maximumf %in, %best : f32
    %wins = arith.cmpf ogt, %in, %best : f32
    %index = arith.select %wins, %new, %old : i32
    linalg.yield %max, %index : f32, i32
  } -> (!keys, !at)
  return %r#1 : !at
}

// CHECK-LABEL: func @last_integer_argmin
//   CHECK-NOT:   scf.
//       CHECK:     arith.minsi
//       CHECK:     arith.cmpi eq
//       CHECK:     arith.maxsi
//   CHECK-NOT:   scf.
func.func @last_integer_argmin(%n: !n, %keys: !at, %at: !at) -> !at {
  %r:2 = linalg.generic #pair ins(%n : !n) outs(%keys, %at : !at, !at) {
  ^bb0(%in: i32, %best: i32, %old: i32):
    %j = linalg.index 1 : index
    %new = arith.index_cast %j : index to i32
    %min = arith.minsi %in, %best : i32
    %wins = arith.cmpi sle, %in, %best : i32
    %index = arith.select %wins, %new, %old : i32
    linalg.yield %min, %index : i32, i32
  } -> (!at, !at)
  return %r#1 : !at
}

// CHECK-LABEL: func @unsigned_argmax
//   CHECK-NOT:   scf.
//       CHECK:     arith.maxui
//       CHECK:     arith.minsi
func.func @unsigned_argmax(%n: !n, %keys: !at, %at: !at) -> !at {
  %r:2 = linalg.generic #pair ins(%n : !n) outs(%keys, %at : !at, !at) {
  ^bb0(%in: i32, %best: i32, %old: i32):
    %j = linalg.index 1 : index
    %new = arith.index_cast %j : index to i32
    %max = arith.maxui %in, %best : i32
    %wins = arith.cmpi ugt, %in, %best : i32
    %index = arith.select %wins, %new, %old : i32
    linalg.yield %max, %index : i32, i32
  } -> (!at, !at)
  return %r#1 : !at
}

// CHECK-LABEL: func @mixed_signedness_goes_in_order
//       CHECK:   scf.for
func.func @mixed_signedness_goes_in_order(%n: !n, %keys: !at, %at: !at) -> !at {
  %r:2 = linalg.generic #pair ins(%n : !n) outs(%keys, %at : !at, !at) {
  ^bb0(%in: i32, %best: i32, %old: i32):
    %j = linalg.index 1 : index
    %new = arith.index_cast %j : index to i32
    %max = arith.maxsi %in, %best : i32
    %wins = arith.cmpi ugt, %in, %best : i32
    %index = arith.select %wins, %new, %old : i32
    linalg.yield %max, %index : i32, i32
  } -> (!at, !at)
  return %r#1 : !at
}

// The first label of the largest need not be the lowest.
// CHECK-LABEL: func @labels_without_order_go_in_order
//       CHECK:   scf.for
func.func @labels_without_order_go_in_order(%n: !n, %keys: !at, %at: !at) -> !at {
  %r:2 = linalg.generic #pair ins(%n : !n) outs(%keys, %at : !at, !at) {
  ^bb0(%in: i32, %best: i32, %old: i32):
    %j = linalg.index 1 : index
    %step = arith.index_cast %j : index to i32
    %new = arith.xori %step, %in : i32
    %max = arith.maxsi %in, %best : i32
    %wins = arith.cmpi sgt, %in, %best : i32
    %index = arith.select %wins, %new, %old : i32
    linalg.yield %max, %index : i32, i32
  } -> (!at, !at)
  return %r#1 : !at
}

// CHECK-LABEL: func @all_is_a_minimum_of_bytes
//       CHECK:   linalg.generic {{.*}} "reduction"
//       CHECK:     arith.minui {{.*}} : i8
func.func @all_is_a_minimum_of_bytes(%x: tensor<4x8xi1>, %init: tensor<4xi1>) -> tensor<4xi1> {
  %r = linalg.reduce {arith.andi} ins(%x : tensor<4x8xi1>) outs(%init : tensor<4xi1>) dimensions = [1]
  return %r : tensor<4xi1>
}

// CHECK-LABEL: func @any_other_is_a_loop
//       CHECK:   scf.for %[[J:.+]] = %c0{{.*}} to %c8{{.*}} iter_args(%[[SO_FAR:.+]] = %arg1)
//       CHECK:     linalg.generic {{.*}} ["parallel"]} outs(%[[SO_FAR]] : tensor<4xi32>)
//       CHECK:       tensor.extract %arg0[%{{.+}}, %[[J]]]
//       CHECK:       arith.ori
func.func @any_other_is_a_loop(%n: !n, %init: !at) -> !at {
  %r = linalg.reduce {arith.ori} ins(%n : !n) outs(%init : !at) dimensions = [1]
  return %r : !at
}
