// RUN: lanewise-opt %s --split-input-file --verify-diagnostics

func.func @no_broadcast(%a: tensor<2x3xf32>, %b: tensor<3x2xf32>) {
  // expected-error @+1 {{shapes [2, 3] and [3, 2] do not broadcast}}
  %0 = lw.add %a, %b : (tensor<2x3xf32>, tensor<3x2xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @open_size_never_broadcasts(%a: tensor<?xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{shapes [?] and [3] do not broadcast}}
  %0 = lw.add %a, %b : (tensor<?xf32>, tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @result_shape(%a: tensor<2x1xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{gives shape [2, 3], but its result has [2, 1]}}
  %0 = lw.add %a, %b : (tensor<2x1xf32>, tensor<3xf32>) -> tensor<2x1xf32>
  return
}

// -----

func.func @floats_do_not_mix(%a: tensor<f32>, %b: tensor<f16>) {
  // expected-error @+1 {{cannot turn 'f16' elements into 'f32'}}
  %0 = lw.add %a, %b : (tensor<f32>, tensor<f16>) -> tensor<f32>
  return
}

// -----

!q = !quant.uniform<i8:f32, 0.5>
func.func @kinds_do_not_mix(%a: tensor<i8>, %b: tensor<!q>) {
  // expected-error @+1 {{cannot turn 'i8' elements into}}
  %0 = lw.mul %a, %b : (tensor<i8>, tensor<!q>) -> tensor<!q>
  return
}

// -----

func.func @kind(%a: tensor<i32>) {
  // expected-error @+1 {{does not take 'i32'; it takes floats, 8- and 16-bit types quantized per tensor}}
  %0 = lw.exp %a : (tensor<i32>) -> tensor<i32>
  return
}

// -----

!rows = !quant.uniform<i8:f32:0, {0.5, 0.25}>
func.func @per_axis(%a: tensor<2x!rows>, %b: tensor<2x!rows>) {
  // expected-error @+1 {{it takes floats, integers, 8- and 16-bit types quantized per tensor}}
  %0 = lw.add %a, %b : (tensor<2x!rows>, tensor<2x!rows>) -> tensor<2x!rows>
  return
}

// -----

!q16 = !quant.uniform<i16:f32, 0.5>
func.func @div_16_bits(%a: tensor<!q16>, %b: tensor<!q16>) {
  // expected-error @+1 {{it takes floats, integers, 8-bit types quantized per tensor}}
  %0 = lw.div %a, %b : (tensor<!q16>, tensor<!q16>) -> tensor<!q16>
  return
}

// -----

!q = !quant.uniform<i8:f32, 0.5>
!r = !quant.uniform<i8:f32, 0.25:1>
func.func @min_keeps_scale(%a: tensor<!q>, %b: tensor<!r>) {
  // expected-error @+1 {{cannot turn}}
  %0 = lw.min %a, %b : (tensor<!q>, tensor<!r>) -> tensor<!q>
  return
}

// -----

func.func @add_c1_plain(%a: tensor<i16>, %b: tensor<i16>) {
  // expected-error @+1 {{power_of_two needs quantized types with zero points of 0}}
  %0 = lw.add %a, %b power_of_two : (tensor<i16>, tensor<i16>) -> tensor<i16>
  return
}

// -----

!q16 = !quant.uniform<i16:f32, 0.5>
!fine = !quant.uniform<i16:f32, 0.125>
func.func @sub_c1_finer_result(%a: tensor<!q16>, %b: tensor<!fine>) {
  // expected-error @+1 {{would shift right by -2, outside [0, 31]}}
  %0 = lw.sub %a, %b power_of_two : (tensor<!q16>, tensor<!fine>) -> tensor<!fine>
  return
}

// -----

func.func @compare_c1(%a: tensor<i8>, %b: tensor<ui8>) {
  // expected-error @+1 {{cannot compare 'i8' with 'ui8'}}
  %0 = lw.compare eq %a, %b : (tensor<i8>, tensor<ui8>) -> tensor<i1>
  return
}

// -----

func.func @compare_c2(%a: tensor<i8>, %b: tensor<i8>) {
  // expected-error @+1 {{gives i1, not 'i8'}}
  %0 = lw.compare eq %a, %b : (tensor<i8>, tensor<i8>) -> tensor<i8>
  return
}

// -----

func.func @select_c1(%a: tensor<i8>, %b: tensor<f32>, %c: tensor<f32>) {
  // expected-error @+1 {{needs a condition of i1, not 'i8'}}
  %0 = lw.select %a, %b, %c : (tensor<i8>, tensor<f32>, tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @select_c2(%a: tensor<i1>, %b: tensor<f32>, %c: tensor<f16>) {
  // expected-error @+1 {{cannot turn 'f16' elements into 'f32'}}
  %0 = lw.select %a, %b, %c : (tensor<i1>, tensor<f32>, tensor<f16>) -> tensor<f32>
  return
}

// -----

func.func @clamp_c1(%a: tensor<f32>) {
  // expected-error @+1 {{needs min <= max}}
  %0 = lw.clamp %a min = 2.0 max = 1.0 : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @clamp_c1_nan(%a: tensor<f32>) {
  // expected-error @+1 {{needs min <= max}}
  %0 = lw.clamp %a min = 0x7FF8000000000000 : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @quantize_c1(%a: tensor<f32>) {
  // expected-error @+1 {{turns floats into quantized values, not 'f32' into 'i8'}}
  %0 = lw.quantize %a : (tensor<f32>) -> tensor<i8>
  return
}

// -----

func.func @dequantize_c1(%a: tensor<i8>) {
  // expected-error @+1 {{turns quantized values into floats}}
  %0 = lw.dequantize %a : (tensor<i8>) -> tensor<f32>
  return
}

// -----

!q = !quant.uniform<i8:f32, 0.5>
func.func @requantize_c1(%a: tensor<!q>) {
  // expected-error @+1 {{turns quantized values into quantized values}}
  %0 = lw.requantize %a : (tensor<!q>) -> tensor<i8>
  return
}

// -----

!rows = !quant.uniform<i8:f32:0, {0.5, 0.25}>
!columns = !quant.uniform<i8:f32:1, {0.5, 0.25}>
func.func @requantize_c2(%a: tensor<2x2x!rows>) {
  // expected-error @+1 {{cannot move the scales from axis 0 to axis 1}}
  %0 = lw.requantize %a : (tensor<2x2x!rows>) -> tensor<2x2x!columns>
  return
}

// -----

!q = !quant.uniform<i8:f32, 0.5>
func.func @cast_c1(%a: tensor<!q>) {
  // expected-error @+1 {{turns plain values into plain values}}
  %0 = lw.cast %a : (tensor<!q>) -> tensor<f32>
  return
}

// -----

!q = !quant.uniform<i8:f32, 0.5>
func.func @bitcast_c1_width(%a: tensor<!q>) {
  // expected-error @+1 {{cannot read 8 bits as 16}}
  %0 = lw.bitcast %a : (tensor<!q>) -> tensor<i16>
  return
}

// -----

func.func @bitcast_c1_float(%a: tensor<f32>) {
  // expected-error @+1 {{turns stored integers into stored integers}}
  %0 = lw.bitcast %a : (tensor<f32>) -> tensor<i32>
  return
}

// -----

func.func @rescale_c1(%a: tensor<i8>) {
  // expected-error @+1 {{has 200 in input_zero_point, outside [-128, 127]}}
  %0 = lw.rescale %a multipliers = [1] shifts = [1] input_zero_point = 200
      : (tensor<i8>) -> tensor<i8>
  return
}

// -----

func.func @rescale_c2(%a: tensor<3xi8>) {
  // expected-error @+1 {{has 2 multipliers for shape [3]}}
  %0 = lw.rescale %a multipliers = [1, 1] shifts = [1, 1] : (tensor<3xi8>) -> tensor<3xi8>
  return
}

// -----

func.func @rescale_c3(%a: tensor<i8>) {
  // expected-error @+1 {{has 63 in shifts, outside [1, 62]}}
  %0 = lw.rescale %a multipliers = [1] shifts = [63] : (tensor<i8>) -> tensor<i8>
  return
}

// -----

func.func @table_c1(%a: tensor<i32>, %b: tensor<256xi8>) {
  // expected-error @+1 {{looks up 8-bit or i16 storage, not 'i32'}}
  %0 = lw.table %a, %b : (tensor<i32>, tensor<256xi8>) -> tensor<i8>
  return
}

// -----

func.func @table_c2(%a: tensor<i8>, %b: tensor<255xi8>) {
  // expected-error @+1 {{needs a table of shape [256], not [255]}}
  %0 = lw.table %a, %b : (tensor<i8>, tensor<255xi8>) -> tensor<i8>
  return
}

// -----

func.func @table_c3(%a: tensor<i16>, %b: tensor<513xi16>) {
  // expected-error @+1 {{interpolates a table of i16 into a result of i32}}
  %0 = lw.table %a, %b : (tensor<i16>, tensor<513xi16>) -> tensor<i16>
  return
}

// -----

func.func @zero_point_low(%a: tensor<f16>, %b: tensor<f32>) {
  // expected-error @+1 {{turns two ends of f32 into a zero point of i8}}
  %0 = lw.zero_point %a, %b : (tensor<f16>, tensor<f32>) -> tensor<i8>
  return
}

// -----

func.func @zero_point_high(%a: tensor<f32>, %b: tensor<f16>) {
  // expected-error @+1 {{turns two ends of f32 into a zero point of i8}}
  %0 = lw.zero_point %a, %b : (tensor<f32>, tensor<f16>) -> tensor<i8>
  return
}

// -----

func.func @zero_point_result(%a: tensor<f32>, %b: tensor<f32>) {
  // expected-error @+1 {{turns two ends of f32 into a zero point of i8}}
  %0 = lw.zero_point %a, %b : (tensor<f32>, tensor<f32>) -> tensor<ui8>
  return
}
