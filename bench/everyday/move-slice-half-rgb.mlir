// variants: 56=50 60=66 112=100 | 56=68 60=52 112=136
func.func @main(%v0: tensor<1x60x112x3xui8>) -> tensor<1x60x56x3xui8> {
  %v1 = lw.slice %v0 starts = [0, 0, 0, 0] sizes = [1, 60, 56, 3] strides = [1, 1, 2, 1] : (tensor<1x60x112x3xui8>) -> tensor<1x60x56x3xui8>
  return %v1 : tensor<1x60x56x3xui8>
}
