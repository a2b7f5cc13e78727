// A quantized addition that broadcasts over height and width.
// variants: 28=27 | 32=24 | 28=29 32=50
!a = !quant.uniform<u8:f32, 0.0471:125>
!b = !quant.uniform<u8:f32, 0.0613:135>
!c = !quant.uniform<u8:f32, 0.0817:130>

func.func @main(%a: tensor<1x28x28x32x!a>, %b: tensor<1x1x1x32x!b>) -> tensor<1x28x28x32x!c> {
  %r = lw.add %a, %b : (tensor<1x28x28x32x!a>, tensor<1x1x1x32x!b>) -> tensor<1x28x28x32x!c>
  return %r : tensor<1x28x28x32x!c>
}
