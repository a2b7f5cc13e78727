// A per-channel bias on three channels.
// variants: 64=61 | 3=5 | 64=37 3=7

func.func @main(%a: tensor<1x64x64x3xf32>, %b: tensor<3xf32>) -> tensor<1x64x64x3xf32> {
  %r = lw.add %a, %b : (tensor<1x64x64x3xf32>, tensor<3xf32>) -> tensor<1x64x64x3xf32>
  return %r : tensor<1x64x64x3xf32>
}
