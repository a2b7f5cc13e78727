// variants: 20=23 28=31 | 20=19 28=25
func.func @main(%v0: tensor<1x17x20x28xf32>) -> tensor<1x17x20x28xf32> {
  %v1 = lw.pool max %v0 window = [3, 3] pads = [1, 1, 1, 1] layout = channels_first : (tensor<1x17x20x28xf32>) -> tensor<1x17x20x28xf32>
  return %v1 : tensor<1x17x20x28xf32>
}
