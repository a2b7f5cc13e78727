// A stack on an inner axis.
// variants: 32=31 16=15 | 24=27 | 16=13 24=50

func.func @main(%a: tensor<32x16x24xf32>, %b: tensor<32x16x24xf32>) -> tensor<32x16x2x24xf32> {
  %r = lw.stack %a, %b axis = 2
      : (tensor<32x16x24xf32>, tensor<32x16x24xf32>) -> tensor<32x16x2x24xf32>
  return %r : tensor<32x16x2x24xf32>
}
