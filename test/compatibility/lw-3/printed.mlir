module {
  func.func @main(%arg0: tensor<?x3xi32>, %arg1: tensor<3xf32>, %arg2: tensor<i32>, %arg3: tensor<i1>, %arg4: tensor<1x3xi32> {lw.state = dense<[[1, 2, 3]]> : tensor<1x3xi32>}) -> (tensor<3xf32>, tensor<?xi32>, tensor<?x3xf32>, tensor<1x3xi32>, tensor<?x3xi32>, tensor<?xi64>, tensor<?x3xi32>, tensor<?x3xi32>, tensor<1x3xi32> {lw.state}) {
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %dim = tensor.dim %arg0, %c0 : tensor<?x3xi32>
    %0 = arith.cmpi sge, %dim, %c2 : index
    cf.assert %0, "two rows"
    %1 = arith.muli %dim, %c3 : index
    %2 = lw.index %arg2 : (tensor<i32>) -> index
    %3 = lw.constant dense<7.500000e-01> : tensor<f32>
    %4 = lw.rem %arg1, %3 : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
    %5 = lw.dynamic_reshape %arg0 sizes = [%1] : (tensor<?x3xi32>, index) -> tensor<?xi32>
    %6 = lw.dynamic_broadcast %arg1 sizes = [%dim] : (tensor<3xf32>, index) -> tensor<?x3xf32>
    %7 = lw.dynamic_slice %arg0 starts = [%2, %c2] sizes = [] strides = [1, -1] : (tensor<?x3xi32>, index, index) -> tensor<1x3xi32>
    %8 = lw.dynamic_update %arg0, %arg4 starts = [%2, %c0] : (tensor<?x3xi32>, tensor<1x3xi32>, index, index) -> tensor<?x3xi32>
    %9 = lw.iota %c2 sizes = [%dim] : (index, index) -> tensor<?xi64>
    %10 = lw.if %arg3 {
      %12 = lw.neg %arg0 : (tensor<?x3xi32>) -> tensor<?x3xi32>
      lw.yield %12 : tensor<?x3xi32>
    } else {
      lw.yield %arg0 : tensor<?x3xi32>
    } : (tensor<i1>) -> tensor<?x3xi32>
    %11:2 = lw.loop %c3 while inits = [%arg3, %arg0] {
    ^bb0(%arg5: index, %arg6: tensor<i1>, %arg7: tensor<?x3xi32>):
      %12 = lw.add %arg7, %arg0 : (tensor<?x3xi32>, tensor<?x3xi32>) -> tensor<?x3xi32>
      lw.yield %arg6, %12 : tensor<i1>, tensor<?x3xi32>
    } : (index, tensor<i1>, tensor<?x3xi32>) -> (tensor<i1>, tensor<?x3xi32>)
    return %4, %5, %6, %7, %8, %9, %10, %11#1, %7 : tensor<3xf32>, tensor<?xi32>, tensor<?x3xf32>, tensor<1x3xi32>, tensor<?x3xi32>, tensor<?xi64>, tensor<?x3xi32>, tensor<?x3xi32>, tensor<1x3xi32>
  }
}

