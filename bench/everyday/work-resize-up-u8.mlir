// variants: 10=11 14=15 39=43 55=59 | 10=9 14=12 39=35 55=47
!u = !quant.uniform<u8:f32, 0.0393:121>
func.func @main(%v0: tensor<1x10x14x21x!u>) -> tensor<1x39x55x21x!u> {
  %v1 = lw.resize bilinear %v0 align_corners : (tensor<1x10x14x21x!u>) -> tensor<1x39x55x21x!u>
  return %v1 : tensor<1x39x55x21x!u>
}
