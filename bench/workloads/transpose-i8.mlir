// NHWC to NCHW.
// variants: 28=27 | 32=24 | 28=29 32=50
!a = !quant.uniform<i8:f32, 0.0471:-3>

func.func @main(%x: tensor<1x28x28x32x!a>) -> tensor<1x32x28x28x!a> {
  %r = lw.transpose %x permutation = [0, 3, 1, 2] : (tensor<1x28x28x32x!a>) -> tensor<1x32x28x28x!a>
  return %r : tensor<1x32x28x28x!a>
}
