// RUN: lanewise-opt %s --lw-form-kernels --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func @insert_with_strides
//       CHECK:   lwk.nest [2]
//       CHECK:     lwk.store %{{.+}} at affine_map<(d0) -> (d0 * 2 + 1)>
func.func @insert_with_strides(%a: tensor<2xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
  %r = tensor.insert_slice %a into %b[1] [2] [2] : tensor<2xf32> into tensor<4xf32>
  return %r : tensor<4xf32>
}

// CHECK-LABEL: func @sizes_in_integers
//       CHECK:   cf.assert %{{.+}}, "dim0 >= 1"
//       CHECK:   lwk.nest [%dim]
func.func @sizes_in_integers(%a: tensor<?xf32>) -> tensor<?xf32> {
  %first = arith.constant 0 : index
  %zero = arith.constant 0 : i64
  %four = arith.constant 4 : i64
  %n = tensor.dim %a, %first : tensor<?xf32>
  %wide = arith.index_cast %n : index to i64
  %some = arith.cmpi ne, %wide, %zero : i64
  cf.assert %some, "empty"
  %product = arith.muli %wide, %four : i64
  %quotient = arith.divsi %product, %four : i64
  %negative = arith.cmpi slt, %quotient, %zero : i64
  %chosen = arith.select %negative, %four, %quotient : i64
  %size = arith.index_cast %chosen : i64 to index
  %r = tensor.extract_slice %a[0] [%size] [1] : tensor<?xf32> to tensor<?xf32>
  return %r : tensor<?xf32>
}

// The first read is linear, since its test is of the loop's own size.
// CHECK-LABEL: func @axis_that_might_broadcast
//       CHECK:   lwk.load %{{.+}} at affine_map<(d0) -> (d0)>
//       CHECK:   arith.select
//       CHECK:   lwk.load %{{.+}} at affine_map<(d0)[s0] -> (s0)>
func.func @axis_that_might_broadcast(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %n = tensor.dim %a, %zero : tensor<?xf32>
  %m = tensor.dim %b, %zero : tensor<?xf32>
  %blank = tensor.empty(%n) : tensor<?xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%blank : tensor<?xf32>) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %single_a = arith.cmpi eq, %n, %one : index
    %j = arith.select %single_a, %zero, %i : index
    %x = tensor.extract %a[%j] : tensor<?xf32>
    %single_b = arith.cmpi eq, %m, %one : index
    %k = arith.select %single_b, %zero, %i : index
    %y = tensor.extract %b[%k] : tensor<?xf32>
    %sum = arith.addf %x, %y : f32
    linalg.yield %sum : f32
  } -> tensor<?xf32>
  return %r : tensor<?xf32>
}
