// A classifier's best class.

func.func @main(%x: tensor<8x1000xf32>) -> tensor<8xi32> {
  %r = lw.arg_reduce max %x axis = 1 : (tensor<8x1000xf32>) -> tensor<8xi32>
  return %r : tensor<8xi32>
}
