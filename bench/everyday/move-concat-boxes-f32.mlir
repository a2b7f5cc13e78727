// variants: 560=713 | 560=475
func.func @main(%v0: tensor<560x4xf32>, %v1: tensor<560x1xf32>, %v2: tensor<560x10xf32>) -> tensor<560x15xf32> {
  %v3 = lw.concat %v0, %v1, %v2 axis = 1 : (tensor<560x4xf32>, tensor<560x1xf32>, tensor<560x10xf32>) -> tensor<560x15xf32>
  return %v3 : tensor<560x15xf32>
}
