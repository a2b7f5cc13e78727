// The brightest value of each colour.
func.func @main(%preview: tensor<1x240x320x3xui8>) -> (tensor<1x3xui8> {lw.name = "peaks"}) {
  %peaks = lw.reduce max %preview axes = [1, 2] : (tensor<1x240x320x3xui8>) -> tensor<1x3xui8>
  return %peaks : tensor<1x3xui8>
}
