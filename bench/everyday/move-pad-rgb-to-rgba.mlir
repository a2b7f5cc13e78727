// variants: 60=66 112=100 | 60=52 112=136
func.func @main(%v0: tensor<1x60x112x3xui8>) -> tensor<1x60x112x4xui8> {
  %v1 = lw.pad %v0 pads = [0, 0, 0, 0, 0, 0, 0, 1] : (tensor<1x60x112x3xui8>) -> tensor<1x60x112x4xui8>
  return %v1 : tensor<1x60x112x4xui8>
}
