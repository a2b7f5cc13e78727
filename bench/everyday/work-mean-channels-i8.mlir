// variants: 20=23 28=31 48=40 | 20=19 28=25 48=56
!a = !quant.uniform<i8:f32, 0.0471:-9>
!c = !quant.uniform<i8:f32, 0.0817:4>
func.func @main(%v0: tensor<1x20x28x48x!a>) -> tensor<1x20x28x!c> {
  %v1 = lw.reduce mean %v0 axes = [3] : (tensor<1x20x28x48x!a>) -> tensor<1x20x28x!c>
  return %v1 : tensor<1x20x28x!c>
}
