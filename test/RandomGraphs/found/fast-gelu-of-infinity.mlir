// RUN: lanewise-random-graphs --configuration=host --fast %s

// Minus infinity gives 0 with fast numerics, and NaN stays NaN.
func.func @main(%x: tensor<3xf32> {test.value = dense<[0xFF800000, 0x7F800000, 0x7FC00000]> : tensor<3xf32>})
    -> tensor<3xf32> {
  %0 = lw.gelu %x : (tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}
