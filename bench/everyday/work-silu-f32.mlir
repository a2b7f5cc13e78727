// variants: 20=23 28=31 48=40 | 20=19 28=25 48=56
func.func @main(%v0: tensor<1x20x28x48xf32>) -> tensor<1x20x28x48xf32> {
  %v1 = lw.sigmoid %v0 : (tensor<1x20x28x48xf32>) -> tensor<1x20x28x48xf32>
  %v2 = lw.mul %v0, %v1 : (tensor<1x20x28x48xf32>, tensor<1x20x28x48xf32>) -> tensor<1x20x28x48xf32>
  return %v2 : tensor<1x20x28x48xf32>
}
