// variants: 60=66 112=100 | 60=52 112=136
func.func @main(%v0: tensor<1x60x112x1xi1>, %v1: tensor<1x60x112x3xui8>, %v2: tensor<1x60x112x3xui8>) -> tensor<1x60x112x3xui8> {
  %v3 = lw.select %v0, %v1, %v2 : (tensor<1x60x112x1xi1>, tensor<1x60x112x3xui8>, tensor<1x60x112x3xui8>) -> tensor<1x60x112x3xui8>
  return %v3 : tensor<1x60x112x3xui8>
}
