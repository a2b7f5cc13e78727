// variants: 20=23 28=31 48=40 | 20=19 28=25 48=56
!x = !quant.uniform<i8:f32, 0.03337:-3>
!y = !quant.uniform<i8:f32, 0.0915:7>
!z = !quant.uniform<i8:f32, 0.1093:2>
func.func @main(%v0: tensor<1x20x28x48x!x>, %v1: tensor<1x20x28x48x!y>) -> tensor<1x20x28x48x!z> {
  %v2 = lw.add %v0, %v1 : (tensor<1x20x28x48x!x>, tensor<1x20x28x48x!y>) -> tensor<1x20x28x48x!z>
  return %v2 : tensor<1x20x28x48x!z>
}
