// A sum and a difference stacked on the last axis.
// variants: 64=61 | 64=24 | 64=50

func.func @main(%a: tensor<64x64xf32>, %b: tensor<64x64xf32>) -> tensor<64x64x2xf32> {
  %s = lw.add %a, %b : (tensor<64x64xf32>, tensor<64x64xf32>) -> tensor<64x64xf32>
  %d = lw.sub %a, %b : (tensor<64x64xf32>, tensor<64x64xf32>) -> tensor<64x64xf32>
  %r = lw.stack %s, %d axis = 2 : (tensor<64x64xf32>, tensor<64x64xf32>) -> tensor<64x64x2xf32>
  return %r : tensor<64x64x2xf32>
}
