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

// CHECK-LABEL: func @other_branch_is_a_select
//       CHECK:   arith.minsi %{{.+}}, %c8
//       CHECK:   tensor.extract
//       CHECK:   arith.select
func.func @other_branch_is_a_select(%x: tensor<9xf32>, %y: f32) -> tensor<9xf32> {
  %four = arith.constant 4 : index
  %r = linalg.generic #each outs(%x : tensor<9xf32>) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %isRead = arith.cmpi ne, %i, %four : index
    %element = scf.if %isRead -> f32 {
      cf.assert %isRead, "it is dropped"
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

// CHECK-LABEL: func @bound_that_is_a_size_makes_pieces
//   CHECK-NOT:   cf.assert
//       CHECK:   tensor.concat dim(0)
func.func @bound_that_is_a_size_makes_pieces(%x: tensor<?xf32>, %y: f32) -> tensor<9xf32> {
  %zero = arith.constant 0 : index
  %blank = tensor.empty() : tensor<9xf32>
  %r = linalg.generic #each outs(%blank : tensor<9xf32>) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %n = tensor.dim %x, %zero : tensor<?xf32>
    %isFirst = arith.cmpi ult, %i, %n : index
    %element = scf.if %isFirst -> f32 {
      %first = tensor.extract %x[%i] : tensor<?xf32>
      scf.yield %first : f32
    } else {
      scf.yield %y : f32
    }
    linalg.yield %element : f32
  } -> tensor<9xf32>
  return %r : tensor<9xf32>
}

// CHECK-LABEL: func @open_table_needs_an_element
//       CHECK:   cf.assert %{{.+}}, "a gather has elements to pick"
//       CHECK:   linalg.
func.func @open_table_needs_an_element(%table: tensor<?xi8>, %x: tensor<9xi8>) -> tensor<9xi8> {
  %r = linalg.map ins(%x : tensor<9xi8>) outs(%x : tensor<9xi8>) (%in: i8, %out: i8) {
    %at = arith.index_castui %in : i8 to index
    %element = tensor.extract %table[%at] : tensor<?xi8>
    linalg.yield %element : i8
  }
  return %r : tensor<9xi8>
}

// CHECK-LABEL: func @offset_from_the_data
//       CHECK:   %[[BELOW:.+]] = arith.minsi %{{.+}}, %c4
//       CHECK:   %[[START:.+]] = arith.maxsi %[[BELOW]]
//       CHECK:   tensor.extract_slice %arg0[%[[START]]] [3] [2]
func.func @offset_from_the_data(%x: tensor<9xi8>, %at: tensor<i64>) -> tensor<3xi8> {
  %number = tensor.extract %at[] : tensor<i64>
  %start = arith.index_cast %number : i64 to index
  %r = tensor.extract_slice %x[%start] [3] [2] : tensor<9xi8> to tensor<3xi8>
  return %r : tensor<3xi8>
}
