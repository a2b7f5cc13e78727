// Two float frames of 360p. Each byte is used once, so the bus is the limit.
func.func @main(%v0: tensor<1x360x640x3xf32>, %v1: tensor<1x360x640x3xf32>) -> tensor<1x360x640x3xf32> {
  %v2 = lw.add %v0, %v1 : (tensor<1x360x640x3xf32>, tensor<1x360x640x3xf32>) -> tensor<1x360x640x3xf32>
  return %v2 : tensor<1x360x640x3xf32>
}
