// variants: 20=23 28=31 48=40 | 20=19 28=25 48=56
!a = !quant.uniform<i8:f32, 0.0471:-9>
!b = !quant.uniform<i8:f32, 0.0613:21>
!c = !quant.uniform<i8:f32, 0.0817:4>
func.func @main(%v0: tensor<1x20x28x48x!a>, %v1: tensor<1x20x28x48x!b>) -> tensor<1x20x28x48x!c> {
  %v2 = lw.div %v0, %v1 : (tensor<1x20x28x48x!a>, tensor<1x20x28x48x!b>) -> tensor<1x20x28x48x!c>
  return %v2 : tensor<1x20x28x48x!c>
}
