// RUN: lanewise-opt %s --inline --symbol-dce --lw-raise-linalg | FileCheck %s

#all = affine_map<(i, j) -> (i, j)>
#column = affine_map<(i, j) -> (j)>
#by_column = {indexing_maps = [#all, #column, #all], iterator_types = ["parallel", "parallel"]}
!q = tensor<2x2xi8>
!f = tensor<2x2xf32>
!i = tensor<2x2xi32>

func.func private @dequantize(%x: !q, %scales: tensor<2xf32>) -> !f {
  %blank = tensor.empty() : !f
  %zero = arith.constant 3 : i64
  %r = linalg.generic #by_column ins(%x, %scales : !q, tensor<2xf32>) outs(%blank : !f) {
  ^bb0(%in: i8, %scale: f32, %out: f32):
    %wide = arith.extsi %in : i8 to i64
    %steps = arith.subi %wide, %zero : i64
    %real = arith.sitofp %steps : i64 to f32
    %y = arith.mulf %real, %scale : f32
    linalg.yield %y : f32
  } -> !f
  return %r : !f
}

// A fully connected layer with a bias, a ReLU and a rounding to `%scale`.
func.func private @layer(%x: !q, %from: tensor<2xf32>, %scales: tensor<2xf32>, %scale: f32) -> !q {
  %weights = arith.constant dense<[[1, 2], [3, 4]]> : !q
  %bias = arith.constant dense<[0.125, -0.5]> : tensor<2xf32>
  %zeros = arith.constant dense<0.0> : !f
  %a = call @dequantize(%x, %from) : (!q, tensor<2xf32>) -> !f
  %b = call @dequantize(%weights, %scales) : (!q, tensor<2xf32>) -> !f
  %sums = linalg.matmul ins(%a, %b : !f, !f) outs(%zeros : !f) -> !f
  %none = arith.constant 0.0 : f32
  %zero = arith.constant -5.0 : f32
  %low = arith.constant -128.0 : f32
  %high = arith.constant 127.0 : f32
  %r = linalg.generic #by_column ins(%sums, %bias : !f, tensor<2xf32>) outs(%x : !q) {
  ^bb0(%in: f32, %offset: f32, %out: i8):
    %biased = arith.addf %in, %offset : f32
    %above = arith.cmpf ogt, %biased, %none : f32
    %active = arith.select %above, %biased, %none : f32
    %steps = arith.divf %active, %scale : f32
    %whole = math.roundeven %steps : f32
    %moved = arith.addf %whole, %zero : f32
    %raised = arith.maximumf %moved, %low : f32
    %held = arith.minimumf %raised, %high : f32
    %y = arith.fptosi %held : f32 to i8
    linalg.yield %y : i8
  } -> !q
  return %r : !q
}

// CHECK-LABEL: func @layer_in_integers
//       CHECK:   lw.matmul {{.*}} -> tensor<2x2xi32>
//       CHECK:   lw.shift_left
//       CHECK:   lw.rescale {{.*}} shifts = [48, 48] output_zero_point = -5
//       CHECK:   lw.clamp %{{.+}} min = -5.0
//   CHECK-NOT:   xf32>
//       CHECK:   return
func.func @layer_in_integers(%x: !q) -> !q {
  %from = arith.constant dense<0.03> : tensor<2xf32>
  %scales = arith.constant dense<[0.011, 0.007]> : tensor<2xf32>
  %scale = arith.constant 0.013 : f32
  %r = call @layer(%x, %from, %scales, %scale) : (!q, tensor<2xf32>, tensor<2xf32>, f32) -> !q
  return %r : !q
}

// CHECK-LABEL: func @ties_keep_floats
//       CHECK:   lw.matmul {{.*}} -> tensor<2x2xi32>
//       CHECK:   lw.quantize {{.*}} ties_to_even
func.func @ties_keep_floats(%x: !q) -> !q {
  %scales = arith.constant dense<0.25> : tensor<2xf32>
  %scale = arith.constant 0.5 : f32
  %r = call @layer(%x, %scales, %scales, %scale) : (!q, tensor<2xf32>, tensor<2xf32>, f32) -> !q
  return %r : !q
}

// CHECK-LABEL: func @too_few_spare_bits_keep_floats
//       CHECK:   lw.matmul {{.*}} -> tensor<2x2xi32>
//       CHECK:   lw.quantize
func.func @too_few_spare_bits_keep_floats(%x: !q) -> !q {
  %scales = arith.constant dense<0.03> : tensor<2xf32>
  %scale = arith.constant 0.0003 : f32
  %r = call @layer(%x, %scales, %scales, %scale) : (!q, tensor<2xf32>, tensor<2xf32>, f32) -> !q
  return %r : !q
}

// Without bounds on the data, the select might drop a NaN, and is no clamp.
// CHECK-LABEL: func @scales_that_are_inputs
//       CHECK:   lw.matmul {{.*}} -> tensor<2x2xf32>
//       CHECK:   lw.select
func.func @scales_that_are_inputs(%x: !q, %scales: tensor<2xf32>) -> !q {
  %scale = arith.constant 0.013 : f32
  %r = call @layer(%x, %scales, %scales, %scale) : (!q, tensor<2xf32>, tensor<2xf32>, f32) -> !q
  return %r : !q
}

// CHECK-LABEL: func @readers_dequantize_apart
// CHECK-COUNT-2:   lw.dequantize %{{.+}} : (tensor<2x2x!quant.uniform<i8:f32:1, {
//       CHECK:   lw.matmul
//       CHECK:   lw.exp
func.func @readers_dequantize_apart(%x: !q, %y: !f) -> (!f, !f) {
  %scales = arith.constant dense<[0.5, 0.25]> : tensor<2xf32>
  %a = call @dequantize(%x, %scales) : (!q, tensor<2xf32>) -> !f
  %b = linalg.matmul ins(%a, %y : !f, !f) outs(%y : !f) -> !f
  %c = linalg.exp ins(%a : !f) outs(%y : !f) -> !f
  return %b, %c : !f, !f
}

// CHECK-LABEL: func @from_tosa
//       CHECK:   lw.bitcast {{.*}}:7>>
//       CHECK:   lw.matmul
//       CHECK:   lw.rescale %{{.+}} multipliers = [1100000000, 1200000000] shifts = [40, 40]
//  CHECK-SAME:       output_zero_point = 7 double_round
//  CHECK-NEXT:   return
func.func @from_tosa(%x: !q, %w: !q) -> !q {
  %zero = arith.constant 7 : i32
  %none = arith.constant 0 : i32
  %low = arith.constant -128 : i32
  %high = arith.constant 127 : i32
  %shift = arith.constant 40 : i8
  %zeros = arith.constant dense<0> : !i
  %multipliers = arith.constant dense<[1100000000, 1200000000]> : tensor<2xi32>
  %sums = linalg.quantized_matmul ins(%x, %w, %zero, %none : !q, !q, i32, i32) outs(%zeros : !i) -> !i
  %r = linalg.generic #by_column ins(%sums, %multipliers : !i, tensor<2xi32>) outs(%x : !q) {
  ^bb0(%in: i32, %multiplier: i32, %out: i8):
    %scaled = tosa.apply_scale %in, %multiplier, %shift {rounding_mode = DOUBLE_ROUND}
        : (i32, i32, i8) -> i32
    %moved = arith.addi %scaled, %zero : i32
    %raised = arith.maxsi %moved, %low : i32
    %held = arith.minsi %raised, %high : i32
    %y = arith.trunci %held : i32 to i8
    linalg.yield %y : i8
  } -> !q
  return %r : !q
}

// CHECK-LABEL: func @convolution_takes_pad_and_bias
//       CHECK:   lw.conv %arg0, %arg1, %arg2 strides = [2] pads = [1, 2] layout = channels_first
//       CHECK:   linalg.ceil
func.func @convolution_takes_pad_and_bias(%x: tensor<1x2x6xf32>, %w: tensor<4x2x3xf32>,
                                          %bias: tensor<4xf32>) -> tensor<1x4x4xf32> {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[0, 0, 1] high[0, 0, 2] {
  ^bb0(%n: index, %c: index, %i: index):
    tensor.yield %zero : f32
  } : tensor<1x2x6xf32> to tensor<1x2x9xf32>
  %blank = tensor.empty() : tensor<1x4x4xf32>
  %start = linalg.broadcast ins(%bias : tensor<4xf32>) outs(%blank : tensor<1x4x4xf32>) dimensions = [0, 2]
  %sums = linalg.conv_1d_ncw_fcw {strides = dense<2> : tensor<1xi64>}
      ins(%padded, %w : tensor<1x2x9xf32>, tensor<4x2x3xf32>) outs(%start : tensor<1x4x4xf32>)
      -> tensor<1x4x4xf32>
  %r = linalg.ceil ins(%sums : tensor<1x4x4xf32>) outs(%blank : tensor<1x4x4xf32>) -> tensor<1x4x4xf32>
  return %r : tensor<1x4x4xf32>
}

// CHECK-LABEL: func @spread_data_makes_a_transposed_convolution
//   CHECK-NOT:   tensor.insert_slice
//       CHECK:   lw.conv_transpose %arg0, %{{.+}} strides = [2] pads = [1, 0] layout = channels_first
func.func @spread_data_makes_a_transposed_convolution(%x: tensor<1x2x3xf32>, %w: tensor<4x2x3xf32>)
    -> tensor<1x4x6xf32> {
  %zeros = arith.constant dense<0.0> : tensor<1x2x8xf32>
  %start = arith.constant dense<0.0> : tensor<1x4x6xf32>
  %spread = tensor.insert_slice %x into %zeros[0, 0, 1] [1, 2, 3] [1, 1, 2]
      : tensor<1x2x3xf32> into tensor<1x2x8xf32>
  %r = linalg.conv_1d_ncw_fcw ins(%spread, %w : tensor<1x2x8xf32>, tensor<4x2x3xf32>)
      outs(%start : tensor<1x4x6xf32>) -> tensor<1x4x6xf32>
  return %r : tensor<1x4x6xf32>
}

// The first window of the second pool lies in the padding alone.
// CHECK-LABEL: func @pools_take_narrow_pads
//       CHECK:   %[[PADDED:.+]] = lw.pad
//       CHECK:   lw.pool max %arg0 window = [3] pads = [2, 0]
//       CHECK:   lw.pool max %[[PADDED]] window = [2] :
func.func @pools_take_narrow_pads(%x: tensor<1x4x2xi8>, %q: !q, %i: !i)
    -> (tensor<1x4x2xi8>, tensor<1x5x2xi8>, !i) {
  %lowest = arith.constant -128 : i8
  %padded = tensor.pad %x low[0, 2, 0] high[0, 0, 0] {
  ^bb0(%n: index, %w: index, %c: index):
    tensor.yield %lowest : i8
  } : tensor<1x4x2xi8> to tensor<1x6x2xi8>
  %three = tensor.empty() : tensor<3xi8>
  %two = tensor.empty() : tensor<2xi8>
  %short = arith.constant dense<-128> : tensor<1x4x2xi8>
  %long = arith.constant dense<-128> : tensor<1x5x2xi8>
  %a = linalg.pooling_nwc_max ins(%padded, %three : tensor<1x6x2xi8>, tensor<3xi8>)
      outs(%short : tensor<1x4x2xi8>) -> tensor<1x4x2xi8>
  %b = linalg.pooling_nwc_max ins(%padded, %two : tensor<1x6x2xi8>, tensor<2xi8>)
      outs(%long : tensor<1x5x2xi8>) -> tensor<1x5x2xi8>
  %c = linalg.matmul ins(%q, %q : !q, !q) outs(%i : !i) -> !i
  return %a, %b, %c : tensor<1x4x2xi8>, tensor<1x5x2xi8>, !i
}

// CHECK-LABEL: func @float_product_is_no_network
//  CHECK-NEXT:   linalg.matmul
func.func @float_product_is_no_network(%x: !f) -> !f {
  %r = linalg.matmul ins(%x, %x : !f, !f) outs(%x : !f) -> !f
  return %r : !f
}

// CHECK-LABEL: func @open_sizes_stay
//  CHECK-NEXT:   linalg.matmul
func.func @open_sizes_stay(%x: tensor<?x2xi8>, %w: !q, %y: tensor<?x2xi32>) -> tensor<?x2xi32> {
  %r = linalg.matmul ins(%x, %w : tensor<?x2xi8>, !q) outs(%y : tensor<?x2xi32>) -> tensor<?x2xi32>
  return %r : tensor<?x2xi32>
}

// CHECK-LABEL: func @sigmoid_is_one_op
//       CHECK:   lw.sigmoid
//   CHECK-NOT:   lw.exp
//       CHECK:   return
func.func @sigmoid_is_one_op(%x: !q) -> !f {
  %scales = arith.constant dense<0.03> : tensor<2xf32>
  %zeros = arith.constant dense<0.0> : !f
  %one = arith.constant 1.0 : f32
  %a = call @dequantize(%x, %scales) : (!q, tensor<2xf32>) -> !f
  %sums = linalg.matmul ins(%a, %a : !f, !f) outs(%zeros : !f) -> !f
  %r = linalg.map ins(%sums : !f) outs(%zeros : !f) (%in: f32, %out: f32) {
    %negated = arith.negf %in : f32
    %power = math.exp %negated : f32
    %sum = arith.addf %power, %one : f32
    %y = arith.divf %one, %sum : f32
    linalg.yield %y : f32
  }
  return %r : !f
}
