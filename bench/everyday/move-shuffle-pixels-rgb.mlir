// variants: 20=23 112=100 | 20=19 112=136
func.func @main(%v0: tensor<20x112x3x3x3xui8>) -> tensor<20x3x112x3x3xui8> {
  %v1 = lw.transpose %v0 permutation = [0, 2, 1, 3, 4] : (tensor<20x112x3x3x3xui8>) -> tensor<20x3x112x3x3xui8>
  return %v1 : tensor<20x3x112x3x3xui8>
}
