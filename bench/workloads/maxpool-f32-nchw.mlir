// A channels-first pool.
// variants: 56=55 28=27 | 8=24 56=24 28=12 | 8=5 56=50 28=25

func.func @main(%x: tensor<1x8x56x56xf32>) -> tensor<1x8x28x28xf32> {
  %r = lw.pool max %x window = [2, 2] strides = [2, 2] layout = channels_first
      : (tensor<1x8x56x56xf32>) -> tensor<1x8x28x28xf32>
  return %r : tensor<1x8x28x28xf32>
}
