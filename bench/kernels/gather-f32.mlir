// Rows of an embedding table.

func.func @main(%a: tensor<500x48xf32>, %b: tensor<256xi32>) -> tensor<256x48xf32> {
  %r = lw.gather %a, %b axis = 0 : (tensor<500x48xf32>, tensor<256xi32>) -> tensor<256x48xf32>
  return %r : tensor<256x48xf32>
}
