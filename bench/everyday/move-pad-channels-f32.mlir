// variants: 20=23 28=31 48=40 52=44 | 20=19 28=25 48=56 52=60
func.func @main(%v0: tensor<1x20x28x48xf32>) -> tensor<1x20x28x52xf32> {
  %v1 = lw.pad %v0 pads = [0, 0, 0, 0, 0, 0, 0, 4] : (tensor<1x20x28x48xf32>) -> tensor<1x20x28x52xf32>
  return %v1 : tensor<1x20x28x52xf32>
}
