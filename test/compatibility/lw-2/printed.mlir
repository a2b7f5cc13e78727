module {
  func.func @main(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>, %arg2: tensor<2x4xf32>) -> (tensor<4xi8>, tensor<2x2xf32>) {
    %0 = lw.zero_point %arg0, %arg1 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi8>
    %1 = lw.matmul %arg2, %arg2 transpose_rhs {lw.ordered} : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x2xf32>
    return %0, %1 : tensor<4xi8>, tensor<2x2xf32>
  }
}

