// A ResNet stem's pool.
// variants: 56=53 28=27 | 32=24 | 56=57 28=29 32=50
!a = !quant.uniform<i8:f32, 0.0471:-3>

func.func @main(%x: tensor<1x56x56x32x!a>) -> tensor<1x28x28x32x!a> {
  %r = lw.pool max %x window = [3, 3] strides = [2, 2] pads = [1, 1, 1, 1]
      : (tensor<1x56x56x32x!a>) -> tensor<1x28x28x32x!a>
  return %r : tensor<1x28x28x32x!a>
}
