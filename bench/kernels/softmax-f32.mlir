// Attention weights.

func.func @main(%x: tensor<64x100xf32>) -> tensor<64x100xf32> {
  %r = lw.softmax %x axis = 1 : (tensor<64x100xf32>) -> tensor<64x100xf32>
  return %r : tensor<64x100xf32>
}
