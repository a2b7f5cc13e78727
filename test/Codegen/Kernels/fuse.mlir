// RUN: lanewise-opt %s --lw-to-linalg --lw-form-kernels --lw-fuse-kernels --mlir-print-local-scope \
// RUN:   --split-input-file | FileCheck %s --implicit-check-not=lwk.nest

!t = tensor<8x20xf32>
// CHECK-LABEL: func @dag_with_a_broadcast_and_two_results(
//       CHECK:   lwk.nest [8, 20]
// CHECK-COUNT-2:   lwk.store
func.func @dag_with_a_broadcast_and_two_results(%a: !t, %b: tensor<20xf32>) -> (!t, !t) {
  %gain = lw.mul %b, %b : (tensor<20xf32>, tensor<20xf32>) -> tensor<20xf32>
  %scaled = lw.mul %a, %gain : (!t, tensor<20xf32>) -> !t
  %sum = lw.add %scaled, %a : (!t, !t) -> !t
  %difference = lw.sub %scaled, %a : (!t, !t) -> !t
  return %sum, %difference : !t, !t
}

// -----

// Under the pad, it would divide by zero.
!t = tensor<40xi32>
// CHECK-LABEL: func @division_stays_ahead_of_a_pad(
//       CHECK:   lwk.nest [40]
//       CHECK:     arith.divsi
//       CHECK:   lwk.nest [44]
func.func @division_stays_ahead_of_a_pad(%a: !t, %b: !t) -> tensor<44xi32> {
  %quotient = linalg.div ins(%a, %b : !t, !t) outs(%a : !t) -> !t
  %padded = lw.pad %quotient pads = [2, 2] : (!t) -> tensor<44xi32>
  return %padded : tensor<44xi32>
}

// -----

!in = tensor<1x8x8x4xf32>
!out = tensor<1x4x4x4xf32>
// CHECK-LABEL: func @producer_and_consumer_join_a_pool(
//       CHECK:   lwk.nest [4, 4, 4]
//       CHECK:     lwk.reduce max over [2, 2]
//       CHECK:       arith.mulf
//       CHECK:       lwk.yield
//       CHECK:     arith.addf
func.func @producer_and_consumer_join_a_pool(%a: !in, %b: !out) -> !out {
  %square = lw.mul %a, %a : (!in, !in) -> !in
  %pooled = lw.pool max %square window = [2, 2] strides = [2, 2] : (!in) -> !out
  %sum = lw.add %pooled, %b : (!out, !out) -> !out
  return %sum : !out
}

// -----

!t = tensor<1x8x8x4xf32>
// CHECK-LABEL: func @overlapping_windows_keep_their_producer_apart(
//       CHECK:   lwk.nest [8, 8, 4]
//       CHECK:     arith.mulf
//       CHECK:   lwk.nest [8, 8, 4]
//       CHECK:     lwk.reduce max over [3, 3]
//  CHECK-NEXT:       lwk.load {{.+}} within
func.func @overlapping_windows_keep_their_producer_apart(%a: !t) -> !t {
  %square = lw.mul %a, %a : (!t, !t) -> !t
  %pooled = lw.pool max %square window = [3, 3] pads = [1, 1, 1, 1] : (!t) -> !t
  return %pooled : !t
}

// -----

!t = tensor<64xf32>
// CHECK-LABEL: func @producers_write_into_a_stack(
//       CHECK:   lwk.nest [64]
//   CHECK-DAG:     lwk.store %{{.+}}, %[[OUT:.+]] at affine_map<(d0) -> (d0, 0)>
//   CHECK-DAG:     lwk.store %{{.+}}, %[[OUT]] at affine_map<(d0) -> (d0, 1)>
func.func @producers_write_into_a_stack(%a: !t, %b: !t) -> tensor<64x2xf32> {
  %sum = lw.add %a, %b : (!t, !t) -> !t
  %difference = lw.sub %a, %b : (!t, !t) -> !t
  %pairs = lw.stack %sum, %difference axis = 1 : (!t, !t) -> tensor<64x2xf32>
  return %pairs : tensor<64x2xf32>
}

// -----

// CHECK-LABEL: func @slices_and_reshapes_move_no_data(
//       CHECK:   lwk.nest [4, 6]
//       CHECK:     lwk.load %{{.+}} at affine_map<(d0, d1) -> (d0 + 1, d1 * 2)>
func.func @slices_and_reshapes_move_no_data(%a: tensor<5x12xf32>) -> tensor<24xf32> {
  %part = lw.slice %a starts = [1, 0] sizes = [4, 6] strides = [1, 2] : (tensor<5x12xf32>) -> tensor<4x6xf32>
  %flat = lw.reshape %part : (tensor<4x6xf32>) -> tensor<24xf32>
  %square = lw.mul %flat, %flat : (tensor<24xf32>, tensor<24xf32>) -> tensor<24xf32>
  return %square : tensor<24xf32>
}

// -----

!t = tensor<64xf32>
// CHECK-LABEL: func @fusion_off(
// CHECK-COUNT-2: lwk.nest [64]
module attributes {lwk.options = {fusion = false}} {
  func.func @fusion_off(%a: !t) -> !t {
    %square = lw.mul %a, %a : (!t, !t) -> !t
    %sum = lw.add %square, %a : (!t, !t) -> !t
    return %sum : !t
  }
}

// -----

!t = tensor<4x99xf32>
// CHECK-LABEL: func @a_cheap_value_is_recomputed_for_each_reader(
//       CHECK:   lwk.nest [4]
//       CHECK:     lwk.reduce add
//       CHECK:       arith.subf
//       CHECK:   lwk.nest [4, 99]
//       CHECK:     arith.subf
func.func @a_cheap_value_is_recomputed_for_each_reader(%x: !t, %mean: tensor<4x1xf32>) -> !t {
  %centred = lw.sub %x, %mean : (!t, tensor<4x1xf32>) -> !t
  %square = lw.mul %centred, %centred : (!t, !t) -> !t
  %sum = lw.reduce sum %square axes = [1] : (!t) -> tensor<4xf32>
  %column = lw.reshape %sum : (tensor<4xf32>) -> tensor<4x1xf32>
  %scaled = lw.mul %centred, %column : (!t, tensor<4x1xf32>) -> !t
  return %scaled : !t
}

// -----

!t = tensor<200x60xf32>
// CHECK-LABEL: func @a_dear_broadcast_is_computed_once(
//       CHECK:   lwk.nest [60]
//       CHECK:   lwk.nest [200, 60]
func.func @a_dear_broadcast_is_computed_once(%x: !t, %b: tensor<60xf32>) -> !t {
  %log = lw.log %b : (tensor<60xf32>) -> tensor<60xf32>
  %sum = lw.add %x, %log : (!t, tensor<60xf32>) -> !t
  return %sum : !t
}

// -----

// CHECK-LABEL: func @narrow_pieces_of_unequal_width_become_one_nest(
//       CHECK:   lwk.nest [64]
// CHECK-COUNT-4:   lwk.store
func.func @narrow_pieces_of_unequal_width_become_one_nest(%a: tensor<64x3xi8>, %b: tensor<64x1xi8>) -> tensor<64x4xi8> {
  %c = lw.concat %a, %b axis = 1 : (tensor<64x3xi8>, tensor<64x1xi8>) -> tensor<64x4xi8>
  return %c : tensor<64x4xi8>
}

// -----

// CHECK-LABEL: func @a_producer_runs_at_a_gathers_indices(
//       CHECK:   lwk.nest [4, 8]
//       CHECK:     lwk.load %{{.+}}[%{{.+}}] {{.+}} -> i8
//  CHECK-NEXT:     arith.sitofp
func.func @a_producer_runs_at_a_gathers_indices(%a: tensor<64x8xi8>, %i: tensor<4xi32>) -> tensor<4x8xf32> {
  %b = lw.cast %a : (tensor<64x8xi8>) -> tensor<64x8xf32>
  %c = lw.gather %b, %i axis = 0 : (tensor<64x8xf32>, tensor<4xi32>) -> tensor<4x8xf32>
  return %c : tensor<4x8xf32>
}

// -----

// CHECK-LABEL: func @a_softmax_of_two_classes_runs_across_rows(
//       CHECK:   lwk.nest [64]
//   CHECK-NOT:   lwk.reduce
func.func @a_softmax_of_two_classes_runs_across_rows(%a: tensor<64x2xf32>) -> tensor<64x2xf32> {
  %b = lw.softmax %a axis = 1 : (tensor<64x2xf32>) -> tensor<64x2xf32>
  return %b : tensor<64x2xf32>
}

// -----

// The first nest brings the columns' indices into range, once for all rows.
// CHECK-LABEL: func @rows_and_then_columns_are_one_load(
//       CHECK:   lwk.nest [6]
//       CHECK:   lwk.nest [4, 6]
//       CHECK:     lwk.load %{{.*}}[s0, s1] -> {{.*}} -> i8
func.func @rows_and_then_columns_are_one_load(%a: tensor<64x80xi8>, %i: tensor<4xi32>, %j: tensor<6xi32>) -> tensor<4x6xi8> {
  %rows = lw.gather %a, %i axis = 0 : (tensor<64x80xi8>, tensor<4xi32>) -> tensor<4x80xi8>
  %y = lw.gather %rows, %j axis = 1 : (tensor<4x80xi8>, tensor<6xi32>) -> tensor<4x6xi8>
  return %y : tensor<4x6xi8>
}

// -----

// A row is read again for each pick, since it would only be copied.
// CHECK-LABEL: func @picked_rows_are_not_stored_for_many_picks(
//       CHECK:   lwk.nest [60]
//       CHECK:   lwk.nest [4, 60]
func.func @picked_rows_are_not_stored_for_many_picks(%a: tensor<64x8xi8>, %i: tensor<4xi32>, %j: tensor<60xi32>) -> tensor<4x60xi8> {
  %rows = lw.gather %a, %i axis = 0 : (tensor<64x8xi8>, tensor<4xi32>) -> tensor<4x8xi8>
  %y = lw.gather %rows, %j axis = 1 : (tensor<4x8xi8>, tensor<60xi32>) -> tensor<4x60xi8>
  return %y : tensor<4x60xi8>
}

// -----

// CHECK-LABEL: func @a_table_of_a_table_is_one(
//       CHECK:   lwk.nest [4]
//       CHECK:     lwk.lookup {{.*}}dense<[33, 7, 50, 2]>
func.func @a_table_of_a_table_is_one(%a: tensor<64xi8>) -> tensor<4xi8> {
  %i = lw.constant dense<[7, 40, 2, 33, 9, 50]> : tensor<6xi32>
  %j = lw.constant dense<[3, 0, 5, 2]> : tensor<4xi32>
  %some = lw.gather %a, %i axis = 0 : (tensor<64xi8>, tensor<6xi32>) -> tensor<6xi8>
  %y = lw.gather %some, %j axis = 0 : (tensor<6xi8>, tensor<4xi32>) -> tensor<4xi8>
  return %y : tensor<4xi8>
}
