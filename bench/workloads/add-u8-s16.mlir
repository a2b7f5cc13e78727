// Saturating addition of mixed integer types.
// variants: 28=27 | 32=24 | 28=29 32=50

func.func @main(%a: tensor<1x28x28x32xui8>, %b: tensor<1x28x28x32xi16>) -> tensor<1x28x28x32xi16> {
  %r = lw.add %a, %b overflow = saturate
      : (tensor<1x28x28x32xui8>, tensor<1x28x28x32xi16>) -> tensor<1x28x28x32xi16>
  return %r : tensor<1x28x28x32xi16>
}
