// variants: 40=46 | 40=38
func.func @main(%v0: tensor<40x6x32xf32>) -> tensor<6x32x40xf32> {
  %v1 = lw.transpose %v0 permutation = [1, 2, 0] : (tensor<40x6x32xf32>) -> tensor<6x32x40xf32>
  return %v1 : tensor<6x32x40xf32>
}
