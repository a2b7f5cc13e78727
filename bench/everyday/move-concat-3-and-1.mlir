// variants: 60=66 112=100 | 60=52 112=136
func.func @main(%v0: tensor<1x60x112x3xui8>, %v1: tensor<1x60x112x1xui8>) -> tensor<1x60x112x4xui8> {
  %v2 = lw.concat %v0, %v1 axis = 3 : (tensor<1x60x112x3xui8>, tensor<1x60x112x1xui8>) -> tensor<1x60x112x4xui8>
  return %v2 : tensor<1x60x112x4xui8>
}
