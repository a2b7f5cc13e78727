// A mirrored border.

func.func @main(%x: tensor<1x28x28x8xf32>) -> tensor<1x32x32x8xf32> {
  %r = lw.pad %x pads = [0, 2, 2, 0, 0, 2, 2, 0] mode = reflect
      : (tensor<1x28x28x8xf32>) -> tensor<1x32x32x8xf32>
  return %r : tensor<1x32x32x8xf32>
}
