// RUN: lanewise-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{there is no option 'dotproduct'; the flags are fast, fusion}}
module attributes {lwk.options = {dotproduct = true}} {
  func.func private @f()
}

// -----

// expected-error @+1 {{option 'fast' must be true or false}}
module attributes {lwk.options = {fast = "yes"}} {
  func.func private @f()
}

// -----

// expected-error @+1 {{option 'cpu' must be a string}}
module attributes {lwk.options = {cpu = 55}} {
  func.func private @f()
}

// -----

// expected-error @+1 {{lwk.options must be a dictionary}}
func.func private @f() attributes {lwk.options = true}

// -----

// expected-error @+1 {{lwk.machine must be a #lwk.machine}}
func.func private @f() attributes {lwk.machine = "cortex-a55"}

// -----

// expected-error @+1 {{unknown struct parameter name: dotproduct}}
func.func private @f() attributes {lwk.machine = #lwk.machine<dotproduct = true>}

// -----

// expected-error @+2 {{expected 'false' or 'true'}}
// expected-error @+1 {{failed to parse}}
func.func private @f() attributes {lwk.machine = #lwk.machine<neon = no>}

// -----

// expected-error @+1 {{dot_product, half_float and int8_matrix need neon}}
func.func private @f() attributes {lwk.machine = #lwk.machine<neon = false, dot_product = true>}

// -----

// expected-error @+1 {{an instruction must cost something, and a wait cannot be negative}}
#free = #lwk.issue<vector = 0, load = 1, half_load = 1, store = 1, scalar = 1, table = 1, latency = 0, exposure = 0, drain = 0, call = 0>

// -----

// expected-error @+1 {{a level's numbers cannot be negative}}
#early = #lwk.level<latency = -1>

// -----

// expected-error @+1 {{a cache needs both bytes and ways}}
#no_ways = #lwk.level<bytes = 1024>

// -----

// expected-error @+1 {{levels must be ever larger caches, and then the main memory}}
#shrinks = #lwk.memory<levels = [<bytes = 2048, ways = 1>, <bytes = 1024, ways = 1>, <latency = 9>], misses = 1, window = 1, streams = 1>

// -----

// expected-error @+1 {{misses and window must be positive}}
#stuck = #lwk.memory<levels = [<bytes = 1024, ways = 1>, <latency = 9>], misses = 0, window = 1, streams = 1>

// -----

// expected-error @+1 {{unknown struct parameter name: partails}}
#misspelt = #lwk.plan<lanes = 4, partails = 4>

// -----

// expected-error @+2 {{peled}}
// expected-error @+1 {{failed to parse}}
#misspelt = #lwk.loop<dim = 0, step = 1, borders = peled>

// -----

// expected-error @+1 {{a loop's step must be positive}}
#still = #lwk.loop<dim = 0, step = 0>

// -----

// expected-error @+1 {{a loop's step must be positive}}
#still = #lwk.plan<lanes = 4, reduction_steps = [0]>

// -----

// expected-error @+1 {{lanes and partials must be powers of two}}
#odd = #lwk.plan<lanes = 3>

// -----

func.func @dictionary() {
  // expected-error @+1 {{lwk.plan must be a #lwk.plan}}
  lwk.nest [4] attributes {lwk.plan = {lanes = 4}} {
  }
  return
}

// -----

func.func @missing_loop() {
  // expected-error @+1 {{has no loop for dimension 0}}
  lwk.nest [4] attributes {lwk.plan = #lwk.plan<lanes = 4>} {
  }
  return
}

// -----

func.func @extra_loop() {
  // expected-error @+1 {{has no dimension 1}}
  lwk.nest [4] attributes {lwk.plan = #lwk.plan<loops = [<dim = 1, step = 1>], lanes = 4>} {
  }
  return
}

// -----

func.func @across_twice() {
  // expected-error @+1 {{needs lanes across distinct dimensions of it}}
  lwk.nest [4] attributes {lwk.plan = #lwk.plan<loops = [<dim = 0, step = 4>], across = [0, 0], lanes = 4>} {
  }
  return
}

// -----

func.func @no_reduction() {
  // expected-error @+1 {{has a plan that does not fit its reduction}}
  lwk.nest [4] attributes {lwk.plan = #lwk.plan<loops = [<dim = 0, step = 4>], lanes = 4, partials = 4>} {
  }
  return
}

// -----

func.func @no_access() {
  // expected-error @+1 {{has no access 0}}
  lwk.nest [4] attributes {lwk.plan = #lwk.plan<loops = [<dim = 0, step = 4>], lanes = 4, prefetches = [<access = 0, ahead = 64>]>} {
  }
  return
}

// -----

func.func @tile_of_sequential_points() {
  // expected-error @+1 {{must take its sequential dimension point by point}}
  lwk.nest [4] sequential 0 attributes {lwk.plan = #lwk.plan<loops = [<dim = 0, step = 4>], lanes = 4>} {
  }
  return
}

// -----

func.func @sequential_beyond_the_rank() {
  // expected-error @+1 {{has no dimension 1}}
  lwk.nest [4] sequential 1 {
  }
  return
}

// -----

func.func @undeclared_scan(%a: memref<9xf32>) {
  lwk.nest [8] {
    // expected-error @+1 {{may read what another point writes, which needs a sequential nest}}
    %x = lwk.load %a at affine_map<(i) -> (i)> : memref<9xf32> -> f32
    lwk.store %x, %a at affine_map<(i) -> (i + 1)> : memref<9xf32>
  }
  return
}

// -----

// expected-error @+1 {{there is no attribute 'lwk.optoins'}}
func.func private @f() attributes {lwk.optoins = {fast = true}}
