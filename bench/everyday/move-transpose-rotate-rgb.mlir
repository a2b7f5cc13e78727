// variants: 60=66 112=100 | 60=52 112=136
func.func @main(%v0: tensor<1x60x112x3xui8>) -> tensor<1x112x60x3xui8> {
  %v1 = lw.transpose %v0 permutation = [0, 2, 1, 3] : (tensor<1x60x112x3xui8>) -> tensor<1x112x60x3xui8>
  return %v1 : tensor<1x112x60x3xui8>
}
