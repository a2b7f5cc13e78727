// variants: 20=23 28=31 48=40 96=80 | 20=19 28=25 48=56 96=112
!u = !quant.uniform<u8:f32, 0.0393:121>
!x = !quant.uniform<u8:f32, 0.0213:7>
func.func @main(%v0: tensor<1x20x28x48x!x>, %v1: tensor<1x20x28x48x!x>) -> tensor<1x20x28x96x!u> {
  %v2 = lw.concat %v0, %v1 axis = 3 : (tensor<1x20x28x48x!x>, tensor<1x20x28x48x!x>) -> tensor<1x20x28x96x!u>
  return %v2 : tensor<1x20x28x96x!u>
}
