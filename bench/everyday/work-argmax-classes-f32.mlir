// variants: 560=713 | 560=475
func.func @main(%v0: tensor<560x21xf32>) -> tensor<560xi64> {
  %v1 = lw.arg_reduce max %v0 axis = 1 : (tensor<560x21xf32>) -> tensor<560xi64>
  return %v1 : tensor<560xi64>
}
