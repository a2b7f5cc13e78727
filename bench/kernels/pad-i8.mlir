// A border of zeros.

func.func @main(%x: tensor<1x28x28x24xi8>) -> tensor<1x30x30x24xi8> {
  %r = lw.pad %x pads = [0, 1, 1, 0, 0, 1, 1, 0]
      : (tensor<1x28x28x24xi8>) -> tensor<1x30x30x24xi8>
  return %r : tensor<1x30x30x24xi8>
}
