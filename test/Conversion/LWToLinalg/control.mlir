// RUN: lanewise-opt %s --convert-lw-to-linalg --mlir-print-local-scope | FileCheck %s

!t = tensor<8xf32>

// CHECK-LABEL: func @branch(
//       CHECK:   tensor.extract %arg0[]
//       CHECK:   scf.if
//       CHECK:     arith.negf
//       CHECK:   else
//  CHECK-NEXT:     scf.yield %arg1
func.func @branch(%c: tensor<i1>, %x: !t) -> !t {
  %0 = lw.if %c {
    %1 = lw.neg %x : (!t) -> !t
    lw.yield %1 : !t
  } else {
    lw.yield %x : !t
  } : (tensor<i1>) -> !t
  return %0 : !t
}

// CHECK-LABEL: func @counted_loop(
//       CHECK:   scf.for {{.+}} iter_args(%{{.+}} = %arg0)
func.func @counted_loop(%x: !t) -> !t {
  %count = arith.constant 5 : index
  %0 = lw.loop %count inits = [%x] {
  ^body(%turn: index, %old: !t):
    %new = lw.add %old, %x : (!t, !t) -> !t
    lw.yield %new : !t
  } : (index, !t) -> !t
  return %0 : !t
}

// CHECK-LABEL: func @conditional_loop(
//       CHECK:   scf.while
//       CHECK:     arith.cmpi slt
//       CHECK:     scf.condition
func.func @conditional_loop(%c: tensor<i1>) -> tensor<i1> {
  %count = arith.constant 5 : index
  %0 = lw.loop %count while inits = [%c] {
  ^body(%turn: index, %old: tensor<i1>):
    %new = lw.not %old : (tensor<i1>) -> tensor<i1>
    lw.yield %new : tensor<i1>
  } : (index, tensor<i1>) -> tensor<i1>
  return %0 : tensor<i1>
}

// CHECK-LABEL: func @start_from_the_data_is_clamped(
//   CHECK-DAG:   arith.minsi
//   CHECK-DAG:   arith.maxsi
//       CHECK:   tensor.insert_slice %arg1 into %arg0
func.func @start_from_the_data_is_clamped(%x: !t, %part: tensor<2xf32>, %at: tensor<i32>) -> !t {
  %start = lw.index %at : (tensor<i32>) -> index
  %0 = lw.dynamic_update %x, %part starts = [%start] : (!t, tensor<2xf32>, index) -> !t
  return %0 : !t
}

// CHECK-LABEL: func @pool_of_open_axis(
//       CHECK:   cf.assert
//       CHECK:   arith.floordivsi
func.func @pool_of_open_axis(%x: tensor<1x?x8xf32>) -> tensor<1x?x8xf32> {
  %0 = lw.pool max %x window = [3] strides = [2] : (tensor<1x?x8xf32>) -> tensor<1x?x8xf32>
  return %0 : tensor<1x?x8xf32>
}

// CHECK-LABEL: func @custom_op(
//       CHECK:   lwk.call "twice"
func.func @custom_op(%x: !t) -> !t {
  %0 = lw.call "twice"(%x) options = "{}" : (!t) -> !t
  return %0 : !t
}
