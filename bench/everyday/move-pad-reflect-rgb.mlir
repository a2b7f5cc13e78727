// variants: 60=66 68=74 112=100 120=108 | 60=52 68=60 112=136 120=144
func.func @main(%v0: tensor<1x60x112x3xui8>) -> tensor<1x68x120x3xui8> {
  %v1 = lw.pad %v0 pads = [0, 4, 4, 0, 0, 4, 4, 0] mode = reflect : (tensor<1x60x112x3xui8>) -> tensor<1x68x120x3xui8>
  return %v1 : tensor<1x68x120x3xui8>
}
