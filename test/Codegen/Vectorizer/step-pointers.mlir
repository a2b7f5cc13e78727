// RUN: lanewise-opt %s --lw-step-pointers --cse | FileCheck %s

// CHECK-LABEL: func @counts_down_and_steps_its_pointer(
//       CHECK:   scf.while (%[[LEFT:.+]] = %c64, %[[POINTER:.+]] = %{{.+}})
//  CHECK-NEXT:     llvm.store %arg1, %[[POINTER]]
//  CHECK-NEXT:     arith.subi %[[LEFT]], %c4
//       CHECK:     llvm.getelementptr %[[POINTER]][%c16_i64]
func.func @counts_down_and_steps_its_pointer(%base: !llvm.ptr, %value: vector<4xf32>) {
  %zero = arith.constant 0 : index
  %four = arith.constant 4 : index
  %end = arith.constant 64 : index
  scf.for %i = %zero to %end step %four {
    %offset = arith.muli %i, %four : index
    %bytes = arith.index_cast %offset : index to i64
    %address = llvm.getelementptr %base[%bytes] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    llvm.store %value, %address : vector<4xf32>, !llvm.ptr
  }
  return
}

// CHECK-LABEL: func @a_pointer_that_is_read_and_written_steps_first(
//       CHECK:   %[[BEFORE:.+]] = llvm.getelementptr %arg0[%c-4_i64]
//       CHECK:   scf.while ({{.*}}, %[[OLD:.+]] = %[[BEFORE]])
//       CHECK:     %[[POINTER:.+]] = llvm.getelementptr %[[OLD]][%c4_i64]
//  CHECK-NEXT:     llvm.load %[[POINTER]]
//       CHECK:     scf.condition({{.*}}, %[[POINTER]] :
func.func @a_pointer_that_is_read_and_written_steps_first(%base: !llvm.ptr) {
  %zero = arith.constant 0 : index
  %four = arith.constant 4 : index
  %end = arith.constant 64 : index
  scf.for %i = %zero to %end step %four {
    %bytes = arith.index_cast %i : index to i64
    %address = llvm.getelementptr %base[%bytes] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    %old = llvm.load %address : !llvm.ptr -> f32
    %new = arith.negf %old : f32
    llvm.store %new, %address : f32, !llvm.ptr
  }
  return
}

// CHECK-LABEL: func @an_open_loop_may_not_run(
//       CHECK:   scf.if
//       CHECK:     scf.while
//       CHECK:       arith.cmpi ne, %{{.+}}, %arg1
func.func @an_open_loop_may_not_run(%place: !llvm.ptr, %end: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  scf.for %i = %zero to %end step %one {
    %count = arith.index_cast %i : index to i64
    llvm.store %count, %place : i64, !llvm.ptr
  }
  return
}
