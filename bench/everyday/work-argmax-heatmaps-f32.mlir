// variants: 560=713 | 560=475
func.func @main(%v0: tensor<560x17xf32>) -> tensor<17xi32> {
  %v1 = lw.arg_reduce max %v0 axis = 0 : (tensor<560x17xf32>) -> tensor<17xi32>
  return %v1 : tensor<17xi32>
}
