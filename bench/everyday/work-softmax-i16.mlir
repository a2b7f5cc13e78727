// variants: 20=23 112=100 | 20=19 112=136
!s = !quant.uniform<i16:f32, 0.000413>
!h = !quant.uniform<i16:f32, 0.000030517578125>
func.func @main(%v0: tensor<20x112x!s>) -> tensor<20x112x!h> {
  %v1 = lw.softmax %v0 axis = -1 : (tensor<20x112x!s>) -> tensor<20x112x!h>
  return %v1 : tensor<20x112x!h>
}
