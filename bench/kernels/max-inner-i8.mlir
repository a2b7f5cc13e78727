// A maximum along the innermost axis.

func.func @main(%x: tensor<96x200xi8>) -> tensor<96xi8> {
  %r = lw.reduce max %x axes = [1] : (tensor<96x200xi8>) -> tensor<96xi8>
  return %r : tensor<96xi8>
}
