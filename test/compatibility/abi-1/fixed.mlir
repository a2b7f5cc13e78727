!q = !quant.uniform<i8:f32, 0.5:-3>

func.func @main(%image: tensor<1x4x4x8x!q>) -> (tensor<1x2x2x8xf32> {lw.name = "peaks"}) {
  %peaks = lw.pool max %image window = [2, 2] strides = [2, 2]
      : (tensor<1x4x4x8x!q>) -> tensor<1x2x2x8x!q>
  %real = lw.dequantize %peaks : (tensor<1x2x2x8x!q>) -> tensor<1x2x2x8xf32>
  return %real : tensor<1x2x2x8xf32>
}
