// variants: 20=23 28=31 48=40 | 20=19 28=25 48=56
!c = !quant.uniform<i8:f32, 0.0817:4>
!s = !quant.uniform<i16:f32, 0.000413>
func.func @main(%v0: tensor<1x20x28x48x!s>) -> tensor<1x20x28x48x!c> {
  %v1 = lw.requantize %v0 : (tensor<1x20x28x48x!s>) -> tensor<1x20x28x48x!c>
  return %v1 : tensor<1x20x28x48x!c>
}
