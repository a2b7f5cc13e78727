// variants: 20=23 28=31 40=46 48=40 56=62 | 20=19 28=25 40=38 48=56 56=50
!a = !quant.uniform<i8:f32, 0.0471:-9>
func.func @main(%v0: tensor<1x20x28x48x!a>) -> tensor<1x40x56x48x!a> {
  %v1 = lw.resize bilinear %v0 half_pixel : (tensor<1x20x28x48x!a>) -> tensor<1x40x56x48x!a>
  return %v1 : tensor<1x40x56x48x!a>
}
