// variants: 20=23 28=31 48=40 | 20=19 28=25 48=56
!s = !quant.uniform<i16:f32, 0.000413>
!h = !quant.uniform<i16:f32, 0.000030517578125>
func.func @main(%v0: tensor<1x20x28x48x!s>) -> tensor<1x20x28x48x!h> {
  %v1 = lw.tanh %v0 : (tensor<1x20x28x48x!s>) -> tensor<1x20x28x48x!h>
  return %v1 : tensor<1x20x28x48x!h>
}
