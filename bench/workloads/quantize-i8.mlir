// Float to int8.
// variants: 28=27 | 32=24 | 28=29 32=50
!a = !quant.uniform<i8:f32, 0.0471:-3>

func.func @main(%x: tensor<1x28x28x32xf32>) -> tensor<1x28x28x32x!a> {
  %r = lw.quantize %x : (tensor<1x28x28x32xf32>) -> tensor<1x28x28x32x!a>
  return %r : tensor<1x28x28x32x!a>
}
