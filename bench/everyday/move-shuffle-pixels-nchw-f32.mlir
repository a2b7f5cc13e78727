// variants: 20=23 28=31 | 20=19 28=25
func.func @main(%v0: tensor<3x3x20x28xf32>) -> tensor<20x3x28x3xf32> {
  %v1 = lw.transpose %v0 permutation = [2, 0, 3, 1] : (tensor<3x3x20x28xf32>) -> tensor<20x3x28x3xf32>
  return %v1 : tensor<20x3x28x3xf32>
}
