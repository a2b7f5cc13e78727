// variants: 20=23 28=31 48=40 60=52 | 20=19 28=25 48=56 60=68
!a = !quant.uniform<i8:f32, 0.0471:-9>
func.func @main(%v0: tensor<1x20x28x48x!a>, %v1: tensor<1x20x28x12x!a>) -> tensor<1x20x28x60x!a> {
  %v2 = lw.concat %v0, %v1 axis = 3 : (tensor<1x20x28x48x!a>, tensor<1x20x28x12x!a>) -> tensor<1x20x28x60x!a>
  return %v2 : tensor<1x20x28x60x!a>
}
