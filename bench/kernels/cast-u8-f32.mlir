// Bytes to floats.

func.func @main(%x: tensor<1x28x28x32xui8>) -> tensor<1x28x28x32xf32> {
  %r = lw.cast %x : (tensor<1x28x28x32xui8>) -> tensor<1x28x28x32xf32>
  return %r : tensor<1x28x28x32xf32>
}
