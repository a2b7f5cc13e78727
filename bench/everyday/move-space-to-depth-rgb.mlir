// variants: 30=33 56=50 | 30=26 56=68
func.func @main(%v0: tensor<30x2x56x2x3xui8>) -> tensor<30x56x2x2x3xui8> {
  %v1 = lw.transpose %v0 permutation = [0, 2, 1, 3, 4] : (tensor<30x2x56x2x3xui8>) -> tensor<30x56x2x2x3xui8>
  return %v1 : tensor<30x56x2x2x3xui8>
}
