// variants: 20=23 28=31 | 20=19 28=25
func.func @main(%v0: tensor<20x28xf32>, %v1: tensor<20x28xf32>, %v2: tensor<20x28xf32>, %v3: tensor<20x28xf32>, %v4: tensor<20x28xf32>, %v5: tensor<20x28xf32>) -> tensor<20x28x6xf32> {
  %v6 = lw.stack %v0, %v1, %v2, %v3, %v4, %v5 axis = 2 : (tensor<20x28xf32>, tensor<20x28xf32>, tensor<20x28xf32>, tensor<20x28xf32>, tensor<20x28xf32>, tensor<20x28xf32>) -> tensor<20x28x6xf32>
  return %v6 : tensor<20x28x6xf32>
}
