// RUN: lanewise-opt %s --lw-form-kernels --mlir-print-local-scope --split-input-file | FileCheck %s

// CHECK-LABEL: func @unit_dims_vanish_and_reshapes_are_views(
//       CHECK:   %[[OUT:.+]] = memref.alloc() : memref<6xf32>
//       CHECK:   %[[VIEW:.+]] = lwk.view %[[OUT]] : memref<6xf32> to memref<2x3xf32>
//       CHECK:   lwk.nest [6] {
//       CHECK:     arith.addf
//       CHECK:     lwk.store %{{.+}}, %[[OUT]] at affine_map<(d0) -> (d0)>
//   CHECK-NOT:   lwk.nest
func.func @unit_dims_vanish_and_reshapes_are_views(%a: tensor<1x6xf32>) -> tensor<2x3xf32> {
  %empty = tensor.empty() : tensor<1x6xf32>
  %sum = linalg.add ins(%a, %a : tensor<1x6xf32>, tensor<1x6xf32>) outs(%empty : tensor<1x6xf32>) -> tensor<1x6xf32>
  %flat = tensor.collapse_shape %sum [[0, 1]] : tensor<1x6xf32> into tensor<6xf32>
  %rows = tensor.expand_shape %flat [[0, 1]] output_shape [2, 3] : tensor<6xf32> into tensor<2x3xf32>
  return %rows : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: func @pad_is_a_guarded_load(
//       CHECK:   lwk.nest [7] {
//       CHECK:     lwk.load %{{.+}} at affine_map<(d0) -> (d0 - 1)>
//  CHECK-SAME:       within affine_set<(d0) : (d0 - 1 >= 0, -d0 + 4 >= 0)> else 9 : i8
func.func @pad_is_a_guarded_load(%a: tensor<4xi8>) -> tensor<7xi8> {
  %nine = arith.constant 9 : i8
  %padded = tensor.pad %a low[1] high[2] {
  ^body(%i: index):
    tensor.yield %nine : i8
  } : tensor<4xi8> to tensor<7xi8>
  return %padded : tensor<7xi8>
}

// -----

// CHECK-LABEL: func @reduction_starts_from_its_init(
//       CHECK:   lwk.nest [4] {
//       CHECK:     %[[START:.+]] = lwk.load
//       CHECK:     %[[SUM:.+]] = lwk.reduce add over [5] : i32
//       CHECK:     arith.addi %[[SUM]], %[[START]]
func.func @reduction_starts_from_its_init(%a: tensor<4x5xi32>, %init: tensor<4xi32>) -> tensor<4xi32> {
  %sum = linalg.reduce { arith.addi } ins(%a : tensor<4x5xi32>) outs(%init : tensor<4xi32>) dimensions = [1]
  return %sum : tensor<4xi32>
}

// -----

// CHECK-LABEL: func @equal_open_sizes_become_one(
//  CHECK-SAME:   {lwk.sizes = array<i64: -1>}, %{{.+}}: tensor<?xf32> {lwk.sizes = array<i64: -1>}
//       CHECK:   %[[LENGTH:.+]] = tensor.dim %arg0
//   CHECK-NOT:   tensor.dim
//       CHECK:   lwk.nest [%[[LENGTH]]]
func.func @equal_open_sizes_become_one(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %sum = linalg.add ins(%a, %b : tensor<?xf32>, tensor<?xf32>) outs(%b : tensor<?xf32>) -> tensor<?xf32>
  return %sum : tensor<?xf32>
}
