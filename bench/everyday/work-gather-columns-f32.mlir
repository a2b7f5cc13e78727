// variants: 20=23 | 20=19
func.func @main(%v0: tensor<20x257xf32>, %v1: tensor<96xi32>) -> tensor<20x96xf32> {
  %v2 = lw.gather %v0, %v1 axis = 1 : (tensor<20x257xf32>, tensor<96xi32>) -> tensor<20x96xf32>
  return %v2 : tensor<20x96xf32>
}
