// variants: 560=713 | 560=475
!a = !quant.uniform<i8:f32, 0.0471:-9>
func.func @main(%v0: tensor<560x21x!a>) -> tensor<560xi32> {
  %v1 = lw.arg_reduce max %v0 axis = 1 : (tensor<560x21x!a>) -> tensor<560xi32>
  return %v1 : tensor<560xi32>
}
