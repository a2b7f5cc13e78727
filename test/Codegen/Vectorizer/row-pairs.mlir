// RUN: lanewise-opt %s --lw-vectorize-kernels \
// RUN:   | FileCheck %s --implicit-check-not=lwk.dot8 --implicit-check-not=lwk.matrix_dot \
// RUN:       --implicit-check-not=vector.store

#data = affine_map<(m, n, k) -> (m, k)>
#weights = affine_map<(m, n, k) -> (k, n)>
#result = affine_map<(m, n) -> (m, n)>

// CHECK-LABEL: func @sums_are_sorted_after_the_loop(
//       CHECK:   scf.for
// CHECK-COUNT-2:   lwk.matrix_dot mixed {{.+}} : vector<2xi64>, vector<2xi64> to vector<4xi32>
//       CHECK:     scf.yield
//       CHECK:   vector.shuffle {{.+}} [0, 2] : vector<2xi64>
//       CHECK:   vector.shuffle {{.+}} [1, 3] : vector<2xi64>
// CHECK-COUNT-2: vector.store
func.func @sums_are_sorted_after_the_loop(%x: memref<2x9xi64>, %w: memref<9x4xi64>, %y: memref<2x4xi32>) {
  %zero = arith.constant 0 : i32
  lwk.nest [2, 4] attributes {lwk.plan = #lwk.plan<loops = [<dim = 0, step = 2>, <dim = 1, step = 4>], across = [1], lanes = 4, reduction_steps = [1]>} {
    %sum = lwk.reduce add over [9] : i32 {
      %a = lwk.load %x at #data : memref<2x9xi64> -> i64
      %b = lwk.load %w at #weights : memref<9x4xi64> -> i64
      %p = lwk.dot8 mixed %zero, %b, %a : i64 to i32
      lwk.yield %p : i32
    }
    lwk.store %sum, %y at #result : memref<2x4xi32>
  }
  return
}

// CHECK-LABEL: func @an_odd_row_pairs_with_itself(
// CHECK-COUNT-4: lwk.matrix_dot
// CHECK-COUNT-3: vector.store
func.func @an_odd_row_pairs_with_itself(%x: memref<3x9xi64>, %w: memref<9x4xi64>, %y: memref<3x4xi32>) {
  %zero = arith.constant 0 : i32
  lwk.nest [3, 4] attributes {lwk.plan = #lwk.plan<loops = [<dim = 0, step = 3>, <dim = 1, step = 4>], across = [1], lanes = 4, reduction_steps = [1]>} {
    %sum = lwk.reduce add over [9] : i32 {
      %a = lwk.load %x at #data : memref<3x9xi64> -> i64
      %b = lwk.load %w at #weights : memref<9x4xi64> -> i64
      %p = lwk.dot8 mixed %zero, %b, %a : i64 to i32
      lwk.yield %p : i32
    }
    lwk.store %sum, %y at #result : memref<3x4xi32>
  }
  return
}
