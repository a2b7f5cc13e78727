// RUN: lanewise-opt %s --lw-fuse-kernels | FileCheck %s
// RUN: lanewise-opt %s --lw-plan-workspace | FileCheck %s --check-prefix=PLACE

!b = memref<64xf32>
#each = affine_map<(i) -> (i)>
func.func private @opaque(!b)

// CHECK-LABEL: func @nests_fuse_inside_a_loop(
//       CHECK:   scf.for
//       CHECK:     lwk.nest
//       CHECK:       math.exp
//  CHECK-NEXT:       math.sin
//   CHECK-NOT:     lwk.nest
func.func @nests_fuse_inside_a_loop(%x: !b, %y: !b, %n: index) {
  %t = memref.alloc() : !b
  scf.for %i = %n to %n step %n {
    lwk.nest [64] {
      %v = lwk.load %x at #each : !b -> f32
      %e = math.exp %v : f32
      lwk.store %e, %t at #each : !b
    }
    lwk.nest [64] {
      %v = lwk.load %t at #each : !b -> f32
      %s = math.sin %v : f32
      lwk.store %s, %y at #each : !b
    }
  }
  return
}

// CHECK-LABEL: func @no_nest_moves_into_a_branch(
//       CHECK:   math.exp
//       CHECK:   scf.if
//   CHECK-NOT:     math.exp
func.func @no_nest_moves_into_a_branch(%x: !b, %y: !b, %c: i1) {
  %t = memref.alloc() : !b
  lwk.nest [64] {
    %v = lwk.load %x at #each : !b -> f32
    %e = math.exp %v : f32
    lwk.store %e, %t at #each : !b
  }
  scf.if %c {
    lwk.nest [64] {
      %v = lwk.load %t at #each : !b -> f32
      lwk.store %v, %y at #each : !b
    }
  }
  return
}

// CHECK-LABEL: func @a_call_may_change_what_passes(
//       CHECK:   math.exp
//       CHECK:   call @opaque
//       CHECK:   math.sin
func.func @a_call_may_change_what_passes(%x: !b, %y: !b) {
  %t = memref.alloc() : !b
  lwk.nest [64] {
    %v = lwk.load %x at #each : !b -> f32
    %e = math.exp %v : f32
    lwk.store %e, %t at #each : !b
  }
  call @opaque(%t) : (!b) -> ()
  lwk.nest [64] {
    %v = lwk.load %t at #each : !b -> f32
    %s = math.sin %v : f32
    lwk.store %s, %y at #each : !b
  }
  return
}

// The producer cannot move down past the call, so its reader moves up.
// CHECK-LABEL: func @a_call_may_change_the_producers_input(
//       CHECK:   math.exp
//  CHECK-NEXT:   math.sin
//       CHECK:   call @opaque
func.func @a_call_may_change_the_producers_input(%x: !b, %y: !b) {
  %t = memref.alloc() : !b
  lwk.nest [64] {
    %v = lwk.load %x at #each : !b -> f32
    %e = math.exp %v : f32
    lwk.store %e, %t at #each : !b
  }
  call @opaque(%x) : (!b) -> ()
  lwk.nest [64] {
    %v = lwk.load %t at #each : !b -> f32
    %s = math.sin %v : f32
    lwk.store %s, %y at #each : !b
  }
  return
}

// CHECK-LABEL: func @a_copy_is_not_undone_if_its_source_is_overwritten(
//  CHECK-SAME:   %[[X:.+]]: memref<64xf32>, %[[Y:.+]]: memref<64xf32>
//       CHECK:   lwk.load %[[X]]
//       CHECK:   lwk.nest
//   CHECK-NOT:   lwk.load %[[X]]
//       CHECK:   lwk.store %{{.+}}, %[[X]]
func.func @a_copy_is_not_undone_if_its_source_is_overwritten(%x: !b, %y: !b) {
  %t = memref.alloc() : !b
  lwk.nest [64] {
    %v = lwk.load %x at #each : !b -> f32
    lwk.store %v, %t at #each : !b
  }
  lwk.nest [64] {
    %v = lwk.load %t at affine_map<(i) -> (63 - i)> : !b -> f32
    lwk.store %v, %x at #each : !b
  }
  return
}

// CHECK-LABEL: func @what_only_a_call_reads_is_kept(
//       CHECK:   lwk.store
//       CHECK:   call @opaque
// PLACE-LABEL: func @what_only_a_call_reads_is_kept(
//  PLACE-NEXT:   memref.alloc() {lwk.offset = 0 : i64}
//  PLACE-NEXT:   memref.alloc() {lwk.offset = 0 : i64}
func.func @what_only_a_call_reads_is_kept(%x: !b) {
  %first = memref.alloc() : !b
  %second = memref.alloc() : !b
  lwk.nest [64] {
    %v = lwk.load %x at #each : !b -> f32
    lwk.store %v, %first at #each : !b
  }
  call @opaque(%first) : (!b) -> ()
  call @opaque(%second) : (!b) -> ()
  return
}

// Their calls never overlap, but only the two inside die with each turn.
// PLACE-LABEL: func @a_buffer_from_outside_lives_through_a_loop(
//       PLACE:   memref.alloc() {lwk.offset = [[#OUTER:]] : i64}
//       PLACE:   memref.alloc() {lwk.offset = [[#256-OUTER]] : i64}
//       PLACE:   memref.alloc() {lwk.offset = [[#256-OUTER]] : i64}
func.func @a_buffer_from_outside_lives_through_a_loop(%n: index) {
  %outer = memref.alloc() : !b
  scf.for %i = %n to %n step %n {
    func.call @opaque(%outer) : (!b) -> ()
    %first = memref.alloc() : !b
    func.call @opaque(%first) : (!b) -> ()
    %second = memref.alloc() : !b
    func.call @opaque(%second) : (!b) -> ()
  }
  return
}

// PLACE-LABEL: func @a_buffer_that_may_have_another_name_lives_throughout(
//       PLACE:   memref.alloc() {lwk.offset = [[#FIRST:]] : i64}
//       PLACE:   memref.alloc() {lwk.offset = [[#256-FIRST]] : i64}
func.func @a_buffer_that_may_have_another_name_lives_throughout(%x: !b, %c: i1) {
  %chosen = memref.alloc() : !b
  %other = memref.alloc() : !b
  %either = arith.select %c, %chosen, %x : !b
  call @opaque(%other) : (!b) -> ()
  call @opaque(%either) : (!b) -> ()
  return
}
