// A comparison, which gives a byte for each float.

func.func @main(%a: tensor<1x28x28x32xf32>, %b: tensor<1x28x28x32xf32>) -> tensor<1x28x28x32xi1> {
  %r = lw.compare lt %a, %b
      : (tensor<1x28x28x32xf32>, tensor<1x28x28x32xf32>) -> tensor<1x28x28x32xi1>
  return %r : tensor<1x28x28x32xi1>
}
