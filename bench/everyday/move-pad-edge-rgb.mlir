// variants: 60=66 64=70 112=100 116=104 | 60=52 64=56 112=136 116=140
func.func @main(%v0: tensor<1x60x112x3xui8>) -> tensor<1x64x116x3xui8> {
  %v1 = lw.pad %v0 pads = [0, 2, 2, 0, 0, 2, 2, 0] mode = edge : (tensor<1x60x112x3xui8>) -> tensor<1x64x116x3xui8>
  return %v1 : tensor<1x64x116x3xui8>
}
