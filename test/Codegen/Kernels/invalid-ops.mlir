// RUN: lanewise-opt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{extents must be positive}}
  lwk.nest [0] {
  }
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{range must have a beginning, an end and a usual length for each of some dimensions}}
  lwk.nest [4] range %n along [0] about [2] {
  }
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{may hold only one reduction}}
  lwk.nest [4] {
    %r = lwk.reduce add over [2] : f32 {
      %c = arith.constant 0.0 : f32
      lwk.yield %c : f32
    }
    %s = lwk.reduce add over [2] : f32 {
      %c = arith.constant 0.0 : f32
      lwk.yield %c : f32
    }
  }
  return
}

// -----

func.func @f() {
  lwk.nest [4] {
  // expected-error @+1 {{extents must be positive}}
    %r = lwk.reduce add over [0] : f32 {
      %c = arith.constant 0.0 : f32
      lwk.yield %c : f32
    }
  }
  return
}

// -----

func.func @f() {
  lwk.nest [4] {
  // expected-error @+1 {{must yield one term of each result's type}}
    %r = lwk.reduce add over [2] : i32 {
      %c = arith.constant 0.0 : f32
      lwk.yield %c : f32
    }
  }
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @+1 {{must be inside a nest}}
  %x = lwk.load %a at affine_map<(i) -> (i)> : memref<4xf32> -> f32
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  lwk.nest [4] {
  // expected-error @+1 {{takes 2 dimensions, but the point has 1}}
    %x = lwk.load %a at affine_map<(i, j) -> (i)> : memref<4xf32> -> f32
  }
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  lwk.nest [4] {
  // expected-error @+1 {{must be linear in the point}}
    %x = lwk.load %a at affine_map<(i) -> (i mod 2)> : memref<4xf32> -> f32
  }
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  lwk.nest [4] {
  // expected-error @+1 {{map must have one result per dimension of the buffer}}
    %x = lwk.load %a at affine_map<(i) -> (i, i)> : memref<4xf32> -> f32
  }
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  lwk.nest [4] {
  // expected-error @+1 {{must give an element of the buffer}}
    %x = lwk.load %a at affine_map<(i) -> (i)> : memref<4xf32> -> i32
  }
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  lwk.nest [4] {
  // expected-error @+1 {{fill must have the result's type}}
    %x = lwk.load %a at affine_map<(i) -> (i)> within affine_set<(i) : (i >= 0)> else 0 : i32 : memref<4xf32> -> f32
  }
  return
}

// -----

func.func @f() {
  lwk.nest [4] {
  // expected-error @+1 {{guard must hold only inequalities on the point}}
    %x = lwk.inside affine_set<(i) : (i == 0)>
  }
  return
}

// -----

func.func @f() {
  lwk.nest [4] {
  // expected-error @+1 {{map must have one result and no symbols}}
    %x = lwk.index affine_map<(i) -> (i, i)>
  }
  return
}

// -----

!r = vector<16xi8>
func.func @pick_from_five(%x: !r) {
  // expected-error @+1 {{takes one to four registers}}
  %y = lwk.pick %x from %x, %x, %x, %x, %x : !r from !r, !r, !r, !r, !r
  return
}

// -----

func.func @half_a_word(%x: i8) {
  // expected-error @+1 {{needs one operand for each byte of its result}}
  %y = lwk.word %x, %x, %x, %x : i64
  return
}
