// RUN: lanewise-opt %s --lw-vectorize-kernels | FileCheck %s

#each = affine_map<(i) -> (i)>
#plan = #lwk.plan<loops = [<dim = 0, step = 1>], across = [], lanes = 4>

// CHECK-LABEL: func @an_ordinary_nest_allows_them(
//  CHECK-SAME:   lwk.unordered_stores
func.func @an_ordinary_nest_allows_them(%a: memref<8xf32>, %x: f32) {
  lwk.nest [8] attributes {lwk.plan = #plan} {
    lwk.store %x, %a at #each : memref<8xf32>
  }
  return
}

// CHECK-LABEL: func @a_sequential_nest_does_not(
//   CHECK-NOT:   lwk.unordered_stores
func.func @a_sequential_nest_does_not(%a: memref<8xf32>, %x: f32) {
  lwk.nest [8] sequential 0 attributes {lwk.plan = #plan} {
    lwk.store %x, %a at #each : memref<8xf32>
  }
  return
}

// CHECK-LABEL: func @nor_do_two_nests(
//   CHECK-NOT:   lwk.unordered_stores
func.func @nor_do_two_nests(%a: memref<8xf32>, %x: f32, %y: f32) {
  lwk.nest [8] attributes {lwk.plan = #plan} {
    lwk.store %x, %a at #each : memref<8xf32>
  }
  lwk.nest [8] attributes {lwk.plan = #plan} {
    lwk.store %y, %a at #each : memref<8xf32>
  }
  return
}
