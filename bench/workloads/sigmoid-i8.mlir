// A quantized activation.
// variants: 28=27 | 32=24 | 28=29 32=50
!a = !quant.uniform<i8:f32, 0.0471:-3>
!g = !quant.uniform<i8:f32, 0.00390625:-128>

func.func @main(%x: tensor<1x28x28x32x!a>) -> tensor<1x28x28x32x!g> {
  %r = lw.sigmoid %x : (tensor<1x28x28x32x!a>) -> tensor<1x28x28x32x!g>
  return %r : tensor<1x28x28x32x!g>
}
