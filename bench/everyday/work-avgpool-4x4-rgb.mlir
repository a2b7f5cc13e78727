// variants: 15=16 28=25 60=66 112=100 | 15=13 28=34 60=52 112=136
!u = !quant.uniform<u8:f32, 0.0393:121>
func.func @main(%v0: tensor<1x60x112x3x!u>) -> tensor<1x15x28x3x!u> {
  %v1 = lw.pool average %v0 window = [4, 4] strides = [4, 4] : (tensor<1x60x112x3x!u>) -> tensor<1x15x28x3x!u>
  return %v1 : tensor<1x15x28x3x!u>
}
