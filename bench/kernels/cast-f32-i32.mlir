// Floats to integers.

func.func @main(%x: tensor<1x28x28x32xf32>) -> tensor<1x28x28x32xi32> {
  %r = lw.cast %x : (tensor<1x28x28x32xf32>) -> tensor<1x28x28x32xi32>
  return %r : tensor<1x28x28x32xi32>
}
