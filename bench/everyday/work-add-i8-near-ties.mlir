// variants: 20=23 28=31 48=40 | 20=19 28=25 48=56
func.func @main(%v0: tensor<1x20x28x48x!quant.uniform<i8:f32, 0.03337:-3>>, %v1: tensor<1x20x28x48x!quant.uniform<i8:f32, 0.0915:7>>) -> tensor<1x20x28x48x!quant.uniform<i8:f32, 0.1093:2>> {
  %v2 = lw.add %v0, %v1 : (tensor<1x20x28x48x!quant.uniform<i8:f32, 0.03337:-3>>, tensor<1x20x28x48x!quant.uniform<i8:f32, 0.0915:7>>) -> tensor<1x20x28x48x!quant.uniform<i8:f32, 0.1093:2>>
  return %v2 : tensor<1x20x28x48x!quant.uniform<i8:f32, 0.1093:2>>
}
