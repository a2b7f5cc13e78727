// A strided window, as at the start of a detector.
!a = !quant.uniform<i8:f32, 0.0471:-9>
func.func @main(%v0: tensor<1x90x160x96x!a>) -> tensor<1x45x80x96x!a> {
  %v1 = lw.pool max %v0 window = [3, 3] strides = [2, 2] pads = [0, 0, 1, 1] : (tensor<1x90x160x96x!a>) -> tensor<1x45x80x96x!a>
  return %v1 : tensor<1x45x80x96x!a>
}
