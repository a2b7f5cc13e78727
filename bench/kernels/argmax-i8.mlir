// Each pixel's best of 21 classes.

func.func @main(%x: tensor<32x32x21xi8>) -> tensor<32x32xi32> {
  %r = lw.arg_reduce max %x axis = 2 : (tensor<32x32x21xi8>) -> tensor<32x32xi32>
  return %r : tensor<32x32xi32>
}
