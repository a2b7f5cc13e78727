// variants: 60=66 112=100 | 60=52 112=136
func.func @main(%v0: tensor<1x60x112x3xui8>) -> tensor<1x60x112x3xui8> {
  %v1 = lw.slice %v0 starts = [0, 0, 0, 2] sizes = [1, 60, 112, 3] strides = [1, 1, 1, -1] : (tensor<1x60x112x3xui8>) -> tensor<1x60x112x3xui8>
  return %v1 : tensor<1x60x112x3xui8>
}
