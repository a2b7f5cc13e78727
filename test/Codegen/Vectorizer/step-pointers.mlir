// RUN: lanewise-opt %s --lw-step-pointers --cse | FileCheck %s

// CHECK-LABEL: func @counts_down_and_steps_its_pointer(
//       CHECK:   scf.while (%[[LEFT:.+]] = %c64_i64, %[[POINTER:.+]] = %{{.+}})
//  CHECK-NEXT:     llvm.store %arg1, %[[POINTER]]
//  CHECK-NEXT:     arith.subi %[[LEFT]], %c4_i64
//  CHECK-NEXT:     llvm.getelementptr %[[POINTER]][%c16_i64]
func.func @counts_down_and_steps_its_pointer(%base: !llvm.ptr, %value: vector<4xf32>) {
  %zero = arith.constant 0 : i64
  %four = arith.constant 4 : i64
  %end = arith.constant 64 : i64
  scf.for %i = %zero to %end step %four : i64 {
    %bytes = arith.muli %i, %four : i64
    %address = llvm.getelementptr %base[%bytes] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    llvm.store %value, %address : vector<4xf32>, !llvm.ptr
  }
  return
}

// CHECK-LABEL: func @an_open_loop_may_not_run(
//       CHECK:   scf.if
//       CHECK:     scf.while
//       CHECK:       arith.cmpi ne, %{{.+}}, %arg1
func.func @an_open_loop_may_not_run(%place: !llvm.ptr, %end: i64) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  scf.for %i = %zero to %end step %one : i64 {
    llvm.store %i, %place : i64, !llvm.ptr
  }
  return
}
