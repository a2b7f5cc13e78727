// A 24-element addition: all overhead.
// variants: 2=3 | 3=5 | 3=7

func.func @main(%a: tensor<2x2x2x3xf32>, %b: tensor<2x2x2x3xf32>) -> tensor<2x2x2x3xf32> {
  %r = lw.add %a, %b : (tensor<2x2x2x3xf32>, tensor<2x2x2x3xf32>) -> tensor<2x2x2x3xf32>
  return %r : tensor<2x2x2x3xf32>
}
