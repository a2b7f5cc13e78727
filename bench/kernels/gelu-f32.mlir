// A transformer's activation.

func.func @main(%x: tensor<1x14x14x32xf32>) -> tensor<1x14x14x32xf32> {
  %r = lw.gelu %x : (tensor<1x14x14x32xf32>) -> tensor<1x14x14x32xf32>
  return %r : tensor<1x14x14x32xf32>
}
