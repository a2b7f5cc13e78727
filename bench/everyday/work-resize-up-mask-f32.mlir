// variants: 20=23 28=31 80=92 112=124 | 20=19 28=25 80=76 112=100
func.func @main(%v0: tensor<1x20x28x1xf32>) -> tensor<1x80x112x1xf32> {
  %v1 = lw.resize bilinear %v0 half_pixel : (tensor<1x20x28x1xf32>) -> tensor<1x80x112x1xf32>
  return %v1 : tensor<1x80x112x1xf32>
}
