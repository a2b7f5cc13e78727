// variants: 60=66 112=100 | 60=52 112=136
!u = !quant.uniform<u8:f32, 0.0393:121>
func.func @main(%v0: tensor<1x60x112x3x!u>) -> tensor<1x3x!u> {
  %v1 = lw.reduce mean %v0 axes = [1, 2] : (tensor<1x60x112x3x!u>) -> tensor<1x3x!u>
  return %v1 : tensor<1x3x!u>
}
