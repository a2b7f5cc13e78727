// RUN: lanewise-opt %s --split-input-file --verify-diagnostics

func.func @pool_c1_axes(%a: tensor<1x1xf32>) {
  // expected-error @+1 {{pools over 1 to 3 axes, not 0}}
  %0 = lw.pool max %a window = [] : (tensor<1x1xf32>) -> tensor<1x1xf32>
  return
}

// -----

func.func @pool_c1_rank(%a: tensor<1x4x1xf32>) {
  // expected-error @+1 {{needs an input of rank 4 for a window of 2 axes, but has rank 3}}
  %0 = lw.pool max %a window = [2, 2] : (tensor<1x4x1xf32>) -> tensor<1x3x1xf32>
  return
}

// -----

func.func @pool_c2(%a: tensor<1x4x1xf32>) {
  // expected-error @+1 {{needs 2 entries in pads, but has 1}}
  %0 = lw.pool max %a window = [2] pads = [1] : (tensor<1x4x1xf32>) -> tensor<1x3x1xf32>
  return
}

// -----

func.func @pool_c3_stride(%a: tensor<1x4x1xf32>) {
  // expected-error @+1 {{has 0 in strides, outside [1, 2147483647]}}
  %0 = lw.pool max %a window = [2] strides = [0] : (tensor<1x4x1xf32>) -> tensor<1x3x1xf32>
  return
}

// -----

func.func @pool_c3_span(%a: tensor<1x4x1xf32>) {
  // expected-error @+1 {{spans 4294967297 cells; the limit is 2147483647}}
  %0 = lw.pool max %a window = [65537] dilations = [65536]
      : (tensor<1x4x1xf32>) -> tensor<1x3x1xf32>
  return
}

// -----

func.func @pool_c3_cells(%a: tensor<1x4x4x1xf32>) {
  // expected-error @+1 {{has a window of more than 2147483647 cells}}
  %0 = lw.pool max %a window = [65536, 65536] : (tensor<1x4x4x1xf32>) -> tensor<1x1x1x1xf32>
  return
}

// -----

func.func @pool_c4_too_large(%a: tensor<1x4x1xf32>) {
  // expected-error @+1 {{spans 9 cells, but axis 1 has 4 with its padding}}
  %0 = lw.pool max %a window = [9] : (tensor<1x4x1xf32>) -> tensor<1x1x1xf32>
  return
}

// -----

func.func @pool_c5_l2(%a: tensor<1x4x1xi8>) {
  // expected-error @+1 {{does not take 'i8'}}
  %0 = lw.pool l2 %a window = [1] : (tensor<1x4x1xi8>) -> tensor<1x4x1xi8>
  return
}

// -----

func.func @pool_c5_average(%a: tensor<1x4x1xi64>) {
  // expected-error @+1 {{cannot average integers of more than 32 bits}}
  %0 = lw.pool average %a window = [1] : (tensor<1x4x1xi64>) -> tensor<1x4x1xi64>
  return
}

// -----

func.func @reduce_c1(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{lists axis 1 twice}}
  %0 = lw.reduce sum %a axes = [1, -1] : (tensor<2x3xf32>) -> tensor<2xf32>
  return
}

// -----

!q = !quant.uniform<i8:f32, 0.5>
!r = !quant.uniform<i8:f32, 0.25:1>
func.func @reduce_c2(%a: tensor<2x!q>) {
  // expected-error @+1 {{cannot turn}}
  %0 = lw.reduce max %a axes = [0] : (tensor<2x!q>) -> tensor<!r>
  return
}

// -----

func.func @reduce_c3(%a: tensor<2xi1>) {
  // expected-error @+1 {{does not take 'i1'}}
  %0 = lw.reduce sum %a axes = [0] : (tensor<2xi1>) -> tensor<i1>
  return
}

// -----

func.func @arg_reduce_c1(%a: tensor<0xf32>) {
  // expected-error @+1 {{has 0 in the axis's size, outside [1, 2147483647]}}
  %0 = lw.arg_reduce max %a axis = 0 : (tensor<0xf32>) -> tensor<i32>
  return
}

// -----

!rows = !quant.uniform<i8:f32:0, {0.5, 0.25}>
func.func @arg_reduce_c2_input(%a: tensor<2x!rows>) {
  // expected-error @+1 {{does not take types quantized per axis}}
  %0 = lw.arg_reduce max %a axis = 0 : (tensor<2x!rows>) -> tensor<i32>
  return
}

// -----

func.func @arg_reduce_c2_result(%a: tensor<2xf32>) {
  // expected-error @+1 {{gives i32 or i64, not 'i8'}}
  %0 = lw.arg_reduce max %a axis = 0 : (tensor<2xf32>) -> tensor<i8>
  return
}

// -----

func.func @softmax_c1(%a: tensor<2xf32>) {
  // expected-error @+1 {{axis 1 is out of range}}
  %0 = lw.softmax %a axis = 1 : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

!q = !quant.uniform<i8:f32, 0.5>
func.func @softmax_c2(%a: tensor<2x!q>) {
  // expected-error @+1 {{cannot take beta = -1}}
  %0 = lw.softmax %a axis = 0 beta = -1.0 : (tensor<2x!q>) -> tensor<2x!q>
  return
}

// -----

!q = !quant.uniform<i8:f32, 0.5>
!q16 = !quant.uniform<i16:f32, 0.5>
func.func @softmax_c3(%a: tensor<2x!q16>) {
  // expected-error @+1 {{takes 16-bit storage only from i16 to i16}}
  %0 = lw.softmax %a axis = 0 : (tensor<2x!q16>) -> tensor<2x!q>
  return
}

// -----

!q16 = !quant.uniform<i16:f32, 0.5>
func.func @l2_normalize_c2(%a: tensor<2x!q16>) {
  // expected-error @+1 {{it takes floats, 8-bit types quantized per tensor}}
  %0 = lw.l2_normalize %a axis = 0 : (tensor<2x!q16>) -> tensor<2x!q16>
  return
}

// -----

func.func @conv_c1(%a: tensor<1x4x3xf32>, %b: tensor<2x3xf32>) {
  // expected-error @+1 {{static weights of one rank from 3 to 5, not [1, 4, 3] and [2, 3]}}
  %0 = lw.conv %a, %b : (tensor<1x4x3xf32>, tensor<2x3xf32>) -> tensor<1x4x2xf32>
  return
}

// -----

func.func @conv_c2(%a: tensor<1x4x3xf32>, %b: tensor<2x1x3xf32>) {
  // expected-error @+1 {{has -1 in pads}}
  %0 = lw.conv %a, %b pads = [-1, 0] : (tensor<1x4x3xf32>, tensor<2x1x3xf32>) -> tensor<1x3x2xf32>
  return
}

// -----

func.func @conv_c3(%a: tensor<1x4x3xf32>, %b: tensor<2x1x1xf32>) {
  // expected-error @+1 {{cannot apply weights of shape [2, 1, 1] to 3 channels in 3 groups}}
  %0 = lw.conv %a, %b groups = 3 : (tensor<1x4x3xf32>, tensor<2x1x1xf32>) -> tensor<1x4x2xf32>
  return
}

// -----

func.func @conv_c4(%a: tensor<1x4x3xf32>, %b: tensor<2x1x3xf32>, %c: tensor<3xf32>) {
  // expected-error @+1 {{needs a bias of shape [2], not [3]}}
  %0 = lw.conv %a, %b, %c
      : (tensor<1x4x3xf32>, tensor<2x1x3xf32>, tensor<3xf32>) -> tensor<1x4x2xf32>
  return
}

// -----

func.func @conv_transpose_crops_all(%a: tensor<1x4x3xf32>, %b: tensor<2x1x3xf32>) {
  // expected-error @+1 {{has pads that crop more than all of axis 1}}
  %0 = lw.conv_transpose %a, %b pads = [3, 3]
      : (tensor<1x4x3xf32>, tensor<2x1x3xf32>) -> tensor<1x0x2xf32>
  return
}

// -----

func.func @matmul_c1(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>) {
  // expected-error @+1 {{cannot multiply [2, 3] by transposed [3, 4]}}
  %0 = lw.matmul %a, %b transpose_rhs : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

!q = !quant.uniform<i8:f32, 0.5>
func.func @matmul_c3(%a: tensor<2x2xf32>, %b: tensor<2x2x!q>) {
  // expected-error @+1 {{cannot turn}}
  %0 = lw.matmul %a, %b : (tensor<2x2xf32>, tensor<2x2x!q>) -> tensor<2x2xf32>
  return
}

// -----

!q = !quant.uniform<i8:f32, 0.5>
func.func @matmul_c4_plain_operand(%a: tensor<2x2xi8>, %b: tensor<2x2x!q>) {
  // expected-error @+1 {{cannot take 'i8' in a product that gives}}
  %0 = lw.matmul %a, %b : (tensor<2x2xi8>, tensor<2x2x!q>) -> tensor<2x2x!q>
  return
}

// -----

!q = !quant.uniform<i8:f32, 0.5>
!rows = !quant.uniform<i8:f32:0, {0.5, 0.25}>
func.func @matmul_c4_axis(%a: tensor<2x2x!q>, %b: tensor<2x2x!rows>) {
  // expected-error @+1 {{takes scales per axis only along its weights' axis 1}}
  %0 = lw.matmul %a, %b : (tensor<2x2x!q>, tensor<2x2x!rows>) -> tensor<2x2x!q>
  return
}

// -----

!q = !quant.uniform<i8:f32, 0.5>
func.func @matmul_c4_bias(%a: tensor<2x2x!q>, %b: tensor<2x2x!q>, %c: tensor<2xi8>) {
  // expected-error @+1 {{needs a bias stored as i32 or i64, not 'i8'}}
  %0 = lw.matmul %a, %b, %c : (tensor<2x2x!q>, tensor<2x2x!q>, tensor<2xi8>) -> tensor<2x2x!q>
  return
}
