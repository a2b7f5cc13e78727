// Some of the channels.

func.func @main(%x: tensor<1x28x28x32xf32>) -> tensor<1x28x28x20xf32> {
  %r = lw.slice %x starts = [0, 0, 0, 4] sizes = [1, 28, 28, 20]
      : (tensor<1x28x28x32xf32>) -> tensor<1x28x28x20xf32>
  return %r : tensor<1x28x28x20xf32>
}
