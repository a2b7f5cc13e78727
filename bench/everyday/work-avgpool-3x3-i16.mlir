// variants: 20=23 28=31 48=40 | 20=19 28=25 48=56
!s = !quant.uniform<i16:f32, 0.000413>
func.func @main(%v0: tensor<1x20x28x48x!s>) -> tensor<1x20x28x48x!s> {
  %v1 = lw.pool average %v0 window = [3, 3] pads = [1, 1, 1, 1] : (tensor<1x20x28x48x!s>) -> tensor<1x20x28x48x!s>
  return %v1 : tensor<1x20x28x48x!s>
}
