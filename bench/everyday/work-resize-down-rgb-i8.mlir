// variants: 37=41 57=55 60=66 112=100 | 37=32 57=75 60=52 112=136
!a = !quant.uniform<i8:f32, 0.0471:-9>
func.func @main(%v0: tensor<1x60x112x3x!a>) -> tensor<1x37x57x3x!a> {
  %v1 = lw.resize bilinear %v0 half_pixel : (tensor<1x60x112x3x!a>) -> tensor<1x37x57x3x!a>
  return %v1 : tensor<1x37x57x3x!a>
}
