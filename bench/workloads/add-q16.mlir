// Symmetric 16-bit quantized addition.
// variants: 28=27 | 32=24 | 28=29 32=50
!a = !quant.uniform<i16:f32, 0.000184>
!b = !quant.uniform<i16:f32, 0.000245>
!c = !quant.uniform<i16:f32, 0.000319>

func.func @main(%a: tensor<1x28x28x32x!a>, %b: tensor<1x28x28x32x!b>) -> tensor<1x28x28x32x!c> {
  %r = lw.add %a, %b : (tensor<1x28x28x32x!a>, tensor<1x28x28x32x!b>) -> tensor<1x28x28x32x!c>
  return %r : tensor<1x28x28x32x!c>
}
