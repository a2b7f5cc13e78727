// Hears three rising tones, each four frames long. A frame holds the loudness of three bands.
!frame = tensor<1x3x!quant.uniform<i8:f32, 0.01>>
!history = tensor<11x3x!quant.uniform<i8:f32, 0.01>>
!window = tensor<12x3x!quant.uniform<i8:f32, 0.01>>
!score = tensor<1x1x!quant.uniform<u8:f32, 0.00390625>>

func.func @main(%features: !frame, %history: !history {lw.state = dense<0> : tensor<11x3xi8>})
    -> (!score {lw.name = "score"}, !history {lw.state}) {
  %window = lw.concat %history, %features axis = 0 : (!history, !frame) -> !window
  %kept = lw.slice %window starts = [1, 0] sizes = [11, 3] : (!window) -> !history

  // Each band counts for its own four frames, and against the others.
  %real = lw.dequantize %window : (!window) -> tensor<12x3xf32>
  %tones = lw.reshape %real : (tensor<12x3xf32>) -> tensor<3x4x3xf32>
  %loudness = lw.reduce sum %tones axes = [1] : (tensor<3x4x3xf32>) -> tensor<3x3xf32>
  %row = lw.reshape %loudness : (tensor<3x3xf32>) -> tensor<1x9xf32>
  %weights = lw.constant dense<[[2.0, -1.0, -1.0, -1.0, 2.0, -1.0, -1.0, -1.0, 2.0]]> : tensor<1x9xf32>
  %bias = lw.constant dense<-13.0> : tensor<1xf32>
  %match = lw.matmul %row, %weights, %bias transpose_rhs
      : (tensor<1x9xf32>, tensor<1x9xf32>, tensor<1xf32>) -> tensor<1x1xf32>
  %chance = lw.sigmoid %match : (tensor<1x1xf32>) -> tensor<1x1xf32>
  %score = lw.quantize %chance : (tensor<1x1xf32>) -> !score
  return %score, %kept : !score, !history
}
