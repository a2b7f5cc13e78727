// variants: 560=713 | 560=475
func.func @main(%v0: tensor<85x560xf32>) -> tensor<560x85xf32> {
  %v1 = lw.transpose %v0 permutation = [1, 0] : (tensor<85x560xf32>) -> tensor<560x85xf32>
  return %v1 : tensor<560x85xf32>
}
