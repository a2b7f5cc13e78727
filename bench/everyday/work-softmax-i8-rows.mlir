// variants: 40=46 112=100 | 40=38 112=136
!a = !quant.uniform<i8:f32, 0.0471:-9>
!p = !quant.uniform<i8:f32, 0.00390625:-128>
func.func @main(%v0: tensor<40x112x!a>) -> tensor<40x112x!p> {
  %v1 = lw.softmax %v0 axis = -1 : (tensor<40x112x!a>) -> tensor<40x112x!p>
  return %v1 : tensor<40x112x!p>
}
