// variants: 20=23 128=100 | 20=19 128=136
!a = !quant.uniform<i8:f32, 0.0471:-9>
func.func @main(%v0: tensor<20x128x!a>) -> tensor<20x128x!quant.uniform<i8:f32, 0.0078125>> {
  %v1 = lw.l2_normalize %v0 axis = 1 : (tensor<20x128x!a>) -> tensor<20x128x!quant.uniform<i8:f32, 0.0078125>>
  return %v1 : tensor<20x128x!quant.uniform<i8:f32, 0.0078125>>
}
