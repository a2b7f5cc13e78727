// Adds two quantized frames, then stacks the sum's 2x2 maximum and average.
!left = !quant.uniform<u8:f32, 0.02:128>
!right = !quant.uniform<u8:f32, 0.03:100>
!sum = !quant.uniform<u8:f32, 0.05:112>

func.func @main(%left: tensor<1x16x16x8x!left>, %right: tensor<1x16x16x8x!right>)
    -> (tensor<2x1x8x8x8x!sum> {lw.name = "pooled"}) {
  %sum = lw.add %left, %right
      : (tensor<1x16x16x8x!left>, tensor<1x16x16x8x!right>) -> tensor<1x16x16x8x!sum>
  %max = lw.pool max %sum window = [2, 2] strides = [2, 2]
      : (tensor<1x16x16x8x!sum>) -> tensor<1x8x8x8x!sum>
  %average = lw.pool average %sum window = [2, 2] strides = [2, 2]
      : (tensor<1x16x16x8x!sum>) -> tensor<1x8x8x8x!sum>
  %pooled = lw.stack %max, %average axis = 0
      : (tensor<1x8x8x8x!sum>, tensor<1x8x8x8x!sum>) -> tensor<2x1x8x8x8x!sum>
  return %pooled : tensor<2x1x8x8x8x!sum>
}
