// A residual addition with three different scales.
// variants: 28=27 | 32=24 | 28=29 32=50
!a = !quant.uniform<i8:f32, 0.0471:-3>
!b = !quant.uniform<i8:f32, 0.0613:7>
!c = !quant.uniform<i8:f32, 0.0817:2>

func.func @main(%a: tensor<1x28x28x32x!a>, %b: tensor<1x28x28x32x!b>) -> tensor<1x28x28x32x!c> {
  %r = lw.add %a, %b : (tensor<1x28x28x32x!a>, tensor<1x28x28x32x!b>) -> tensor<1x28x28x32x!c>
  return %r : tensor<1x28x28x32x!c>
}
