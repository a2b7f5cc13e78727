// RUN: lanewise-opt %s --lw-to-linalg --lw-form-kernels --lw-fuse-kernels --lw-collapse-loops \
// RUN:   --mlir-print-local-scope --split-input-file | FileCheck %s

!t = tensor<4x5x3xf32>
// CHECK-LABEL: func @a_broadcast_keeps_its_loop(
//       CHECK:   lwk.nest [20, 3]
//   CHECK-DAG:     affine_map<(d0, d1) -> (d0 * 3 + d1)> : memref<60xf32>
//   CHECK-DAG:     affine_map<(d0, d1) -> (d1)> : memref<3xf32>
func.func @a_broadcast_keeps_its_loop(%a: !t, %b: tensor<3xf32>) -> !t {
  %sum = lw.add %a, %b : (!t, tensor<3xf32>) -> !t
  return %sum : !t
}

// -----

// CHECK-LABEL: func @a_reduction_collapses_by_itself(
//       CHECK:   lwk.nest [8]
//       CHECK:     lwk.reduce max over [49]
func.func @a_reduction_collapses_by_itself(%a: tensor<7x7x8xf32>) -> tensor<8xf32> {
  %max = lw.reduce max %a axes = [0, 1] : (tensor<7x7x8xf32>) -> tensor<8xf32>
  return %max : tensor<8xf32>
}

// -----

!t = tensor<?x?x3xf32>
// CHECK-LABEL: func @open_dims_collapse(
//       CHECK:   lwk.nest [%{{[0-9]+}}] {
func.func @open_dims_collapse(%a: !t, %b: !t) -> !t {
  %sum = lw.add %a, %b : (!t, !t) -> !t
  return %sum : !t
}

// -----

// The open axes are outside a long fixed one, and the weights keep the columns' loop apart.
// CHECK-LABEL: func @open_rows_collapse_around_fixed_columns(
//       CHECK:   lwk.nest [%{{[0-9]+}}, 384] {
//       CHECK:     affine_map<(d0, d1) -> (d0 * 384 + d1)> : memref<?xf32>
func.func @open_rows_collapse_around_fixed_columns(%a: tensor<?x?x384xf32>, %b: tensor<384xf32>) -> tensor<?x?x384xf32> {
  %sum = lw.add %a, %b : (tensor<?x?x384xf32>, tensor<384xf32>) -> tensor<?x?x384xf32>
  return %sum : tensor<?x?x384xf32>
}
