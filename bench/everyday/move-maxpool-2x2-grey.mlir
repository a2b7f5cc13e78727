// variants: 30=33 56=50 60=66 112=100 | 30=26 56=68 60=52 112=136
func.func @main(%v0: tensor<1x60x112x1xui8>) -> tensor<1x30x56x1xui8> {
  %v1 = lw.pool max %v0 window = [2, 2] strides = [2, 2] : (tensor<1x60x112x1xui8>) -> tensor<1x30x56x1xui8>
  return %v1 : tensor<1x30x56x1xui8>
}
