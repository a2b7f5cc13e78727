// x * sigmoid(x).
// variants: 28=27 | 32=24 | 28=29 32=50
!a = !quant.uniform<i8:f32, 0.0471:-3>
!g = !quant.uniform<i8:f32, 0.00390625:-128>
!c = !quant.uniform<i8:f32, 0.0251:-117>

func.func @main(%x: tensor<1x28x28x32x!a>) -> tensor<1x28x28x32x!c> {
  %s = lw.sigmoid %x : (tensor<1x28x28x32x!a>) -> tensor<1x28x28x32x!g>
  %r = lw.mul %x, %s : (tensor<1x28x28x32x!a>, tensor<1x28x28x32x!g>) -> tensor<1x28x28x32x!c>
  return %r : tensor<1x28x28x32x!c>
}
