// A DenseNet transition's pool.
// variants: 28=27 14=13 | 32=24 | 28=29 32=50

func.func @main(%x: tensor<1x28x28x32xf32>) -> tensor<1x14x14x32xf32> {
  %r = lw.pool average %x window = [2, 2] strides = [2, 2]
      : (tensor<1x28x28x32xf32>) -> tensor<1x14x14x32xf32>
  return %r : tensor<1x14x14x32xf32>
}
