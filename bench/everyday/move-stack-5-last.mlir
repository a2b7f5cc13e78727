// variants: 60=66 112=100 | 60=52 112=136
func.func @main(%v0: tensor<1x60x112xui8>, %v1: tensor<1x60x112xui8>, %v2: tensor<1x60x112xui8>, %v3: tensor<1x60x112xui8>, %v4: tensor<1x60x112xui8>) -> tensor<1x60x112x5xui8> {
  %v5 = lw.stack %v0, %v1, %v2, %v3, %v4 axis = 3 : (tensor<1x60x112xui8>, tensor<1x60x112xui8>, tensor<1x60x112xui8>, tensor<1x60x112xui8>, tensor<1x60x112xui8>) -> tensor<1x60x112x5xui8>
  return %v5 : tensor<1x60x112x5xui8>
}
