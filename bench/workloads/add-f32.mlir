// Float addition.
// variants: 28=27 | 32=24 | 28=29 32=50

func.func @main(%a: tensor<1x28x28x32xf32>, %b: tensor<1x28x28x32xf32>) -> tensor<1x28x28x32xf32> {
  %r = lw.add %a, %b : (tensor<1x28x28x32xf32>, tensor<1x28x28x32xf32>) -> tensor<1x28x28x32xf32>
  return %r : tensor<1x28x28x32xf32>
}
