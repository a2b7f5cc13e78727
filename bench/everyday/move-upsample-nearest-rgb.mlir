// variants: 60=66 112=100 120=132 224=200 | 60=52 112=136 120=104 224=272
func.func @main(%v0: tensor<1x60x112x3xui8>) -> tensor<1x120x224x3xui8> {
  %v1 = lw.resize nearest %v0 : (tensor<1x60x112x3xui8>) -> tensor<1x120x224x3xui8>
  return %v1 : tensor<1x120x224x3xui8>
}
