// variants: 37=41 57=55 60=66 112=100 | 37=32 57=75 60=52 112=136
!u = !quant.uniform<u8:f32, 0.0393:121>
func.func @main(%v0: tensor<1x60x112x3x!u>) -> tensor<1x37x57x3x!u> {
  %v1 = lw.resize nearest %v0 : (tensor<1x60x112x3x!u>) -> tensor<1x37x57x3x!u>
  return %v1 : tensor<1x37x57x3x!u>
}
