// Every other pixel of every other row.

func.func @main(%x: tensor<128x128xui8>) -> tensor<64x64xui8> {
  %r = lw.slice %x starts = [0, 0] sizes = [64, 64] strides = [2, 2]
      : (tensor<128x128xui8>) -> tensor<64x64xui8>
  return %r : tensor<64x64xui8>
}
