// RUN: lanewise-opt %s --lw-normalize-linalg | FileCheck %s

// CHECK-LABEL: func @for_counts_turns
//       CHECK:   scf.for %[[TURN:.+]] = %c0{{.*}} to %c3{{.*}} step %c1
//       CHECK:     %[[FAR:.+]] = arith.muli %[[TURN]], %c4
//       CHECK:     %[[I:.+]] = arith.addi %[[FAR]], %c2
//       CHECK:     arith.index_cast %[[I]] : index to i32
func.func @for_counts_turns(%x: tensor<i32>) -> tensor<i32> {
  %from = arith.constant 2 : i32
  %to = arith.constant 11 : i32
  %step = arith.constant 4 : i32
  %r = scf.for %i = %from to %to step %step iter_args(%old = %x) -> tensor<i32> : i32 {
    %new = tensor.splat %i : tensor<i32>
    scf.yield %new : tensor<i32>
  }
  return %r : tensor<i32>
}

// CHECK-LABEL: func @while_passes_its_arguments_on
//       CHECK:   %[[LAST:.+]] = scf.while (%[[OLD:.+]] =
//       CHECK:     scf.condition(%{{.+}}) %[[OLD]] : i32
//       CHECK:   ^bb0(%[[PASSED:.+]]: i32):
//       CHECK:     arith.addi %[[PASSED]], %[[PASSED]]
//       CHECK:   arith.addi %[[LAST]], %[[LAST]]
func.func @while_passes_its_arguments_on(%x: tensor<i32>) -> tensor<i32> {
  %start = tensor.extract %x[] : tensor<i32>
  %r = scf.while (%old = %start) : (i32) -> i32 {
    %new = arith.addi %old, %old : i32
    %grows = arith.cmpi sgt, %new, %old : i32
    scf.condition(%grows) %new : i32
  } do {
  ^bb0(%new: i32):
    scf.yield %new : i32
  }
  %y = tensor.splat %r : tensor<i32>
  return %y : tensor<i32>
}

// CHECK-LABEL: func @if_gives_tensors
//       CHECK:   %[[BOX:.+]] = scf.if %{{.+}} -> (tensor<f32>)
//       CHECK:   tensor.extract %[[BOX]][]
func.func @if_gives_tensors(%flag: tensor<i1>, %x: tensor<f32>) -> tensor<2xf32> {
  %taken = tensor.extract %flag[] : tensor<i1>
  %r = scf.if %taken -> f32 {
    %a = tensor.extract %x[] : tensor<f32>
    %b = arith.negf %a : f32
    scf.yield %b : f32
  } else {
    %a = arith.constant 1.0 : f32
    %b = tensor.extract %x[] : tensor<f32>
    %c = arith.addf %a, %b : f32
    scf.yield %c : f32
  }
  %y = tensor.splat %r : tensor<2xf32>
  return %y : tensor<2xf32>
}
