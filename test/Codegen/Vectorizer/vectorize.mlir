// RUN: lanewise-opt %s --lw-vectorize-kernels --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=llvm.

#each = affine_map<(i) -> (i)>
// CHECK-LABEL: func @the_tail_overlaps(
//       CHECK:   scf.for
//       CHECK:     vector.load {{.+}} : memref<43xi8>, vector<16xi8>
//       CHECK:     vector.store
//       CHECK:   }
//       CHECK:   vector.load %arg0[%c27]
//       CHECK:   vector.store {{.+}}[%c27] : memref<43xi8>, vector<16xi8>
//   CHECK-NOT:   vector.store
func.func @the_tail_overlaps(%a: memref<43xi8>, %b: memref<43xi8>) {
  lwk.nest [43] attributes {lwk.plan = #lwk.plan<loops = [<dim = 0, step = 16>], across = [0], lanes = 16>} {
    %x = lwk.load %a at #each : memref<43xi8> -> i8
    lwk.store %x, %b at #each : memref<43xi8>
  }
  return
}

// -----

// CHECK-LABEL: func @a_broadcast_and_its_arithmetic_are_hoisted(
// CHECK-COUNT-3: arith.negf
//       CHECK:   scf.for
//   CHECK-NOT:     arith.negf
// CHECK-COUNT-3:   arith.addf {{.+}} : vector<4xf32>
func.func @a_broadcast_and_its_arithmetic_are_hoisted(%a: memref<120xf32>, %b: memref<3xf32>, %c: memref<120xf32>) {
  lwk.nest [40, 3] attributes {lwk.plan = #lwk.plan<loops = [<dim = 0, step = 4>, <dim = 1, step = 3>],
                                           across = [0, 1], lanes = 4>} {
    %x = lwk.load %a at affine_map<(i, j) -> (3 * i + j)> : memref<120xf32> -> f32
    %y = lwk.load %b at affine_map<(i, j) -> (j)> : memref<3xf32> -> f32
    %minus = arith.negf %y : f32
    %sum = arith.addf %x, %minus : f32
    lwk.store %sum, %c at affine_map<(i, j) -> (3 * i + j)> : memref<120xf32>
  }
  return
}

// -----

// Two windows of three read four rows and share a pair. The loop tests nothing.
// CHECK-LABEL: func @the_interior_shares_work_and_has_no_guards(
//       CHECK:   scf.for
//   CHECK-NOT:     arith.select
// CHECK-COUNT-3:   arith.maxsi
//   CHECK-NOT:     arith.maxsi
//       CHECK:   }
func.func @the_interior_shares_work_and_has_no_guards(%a: memref<160xi8>, %b: memref<160xi8>) {
  lwk.nest [10, 16] attributes {lwk.plan = #lwk.plan<loops = [<dim = 0, step = 2, borders = peeled>, <dim = 1, step = 16>],
                                            across = [1], lanes = 16, reduction_steps = [3]>} {
    %max = lwk.reduce max over [3] : i8 {
      %x = lwk.load %a at affine_map<(w, c, k) -> (16 * (w + k - 1) + c)>
          within affine_set<(w, c, k) : (w + k - 1 >= 0, 10 - w - k >= 0)> else -128 : i8 : memref<160xi8> -> i8
      lwk.yield %x : i8
    }
    lwk.store %max, %b at affine_map<(w, c) -> (16 * w + c)> : memref<160xi8>
  }
  return
}

// -----

#each = affine_map<(i) -> (i)>
// CHECK-LABEL: func @a_range_runs_whole_tiles_and_then_single_points(
//       CHECK:   scf.for %{{.+}} = %arg2 to %[[REST:.+]] step %c4
//       CHECK:     vector.store {{.+}}, vector<4xf32>
//       CHECK:   scf.for %{{.+}} = %[[REST]] to %{{.+}} step %c1
//       CHECK:     memref.store
func.func @a_range_runs_whole_tiles_and_then_single_points(%a: memref<99xf32>, %b: memref<99xf32>, %begin: index, %end: index) {
  lwk.nest [99] range %begin, %end along [0] about [50] attributes {lwk.plan = #lwk.plan<loops = [<dim = 0, step = 4>], across = [0], lanes = 4>} {
    %x = lwk.load %a at #each : memref<99xf32> -> f32
    lwk.store %x, %b at #each : memref<99xf32>
  }
  return
}

// -----

// CHECK-LABEL: func @a_tested_border_selects_the_buffer_and_the_index(
//       CHECK:   %[[FLAT:.+]] = memref.reinterpret_cast %arg0 to offset: [0], sizes: [40], strides: [1]
//       CHECK:   %[[FILL:.+]] = bufferization.to_buffer %{{.+}} read_only
//   CHECK-DAG:   %[[DATA:.+]] = memref.cast %[[FLAT]]
//   CHECK-DAG:   %[[PADDING:.+]] = memref.cast %[[FILL]]
//       CHECK:   scf.for
//       CHECK:     %[[BUFFER:.+]] = arith.select %[[INSIDE:.+]], %[[DATA]], %[[PADDING]]
//       CHECK:     %[[INDEX:.+]] = arith.select %[[INSIDE]], %{{.+}}, %c0
//       CHECK:     vector.load %[[BUFFER]][%[[INDEX]]]
func.func @a_tested_border_selects_the_buffer_and_the_index(%a: memref<10x4xf32>, %b: memref<11x4xf32>) {
  lwk.nest [11, 4] attributes {lwk.plan = #lwk.plan<loops = [<dim = 0, step = 1>, <dim = 1, step = 4>], across = [1], lanes = 4>} {
    %x = lwk.load %a at affine_map<(w, c) -> (w - 1, c)>
        within affine_set<(w, c) : (w - 1 >= 0)> else 1.0 : f32 : memref<10x4xf32> -> f32
    lwk.store %x, %b at affine_map<(w, c) -> (w, c)> : memref<11x4xf32>
  }
  return
}

// -----

#each = affine_map<(i) -> (i)>
// A tile of two lines has two prefetches, and only for the accesses in the plan.
// CHECK-LABEL: func @each_line_of_a_tile_is_prefetched(
//       CHECK:   scf.for
// CHECK-COUNT-2:   memref.prefetch %arg1[%{{.+}}], write
//   CHECK-NOT:     memref.prefetch
func.func @each_line_of_a_tile_is_prefetched(%a: memref<256xf32>, %b: memref<256xf32>) {
  lwk.nest [256] attributes {lwk.plan = #lwk.plan<loops = [<dim = 0, step = 32>], across = [0], lanes = 4,
                                                  prefetches = [<access = 1, ahead = 512>]>} {
    %x = lwk.load %a at #each : memref<256xf32> -> f32
    lwk.store %x, %b at #each : memref<256xf32>
  }
  return
}

// -----

// Both loads are the same in every turn, but a store may change the second.
// CHECK-LABEL: func @a_sequential_nest_reloads_what_it_writes(
//       CHECK:   vector.load %arg0
//       CHECK:   scf.for
//       CHECK:     vector.load %arg1
//       CHECK:     vector.store %{{.+}}, %arg1
func.func @a_sequential_nest_reloads_what_it_writes(%a: memref<4xf32>, %b: memref<4xf32>) {
  lwk.nest [9, 4] sequential 0 attributes {lwk.plan = #lwk.plan<loops = [<dim = 0, step = 1>, <dim = 1, step = 4>],
                                                                across = [1], lanes = 4>} {
    %x = lwk.load %a at affine_map<(i, j) -> (j)> : memref<4xf32> -> f32
    %y = lwk.load %b at affine_map<(i, j) -> (j)> : memref<4xf32> -> f32
    %sum = arith.addf %x, %y : f32
    lwk.store %sum, %b at affine_map<(i, j) -> (j)> : memref<4xf32>
  }
  return
}

// -----

func.func @no_plan() {
  // expected-error @+1 {{has no plan}}
  lwk.nest [4] {
  }
  return
}

// -----

// Four windows of 8 rows take 6 + 3 steps for the chains and 4 to join them, not 28.
// CHECK-LABEL: func @long_windows_share_two_chains(
// CHECK-COUNT-13: arith.maxsi
//   CHECK-NOT:   arith.maxsi
func.func @long_windows_share_two_chains(%a: memref<176xi8>, %b: memref<64xi8>) {
  lwk.nest [4, 16] attributes {lwk.plan = #lwk.plan<loops = [<dim = 0, step = 4>, <dim = 1, step = 16>],
                                           across = [1], lanes = 16, reduction_steps = [8]>} {
    %most = lwk.reduce max over [8] : i8 {
      %x = lwk.load %a at affine_map<(i, j, k) -> (16 * (i + k) + j)> : memref<176xi8> -> i8
      lwk.yield %x : i8
    }
    lwk.store %most, %b at affine_map<(i, j) -> (16 * i + j)> : memref<64xi8>
  }
  return
}

// -----

#turned = affine_map<(i, j) -> (j, i)>
#each = affine_map<(i, j) -> (i, j)>
// The blocks of an open loop are equal, so their code stands once.
// CHECK-LABEL: func @open_blocks_are_balanced(
//       CHECK:   %[[COUNT:.+]] = arith.ceildivui %{{.+}}, %c64
//       CHECK:   scf.for %{{.+}} = %c0{{.*}} to %[[COUNT]] step %c1
//       CHECK:     arith.minsi
//       CHECK:     vector.store
//   CHECK-NOT:   vector.store
func.func @open_blocks_are_balanced(%a: memref<32x?xi32>, %b: memref<?x32xi32>, %n: index) {
  %from = lwk.view %a[%n] : memref<32x?xi32> to memref<32x?xi32>
  %to = lwk.view %b[%n] : memref<?x32xi32> to memref<?x32xi32>
  lwk.nest [%n, 32] attributes {lwk.plan = #lwk.plan<loops = [<dim = 0, step = 64>, <dim = 1, step = 4>, <dim = 0, step = 1>],
                                           across = [1], lanes = 4>} {
    %x = lwk.load %from at #turned : memref<32x?xi32> -> i32
    lwk.store %x, %to at #each : memref<?x32xi32>
  }
  return
}
