// Layers that are raised to `lw`, in each order of axes.
#all = affine_map<(n, c, h, w) -> (n, c, h, w)>
#parallel = {indexing_maps = [#all], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
!x = tensor<2x4x5x6xf32>
!w = tensor<4x3x2x3xf32>
!up = tensor<2x3x11x16xf32>
!grouped = tensor<2x2x3x2x4xf32>
!pooled = tensor<2x4x3x3xf32>
!q = tensor<1x6x7x4xi8>
!depthwise = tensor<1x2x5x4x2xi32>
!product = tensor<6x7x3xi32>

func.func @main(%x: !x, %w: !w, %bias: tensor<3xf32>, %g: tensor<2x3x2x2x2xf32>, %q: !q,
                %taps: tensor<3x2x4x2xi8>, %m: tensor<6x4x3xi8>, %start: !product)
    -> (!up, !up, !grouped, !pooled, !pooled, tensor<2x5x1xf32>, !depthwise, !product, !x) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32

  // A transposed convolution, as torch-mlir writes it and with the weights as they are.
  %blank = tensor.empty() : tensor<3x4x2x3xf32>
  %mirrored = linalg.generic #parallel outs(%blank : tensor<3x4x2x3xf32>) {
  ^bb0(%out: f32):
    %o = linalg.index 0 : index
    %i = linalg.index 1 : index
    %h = linalg.index 2 : index
    %v = linalg.index 3 : index
    %row = arith.subi %c1, %h : index
    %column = arith.subi %c2, %v : index
    %element = tensor.extract %w[%i, %o, %row, %column] : !w
    linalg.yield %element : f32
  } -> tensor<3x4x2x3xf32>
  %turned = linalg.transpose ins(%w : !w) outs(%blank : tensor<3x4x2x3xf32>) permutation = [1, 0, 2, 3]
  %zeros = arith.constant dense<0.0> : tensor<2x4x12x20xf32>
  %spread = tensor.insert_slice %x into %zeros[0, 0, 2, 1] [2, 4, 5, 6] [1, 1, 2, 3]
      : !x into tensor<2x4x12x20xf32>
  %room = tensor.empty() : !up
  %biases = linalg.broadcast ins(%bias : tensor<3xf32>) outs(%room : !up) dimensions = [0, 2, 3]
  %up = linalg.conv_2d_nchw_fchw {dilations = dense<[1, 2]> : vector<2xi64>}
      ins(%spread, %mirrored : tensor<2x4x12x20xf32>, tensor<3x4x2x3xf32>) outs(%biases : !up) -> !up
  %again = linalg.conv_2d_nchw_fchw {dilations = dense<[1, 2]> : vector<2xi64>}
      ins(%spread, %turned : tensor<2x4x12x20xf32>, tensor<3x4x2x3xf32>) outs(%up : !up) -> !up

  %groups = tensor.expand_shape %x [[0], [1, 2], [3], [4]] output_shape [2, 2, 2, 5, 6]
      : !x into tensor<2x2x2x5x6xf32>
  %nothing = arith.constant dense<0.0> : !grouped
  %grouped = linalg.conv_2d_ngchw_gfchw
      {strides = dense<[2, 1]> : vector<2xi64>, dilations = dense<[1, 2]> : vector<2xi64>}
      ins(%groups, %g : tensor<2x2x2x5x6xf32>, tensor<2x3x2x2x2xf32>) outs(%nothing : !grouped) -> !grouped

  %window = tensor.empty() : tensor<3x3xf32>
  %bare = tensor.empty() : !pooled
  %starts = linalg.fill ins(%lowest : f32) outs(%bare : !pooled) -> !pooled
  %none = linalg.fill ins(%zero : f32) outs(%bare : !pooled) -> !pooled
  %edged = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 0] {
  ^bb0(%n: index, %c: index, %h: index, %v: index):
    tensor.yield %lowest : f32
  } : !x to tensor<2x4x7x7xf32>
  %max = linalg.pooling_nchw_max {strides = dense<2> : vector<2xi64>}
      ins(%edged, %window : tensor<2x4x7x7xf32>, tensor<3x3xf32>) outs(%starts : !pooled) -> !pooled
  %framed = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 0] {
  ^bb0(%n: index, %c: index, %h: index, %v: index):
    tensor.yield %zero : f32
  } : !x to tensor<2x4x7x7xf32>
  %sum = linalg.pooling_nchw_sum {strides = dense<2> : vector<2xi64>}
      ins(%framed, %window : tensor<2x4x7x7xf32>, tensor<3x3xf32>) outs(%none : !pooled) -> !pooled
  %empty = arith.constant dense<0.0> : tensor<2x5x1xf32>
  %rows = linalg.generic {indexing_maps = [#all, affine_map<(n, c, h, w) -> (n, h, 0)>],
                          iterator_types = ["parallel", "reduction", "parallel", "reduction"]}
      ins(%x : !x) outs(%empty : tensor<2x5x1xf32>) {
  ^bb0(%in: f32, %out: f32):
    %next = arith.addf %in, %out : f32
    linalg.yield %next : f32
  } -> tensor<2x5x1xf32>

  %from = arith.constant 3 : i32
  %weights_from = arith.constant -2 : i32
  %naught = arith.constant dense<0> : !depthwise
  %depthwise = linalg.depthwise_conv_2d_nhwc_hwcm_q
      {strides = dense<[2, 1]> : vector<2xi64>, dilations = dense<[1, 2]> : vector<2xi64>}
      ins(%q, %taps, %from, %weights_from : !q, tensor<3x2x4x2xi8>, i32, i32)
      outs(%naught : !depthwise) -> !depthwise
  %matrices = tensor.collapse_shape %q [[0, 1], [2], [3]] : !q into tensor<6x7x4xi8>
  %product = linalg.quantized_batch_matmul
      ins(%matrices, %m, %from, %weights_from : tensor<6x7x4xi8>, tensor<6x4x3xi8>, i32, i32)
      outs(%start : !product) -> !product

  // The first select keeps a NaN, and the second drops it.
  %two = arith.constant 2.0 : f32
  %held = linalg.map ins(%x : !x) outs(%x : !x) (%in: f32, %out: f32) {
    %above = arith.cmpf ugt, %in, %zero : f32
    %raised = arith.select %above, %in, %zero : f32
    %below = arith.cmpf olt, %raised, %two : f32
    %lowered = arith.select %below, %raised, %two : f32
    linalg.yield %lowered : f32
  }
  return %up, %again, %grouped, %max, %sum, %rows, %depthwise, %product, %held
      : !up, !up, !grouped, !pooled, !pooled, tensor<2x5x1xf32>, !depthwise, !product, !x
}
