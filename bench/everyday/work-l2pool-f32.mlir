// variants: 20=23 28=31 48=40 | 20=19 28=25 48=56
func.func @main(%v0: tensor<1x20x28x48xf32>) -> tensor<1x20x28x48xf32> {
  %v1 = lw.pool l2 %v0 window = [3, 3] pads = [1, 1, 1, 1] : (tensor<1x20x28x48xf32>) -> tensor<1x20x28x48xf32>
  return %v1 : tensor<1x20x28x48xf32>
}
