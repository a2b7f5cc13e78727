// RUN: lanewise-opt %s --split-input-file --verify-diagnostics

func.func @rank_limit(%a: tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32>) {
  // expected-error @+1 {{operand #0 has rank 17; the limit is 16}}
  %0 = lw.neg %a : (tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32>) -> tensor<f32>
  return
}

// -----

func.func @size_limit(%a: tensor<0x4294967296x4294967296xf32>) {
  // expected-error @+1 {{has more than 2^40 elements}}
  %0 = lw.neg %a : (tensor<0x4294967296x4294967296xf32>) -> tensor<f32>
  return
}

// -----

func.func @encoding(%a: tensor<2xf32, "sparse">) {
  // expected-error @+1 {{only dense tensors are supported}}
  %0 = lw.neg %a : (tensor<2xf32, "sparse">) -> tensor<2xf32>
  return
}

// -----

func.func @element(%a: tensor<2xf32>) {
  // expected-error @+1 {{result #0 has unsupported element type 'f64'}}
  %0 = lw.neg %a : (tensor<2xf32>) -> tensor<2xf64>
  return
}

// -----

func.func @storage(%a: tensor<2x!quant.uniform<i4:f32, 0.5>>) {
  // expected-error @+1 {{has storage i4; use i8, u8, i16, u16 or i32}}
  %0 = lw.dequantize %a : (tensor<2x!quant.uniform<i4:f32, 0.5>>) -> tensor<2xf32>
  return
}

// -----

!nan = !quant.uniform<i8:f32, 0x7FF8000000000000>
func.func @scale_is_nan(%a: tensor<2x!nan>) {
  // expected-error @+1 {{a scale must be positive and finite}}
  %0 = lw.dequantize %a : (tensor<2x!nan>) -> tensor<2xf32>
  return
}

// -----

func.func @scale_is_zero_as_f32(%a: tensor<2x!quant.uniform<i8:f64, 1.0e-60>>) {
  // expected-error @+1 {{has scale 0}}
  %0 = lw.dequantize %a : (tensor<2x!quant.uniform<i8:f64, 1.0e-60>>) -> tensor<2xf32>
  return
}

// -----

func.func @scale_is_infinite_as_f32(%a: tensor<2x!quant.uniform<i8:f64, 1.0e60>>) {
  // expected-error @+1 {{a scale must be positive and finite}}
  %0 = lw.dequantize %a : (tensor<2x!quant.uniform<i8:f64, 1.0e60>>) -> tensor<2xf32>
  return
}

// -----

func.func @zero_point(%a: tensor<2x!quant.uniform<i8:f32, 0.5:300>>) {
  // expected-error @+1 {{has zero point 300, outside its storage [-128, 127]}}
  %0 = lw.dequantize %a : (tensor<2x!quant.uniform<i8:f32, 0.5:300>>) -> tensor<2xf32>
  return
}

// -----

!rows = !quant.uniform<i8:f32:0, {0.5, 0.25}>
func.func @count_of_scales(%a: tensor<3x!rows>) {
  // expected-error @+1 {{has 2 scales along axis 0, which is not an axis of that size}}
  %0 = lw.dequantize %a : (tensor<3x!rows>) -> tensor<3xf32>
  return
}

// -----

!columns = !quant.uniform<i8:f32:1, {0.5, 0.25}>
func.func @scales_past_last_axis(%a: tensor<2x!columns>) {
  // expected-error @+1 {{has 2 scales along axis 1}}
  %0 = lw.dequantize %a : (tensor<2x!columns>) -> tensor<2xf32>
  return
}

// -----

func.func @constant_c1_storage() {
  // expected-error @+1 {{holds 'tensor<2xi16>', but the result is stored as 'i8'}}
  %0 = lw.constant dense<1> : tensor<2xi16> -> tensor<2xi8>
  return
}

// -----

func.func @constant_c1_shape() {
  // expected-error @+1 {{gives shape [2], but its result has [3]}}
  %0 = lw.constant dense<1> : tensor<2xi8> -> tensor<3xi8>
  return
}

// -----

func.func @constant_c2_missing_resource() {
  // expected-error @+1 {{a resource that holds exactly the tensor's bytes}}
  %0 = lw.constant dense_resource<lost> : tensor<2xi8>
  return
}
