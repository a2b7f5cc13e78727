// The op and the attribute that the folder `lw` lacks. Frozen: see docs/compatibility.md.

func.func @main(%low: tensor<4xf32>, %high: tensor<4xf32>, %x: tensor<2x4xf32>)
    -> (tensor<4xi8>, tensor<2x2xf32>) {
  %0 = lw.zero_point %low, %high : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi8>
  %1 = lw.matmul %x, %x transpose_rhs {lw.ordered} : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x2xf32>
  return %0, %1 : tensor<4xi8>, tensor<2x2xf32>
}
