// RUN: lanewise-opt %s --split-input-file --verify-diagnostics --lw-plan-workspace --lw-lower-abi

!b = memref<64xf32>
func.func @a_choice_of_buffers(%x: !b, %y: !b, %c: i1, %v: f32) {
  %either = arith.select %c, %x, %y : !b
  lwk.nest [64] {
    // expected-error @+1 {{takes a buffer that may be one of several}}
    lwk.store %v, %either at affine_map<(i) -> (i)> : !b
  }
  return
}

// -----

!b = memref<64xf32>
func.func @a_load_after_a_store(%x: !b, %y: !b, %v: f32) {
  lwk.nest [64] {
    lwk.store %v, %x at affine_map<(i) -> (i)> : !b
    // expected-error @+1 {{must come before the stores to its buffer}}
    %w = lwk.load %x at affine_map<(i) -> (i)> : !b -> f32
    lwk.store %w, %y at affine_map<(i) -> (i)> : !b
  }
  return
}

// -----

!b = memref<64x64xf32>
func.func @a_diagonal_scan(%x: !b) {
  lwk.nest [63, 63] sequential 0 {
    // expected-error @+1 {{may read what another point writes, which lies off the sequential dimension}}
    %v = lwk.load %x at affine_map<(i, j) -> (i, j + 1)> : !b -> f32
    lwk.store %v, %x at affine_map<(i, j) -> (i + 1, j)> : !b
  }
  return
}

// -----

!b = memref<64xf32>
func.func @parts_that_overlap(%x: memref<65xf32>) {
  %from = lwk.part %x from 0 : memref<65xf32> to !b
  %to = lwk.part %x from 1 : memref<65xf32> to !b
  lwk.nest [64] {
    // expected-error @+1 {{needs a sequential nest}}
    %v = lwk.load %from at affine_map<(i) -> (i)> : !b -> f32
    lwk.store %v, %to at affine_map<(i) -> (i)> : !b
  }
  return
}

// -----

func.func @a_part_beyond_the_end(%x: memref<65xf32>) {
  // expected-error @+1 {{must hold elements of its source}}
  %part = lwk.part %x from 2 : memref<65xf32> to memref<64xf32>
  return
}

// -----

!b = memref<64xf32>
func.func private @step(!b, !b)
func.func @a_buffer_for_the_next_turn(%x: !b, %n: index) {
  scf.for %i = %n to %n step %n iter_args(%old = %x) -> !b {
    // expected-error @+1 {{may outlive its turn of the loop}}
    %new = memref.alloc() : !b
    func.call @step(%old, %new) : (!b, !b) -> ()
    scf.yield %new : !b
  }
  return
}

// -----

!b = memref<64xf32>
func.func private @step(!b, !b)
func.func @buffers_that_swap() {
  %a = memref.alloc() : !b
  %b = memref.alloc() : !b
  %n = arith.constant 1 : index
  // expected-error @+1 {{gives a buffer that may be one of several}}
  scf.for %i = %n to %n step %n iter_args(%p = %a, %q = %b) -> (!b, !b) {
    func.call @step(%p, %q) : (!b, !b) -> ()
    scf.yield %q, %p : !b, !b
  }
  return
}
