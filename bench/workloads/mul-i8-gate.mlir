// A squeeze-and-excite gate over 40 channels.
// variants: 28=27 | 40=24 | 28=29 40=50
!a = !quant.uniform<i8:f32, 0.0471:-3>
!g = !quant.uniform<i8:f32, 0.00390625:-128>
!c = !quant.uniform<i8:f32, 0.0393:2>

func.func @main(%a: tensor<1x28x28x40x!a>, %b: tensor<1x1x1x40x!g>) -> tensor<1x28x28x40x!c> {
  %r = lw.mul %a, %b : (tensor<1x28x28x40x!a>, tensor<1x1x1x40x!g>) -> tensor<1x28x28x40x!c>
  return %r : tensor<1x28x28x40x!c>
}
