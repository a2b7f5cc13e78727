// variants: 20=23 28=31 48=40 | 20=19 28=25 48=56
!s = !quant.uniform<i16:f32, 0.000413>
!t = !quant.uniform<i16:f32, 0.000731>
func.func @main(%v0: tensor<1x20x28x48x!s>) -> tensor<1x20x28x48x!t> {
  %v1 = lw.gelu %v0 : (tensor<1x20x28x48x!s>) -> tensor<1x20x28x48x!t>
  return %v1 : tensor<1x20x28x48x!t>
}
