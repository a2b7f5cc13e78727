// RUN: lanewise-opt %s --split-input-file --verify-diagnostics

func.func @sized_c1(%a: tensor<4xf32>, %i: index) {
  // expected-error @+1 {{needs a size for each '?'}}
  %0 = lw.dynamic_reshape %a sizes = [] : (tensor<4xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @dynamic_reshape_c2(%a: tensor<4xf32>, %i: index) {
  // expected-error @+1 {{cannot give the elements of shape [4] shape [5]}}
  %0 = lw.dynamic_reshape %a sizes = [] : (tensor<4xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @dynamic_broadcast_c2(%a: tensor<4xf32>, %i: index) {
  // expected-error @+1 {{cannot broadcast [4] to [?, 1]}}
  %0 = lw.dynamic_broadcast %a sizes = [%i] : (tensor<4xf32>, index) -> tensor<?x1xf32>
  return
}

// -----

func.func @dynamic_slice_c2_starts(%a: tensor<4xf32>, %i: index) {
  // expected-error @+1 {{a start for each axis}}
  %0 = lw.dynamic_slice %a starts = [] sizes = [] : (tensor<4xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @dynamic_slice_c2_stride(%a: tensor<4xf32>, %i: index) {
  // expected-error @+1 {{cannot take stride 0}}
  %0 = lw.dynamic_slice %a starts = [%i] sizes = [] strides = [0] : (tensor<4xf32>, index) -> tensor<2xf32>
  return
}

// -----

func.func @dynamic_slice_c3(%a: tensor<4xf32>, %i: index) {
  // expected-error @+1 {{cannot fit [3] into [4]}}
  %0 = lw.dynamic_slice %a starts = [%i] sizes = [] strides = [2] : (tensor<4xf32>, index) -> tensor<3xf32>
  return
}

// -----

func.func @dynamic_update_c1(%a: tensor<4xf32>, %i: index, %b: tensor<5xf32>) {
  // expected-error @+1 {{cannot fit [5] into [4]}}
  %0 = lw.dynamic_update %a, %b starts = [%i] : (tensor<4xf32>, tensor<5xf32>, index) -> tensor<4xf32>
  return
}

// -----

func.func @iota_c2(%i: index) {
  // expected-error @+1 {{gives i32 or i64 of rank 0 or 1}}
  %0 = lw.iota %i sizes = [] : (index) -> tensor<4xf32>
  return
}

// -----

func.func @index_c1(%a: tensor<4xf32>, %i: index) {
  // expected-error @+1 {{takes an i32 or i64 of rank 0}}
  %0 = lw.index %a : (tensor<4xf32>) -> index
  return
}

// -----

func.func @matmul_c1_open_columns(%a: tensor<2x4xf32>, %b: tensor<4x?xf32>, %c: tensor<?xf32>) {
  // expected-error @+1 {{needs a static size along axis}}
  %0 = lw.matmul %a, %b, %c : (tensor<2x4xf32>, tensor<4x?xf32>, tensor<?xf32>) -> tensor<2x?xf32>
  return
}

// -----

func.func @if_c1(%a: tensor<4xf32>, %i: index) {
  // expected-error @+1 {{needs a tensor<i1> as its condition}}
  lw.if %a { lw.yield } else { lw.yield } : (tensor<4xf32>) -> ()
  return
}

// -----

func.func @if_c2(%a: tensor<4xf32>, %i: index, %c: tensor<i1>) {
  // expected-error @+1 {{must yield the types of its results}}
  %0 = lw.if %c { lw.yield %a : tensor<4xf32> } else { lw.yield } : (tensor<i1>) -> tensor<4xf32>
  return
}

// -----

func.func @loop_c1(%a: tensor<4xf32>, %i: index) {
  // expected-error @+1 {{a body that takes an index and then those}}
  %0 = lw.loop %i inits = [%a] { lw.yield %a : tensor<4xf32> } : (index, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @loop_c2(%a: tensor<4xf32>, %i: index) {
  // expected-error @+1 {{needs a tensor<i1> as its condition}}
  %0 = lw.loop %i while inits = [%a] {
  ^body(%turn: index, %x: tensor<4xf32>):
    lw.yield %x : tensor<4xf32>
  } : (index, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @call_c1(%a: tensor<4xf32>, %i: index) {
  // expected-error @+1 {{needs a C identifier as its function}}
  %0 = lw.call "a b"(%a) : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @call_c2(%a: tensor<4xf32>, %i: index) {
  // expected-error @+1 {{takes static shapes}}
  %0 = lw.call "f"(%a) : (tensor<4xf32>) -> tensor<?xf32>
  return
}
