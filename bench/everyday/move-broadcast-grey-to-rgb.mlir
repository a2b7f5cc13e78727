// variants: 60=66 112=100 | 60=52 112=136
func.func @main(%v0: tensor<1x60x112x1xui8>) -> tensor<1x60x112x3xui8> {
  %v1 = lw.broadcast %v0 : (tensor<1x60x112x1xui8>) -> tensor<1x60x112x3xui8>
  return %v1 : tensor<1x60x112x3xui8>
}
