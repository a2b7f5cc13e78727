// RUN: lanewise-opt %s --split-input-file --verify-diagnostics

func.func @stack_c1_no_input() {
  // expected-error @+1 {{needs at least one input}}
  %0 = lw.stack axis = 0 : () -> tensor<0xf32>
  return
}

// -----

func.func @stack_c1_unequal(%a: tensor<2xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{input #0 has [2] and input #1 has [3]}}
  %0 = lw.stack %a, %b axis = 0 : (tensor<2xf32>, tensor<3xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @stack_c2(%a: tensor<2xf32>) {
  // expected-error @+1 {{axis -3 is out of range: a tensor of rank 2 has axes in [-2, 2)}}
  %0 = lw.stack %a axis = -3 : (tensor<2xf32>) -> tensor<1x2xf32>
  return
}

// -----

func.func @stack_c3(%a: tensor<f32>, %b: tensor<i32>) {
  // expected-error @+1 {{cannot turn 'i32' elements into 'f32'}}
  %0 = lw.stack %a, %b axis = 0 : (tensor<f32>, tensor<i32>) -> tensor<2xf32>
  return
}

// -----

func.func @concat_c1_no_input() {
  // expected-error @+1 {{needs at least one input}}
  %0 = lw.concat axis = 0 : () -> tensor<0xf32>
  return
}

// -----

func.func @concat_c1_unequal(%a: tensor<2x3xf32>, %b: tensor<1x4xf32>) {
  // expected-error @+1 {{differ only along axis 0}}
  %0 = lw.concat %a, %b axis = 0 : (tensor<2x3xf32>, tensor<1x4xf32>) -> tensor<3x3xf32>
  return
}

// -----

!rows = !quant.uniform<i8:f32:0, {0.5, 0.25}>
func.func @concat_c3(%a: tensor<2x1x!rows>) {
  // expected-error @+1 {{does not take types quantized per axis}}
  %0 = lw.concat %a axis = 1 : (tensor<2x1x!rows>) -> tensor<2x1x!rows>
  return
}

// -----

func.func @reshape_c1(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{cannot give the elements of shape [2, 3] shape [5]}}
  %0 = lw.reshape %a : (tensor<2x3xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @reshape_c1_open(%a: tensor<?x3xf32>) {
  // expected-error @+1 {{cannot give the elements of shape [?, 3] shape [?, 2]}}
  %0 = lw.reshape %a : (tensor<?x3xf32>) -> tensor<?x2xf32>
  return
}

// -----

!rows = !quant.uniform<i8:f32:0, {0.5, 0.25}>
!columns = !quant.uniform<i8:f32:1, {0.5, 0.25}>
func.func @reshape_c2(%a: tensor<2x3x!rows>) {
  // expected-error @+1 {{cannot move the scales from axis 0 to axis 1}}
  %0 = lw.reshape %a : (tensor<2x3x!rows>) -> tensor<3x2x!columns>
  return
}

// -----

func.func @transpose_c1(%a: tensor<2x2xf32>) {
  // expected-error @+1 {{[0, 0] is not a permutation of the 2 axes}}
  %0 = lw.transpose %a permutation = [0, 0] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

// -----

!rows = !quant.uniform<i8:f32:0, {0.5, 0.25}>
func.func @transpose_c2(%a: tensor<2x2x!rows>) {
  // expected-error @+1 {{gives '!quant.uniform<i8:f32:1,}}
  %0 = lw.transpose %a permutation = [1, 0] : (tensor<2x2x!rows>) -> tensor<2x2x!rows>
  return
}

// -----

func.func @broadcast_c1(%a: tensor<3xf32>) {
  // expected-error @+1 {{cannot broadcast [3] to [1]}}
  %0 = lw.broadcast %a : (tensor<3xf32>) -> tensor<1xf32>
  return
}

// -----

func.func @broadcast_c1_open(%a: tensor<1xf32>) {
  // expected-error @+1 {{cannot broadcast [1] to [?]}}
  %0 = lw.broadcast %a : (tensor<1xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @slice_c1(%a: tensor<4xf32>) {
  // expected-error @+1 {{needs 1 entries in starts, but has 2}}
  %0 = lw.slice %a starts = [0, 0] sizes = [1] : (tensor<4xf32>) -> tensor<1xf32>
  return
}

// -----

func.func @slice_c2(%a: tensor<4xf32>) {
  // expected-error @+1 {{cannot take 3 elements from index 1 with stride -1 along axis 0 of [4]}}
  %0 = lw.slice %a starts = [1] sizes = [3] strides = [-1] : (tensor<4xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @slice_c2_overflow(%a: tensor<4xf32>) {
  // expected-error @+1 {{cannot take 5 elements}}
  %0 = lw.slice %a starts = [0] sizes = [5] strides = [4611686018427387904]
      : (tensor<4xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @slice_c3(%a: tensor<?xf32>) {
  // expected-error @+1 {{along axis 0 of [?]}}
  %0 = lw.slice %a starts = [0] sizes = [2] : (tensor<?xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @pad_c1(%a: tensor<4xf32>) {
  // expected-error @+1 {{needs 2 entries in pads, but has 1}}
  %0 = lw.pad %a pads = [1] : (tensor<4xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @pad_c2_crop(%a: tensor<4xf32>) {
  // expected-error @+1 {{crops 5 elements from axis 0, which has 4}}
  %0 = lw.pad %a pads = [-5, 3] : (tensor<4xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @pad_c2_empty(%a: tensor<0xf32>) {
  // expected-error @+1 {{has nothing to repeat along axis 0}}
  %0 = lw.pad %a pads = [1, 0] mode = edge : (tensor<0xf32>) -> tensor<1xf32>
  return
}

// -----

func.func @pad_c3(%a: tensor<4xf32>, %b: tensor<1xf32>) {
  // expected-error @+1 {{takes a value only of rank 0, and in constant mode}}
  %0 = lw.pad %a, %b pads = [1, 0] : (tensor<4xf32>, tensor<1xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @gather_c1(%a: tensor<0xf32>, %b: tensor<2xi32>) {
  // expected-error @+1 {{cannot pick from empty axis 0}}
  %0 = lw.gather %a, %b axis = 0 : (tensor<0xf32>, tensor<2xi32>) -> tensor<2xf32>
  return
}

// -----

func.func @gather_c2_range(%a: tensor<2xf32>, %b: tensor<2xi32>) {
  // expected-error @+1 {{has 1 in batch_dims, outside [0, 0]}}
  %0 = lw.gather %a, %b axis = 0 batch_dims = 1 : (tensor<2xf32>, tensor<2xi32>) -> tensor<2xf32>
  return
}

// -----

func.func @gather_c2_sizes(%a: tensor<2x4xf32>, %b: tensor<3xi32>) {
  // expected-error @+1 {{has batch axes [2] in its input, but [3] in its indices}}
  %0 = lw.gather %a, %b axis = 1 batch_dims = 1 : (tensor<2x4xf32>, tensor<3xi32>) -> tensor<2xf32>
  return
}

// -----

func.func @gather_c3(%a: tensor<2xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{needs integer indices, not 'f32'}}
  %0 = lw.gather %a, %b axis = 0 : (tensor<2xf32>, tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @gather_nd_c1(%a: tensor<2xf32>, %b: tensor<2xi32>) {
  // expected-error @+1 {{has tuples of 2 indices for 1 axes}}
  %0 = lw.gather_nd %a, %b : (tensor<2xf32>, tensor<2xi32>) -> tensor<f32>
  return
}

// -----

func.func @resize_c1(%a: tensor<1x2x2x3xf32>) {
  // expected-error @+1 {{only axes 1 and 2 of 4 change}}
  %0 = lw.resize nearest %a : (tensor<1x2x2x3xf32>) -> tensor<1x4x4x4xf32>
  return
}

// -----

func.func @resize_c3_flags(%a: tensor<1x2x2x3xf32>) {
  // expected-error @+1 {{takes only one of align_corners and half_pixel}}
  %0 = lw.resize bilinear %a align_corners half_pixel : (tensor<1x2x2x3xf32>) -> tensor<1x4x4x3xf32>
  return
}

// -----

func.func @resize_c3_type(%a: tensor<1x2x2x3xi32>) {
  // expected-error @+1 {{cannot interpolate 'i32'}}
  %0 = lw.resize bilinear %a : (tensor<1x2x2x3xi32>) -> tensor<1x4x4x3xi32>
  return
}
