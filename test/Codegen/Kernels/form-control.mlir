// RUN: lanewise-opt %s --convert-lw-to-linalg --lw-form-kernels --mlir-print-local-scope | FileCheck %s
// RUN: lanewise-opt %s --convert-lw-to-linalg --lw-form-kernels --lw-plan-workspace | FileCheck %s --check-prefix=SLOTS

!t = tensor<8x16xf32>
!row = tensor<1x16xf32>
!open = tensor<?x16xf32>

// CHECK-LABEL: func @state_is_updated_in_place(
//   CHECK-NOT:   memref.alloc
//       CHECK:   lwk.nest [16]
//   CHECK-NOT:   lwk.nest
func.func @state_is_updated_in_place(%row: !row, %at: tensor<i32>, %cache: !t {lw.state = dense<0.0> : !t}) -> (!t {lw.state}) {
  %zero = arith.constant 0 : index
  %start = lw.index %at : (tensor<i32>) -> index
  %0 = lw.dynamic_update %cache, %row starts = [%start, %zero] : (!t, !row, index, index) -> !t
  return %0 : !t
}

// CHECK-LABEL: func @input_is_copied_before_an_update(
//       CHECK:   memref.alloc
//       CHECK:   lwk.nest [8, 16]
//       CHECK:   lwk.nest [16]
func.func @input_is_copied_before_an_update(%row: !row, %at: tensor<i32>, %cache: !t) -> !t {
  %zero = arith.constant 0 : index
  %start = lw.index %at : (tensor<i32>) -> index
  %0 = lw.dynamic_update %cache, %row starts = [%start, %zero] : (!t, !row, index, index) -> !t
  return %0 : !t
}

// CHECK-LABEL: func @row_of_a_turn_is_read_where_it_lies(
//       CHECK:   scf.for
//   CHECK-NOT:     lwk.nest
//       CHECK:     lwk.window
func.func @row_of_a_turn_is_read_where_it_lies(%x: !t, %first: !row) -> !row {
  %zero = arith.constant 0 : index
  %count = arith.constant 8 : index
  %0 = lw.loop %count inits = [%first] {
  ^body(%turn: index, %old: !row):
    %row = lw.dynamic_slice %x starts = [%turn, %zero] sizes = [] : (!t, index, index) -> !row
    %new = lw.add %old, %row : (!row, !row) -> !row
    lw.yield %new : !row
  } : (index, !row) -> !row
  return %0 : !row
}

// SLOTS-LABEL: func @open_buffers_share_slots(
//       SLOTS:   lwk.slot = 0
//       SLOTS:   lwk.slot = 1
//       SLOTS:   lwk.slot = 0
func.func @open_buffers_share_slots(%x: !open, %w: tensor<16x16xf32>) -> !open {
  %0 = lw.matmul %x, %w : (!open, tensor<16x16xf32>) -> !open
  %1 = lw.matmul %0, %w : (!open, tensor<16x16xf32>) -> !open
  %2 = lw.matmul %1, %w : (!open, tensor<16x16xf32>) -> !open
  %3 = lw.matmul %2, %w : (!open, tensor<16x16xf32>) -> !open
  return %3 : !open
}
