// variants: 20=23 28=31 48=40 | 20=19 28=25 48=56
!a = !quant.uniform<i8:f32, 0.0471:-9>
func.func @main(%v0: tensor<1x20x28x48x!a>) -> tensor<1x20x28x48x!a> {
  %v1 = lw.pool max %v0 window = [13, 13] pads = [6, 6, 6, 6] : (tensor<1x20x28x48x!a>) -> tensor<1x20x28x48x!a>
  return %v1 : tensor<1x20x28x48x!a>
}
