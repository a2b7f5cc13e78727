// RUN: lanewise-opt %s --lw-normalize-linalg | FileCheck %s

#each = {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}

// Only the index that comes from the data is clamped.
// CHECK-LABEL: func @assertion_in_a_body
//   CHECK-NOT:   cf.assert
//       CHECK:   %[[COLUMN:.+]] = linalg.index 0
//   CHECK-NOT:   cf.assert
//       CHECK:   %[[BELOW:.+]] = arith.minsi %{{.+}}, %c4
//       CHECK:   %[[ROW:.+]] = arith.maxsi %[[BELOW]], %c0
//       CHECK:   tensor.extract %arg0[%[[ROW]], %[[COLUMN]]]
func.func @assertion_in_a_body(%table: tensor<5x3xi64>, %rows: tensor<3xi64>) -> tensor<3xi64> {
  %zero = arith.constant 0 : i64
  %r = linalg.map ins(%rows : tensor<3xi64>) outs(%rows : tensor<3xi64>) (%in: i64, %out: i64) {
    %column = linalg.index 0 : index
    %valid = arith.cmpi sge, %in, %zero : i64
    cf.assert %valid, "negative index"
    %row = arith.index_cast %in : i64 to index
    %element = tensor.extract %table[%row, %column] : tensor<5x3xi64>
    linalg.yield %element : i64
  }
  return %r : tensor<3xi64>
}

// CHECK-LABEL: func @safe_reads_are_not_clamped
//   CHECK-NOT:   arith.minsi
//       CHECK:   return
func.func @safe_reads_are_not_clamped(%table: tensor<256xi8>, %short: tensor<3xi8>, %x: tensor<9xi8>)
    -> tensor<9xi8> {
  %r = linalg.map ins(%x : tensor<9xi8>) outs(%x : tensor<9xi8>) (%in: i8, %out: i8) {
    %at = arith.index_castui %in : i8 to index
    %proven = tensor.extract %table[%at] : tensor<256xi8>
    %promised = tensor.extract %short[%at] {lwk.in_bounds} : tensor<3xi8>
    %sum = arith.addi %proven, %promised : i8
    linalg.yield %sum : i8
  }
  return %r : tensor<9xi8>
}

// CHECK-LABEL: func @branch_on_an_index_is_a_concatenation
//   CHECK-NOT:   scf.if
//       CHECK:   tensor.concat dim(0) {{.*}} : (tensor<4xf32>, tensor<5xf32>)
func.func @branch_on_an_index_is_a_concatenation(%x: tensor<9xf32>, %y: f32) -> tensor<9xf32> {
  %four = arith.constant 4 : index
  %r = linalg.generic #each outs(%x : tensor<9xf32>) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %isFirst = arith.cmpi ult, %i, %four : index
    %element = scf.if %isFirst -> f32 {
      %first = tensor.extract %x[%i] : tensor<9xf32>
      scf.yield %first : f32
    } else {
      scf.yield %y : f32
    }
    linalg.yield %element : f32
  } -> tensor<9xf32>
  return %r : tensor<9xf32>
}

// CHECK-LABEL: func @bound_beyond_the_loop_is_a_select
//       CHECK:   arith.minsi %{{.+}}, %c8
//       CHECK:   tensor.extract
//       CHECK:   arith.select
func.func @bound_beyond_the_loop_is_a_select(%x: tensor<9xf32>, %y: f32) -> tensor<9xf32> {
  %ten = arith.constant 10 : index
  %r = linalg.generic #each outs(%x : tensor<9xf32>) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %isFirst = arith.cmpi ult, %i, %ten : index
    %element = scf.if %isFirst -> f32 {
      %first = tensor.extract %x[%i] : tensor<9xf32>
      scf.yield %first : f32
    } else {
      scf.yield %y : f32
    }
    linalg.yield %element : f32
  } -> tensor<9xf32>
  return %r : tensor<9xf32>
}

// CHECK-LABEL: func @branch_that_guards_a_division_stays
//       CHECK:   scf.if
func.func @branch_that_guards_a_division_stays(%x: tensor<9xi32>) -> tensor<9xi32> {
  %zero = arith.constant 0 : i32
  %nine = arith.constant 9 : i32
  %r = linalg.generic #each outs(%x : tensor<9xi32>) {
  ^bb0(%out: i32):
    %isZero = arith.cmpi eq, %out, %zero : i32
    %element = scf.if %isZero -> i32 {
      scf.yield %zero : i32
    } else {
      %rest = arith.remsi %nine, %out : i32
      scf.yield %rest : i32
    }
    linalg.yield %element : i32
  } -> tensor<9xi32>
  return %r : tensor<9xi32>
}

// CHECK-LABEL: func @size_leaves_the_body
//       CHECK:   tensor.dim
//       CHECK:   linalg.generic
//   CHECK-NOT:   tensor.dim
func.func @size_leaves_the_body(%x: tensor<?xi32>) -> tensor<?xi32> {
  %zero = arith.constant 0 : index
  %r = linalg.generic #each outs(%x : tensor<?xi32>) {
  ^bb0(%out: i32):
    %n = tensor.dim %x, %zero : tensor<?xi32>
    %y = arith.index_cast %n : index to i32
    linalg.yield %y : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}
