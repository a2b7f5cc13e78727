// variants: 560=713 | 560=475
!a = !quant.uniform<i8:f32, 0.0471:-9>
!p = !quant.uniform<i8:f32, 0.00390625:-128>
func.func @main(%v0: tensor<560x21x!a>) -> tensor<560x21x!p> {
  %v1 = lw.softmax %v0 axis = -1 : (tensor<560x21x!a>) -> tensor<560x21x!p>
  return %v1 : tensor<560x21x!p>
}
