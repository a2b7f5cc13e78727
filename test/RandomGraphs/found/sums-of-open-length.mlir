// RUN: lanewise-random-graphs --configuration=host %s

// The bound of a sum or a product needs the number of terms, which these types leave open.
func.func @main(%x: tensor<1x?xf32> {test.value = dense<[[3.647, -0.93, 62.03]]> : tensor<1x3xf32>},
                %y: tensor<?x1xf32> {test.value = dense<[[0.0517], [-93.0], [2.5e-5]]> : tensor<3x1xf32>})
    -> (tensor<1x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<?x1xf32>, tensor<1x?xf32>) {
  %0 = lw.matmul %x, %y : (tensor<1x?xf32>, tensor<?x1xf32>) -> tensor<1x1xf32>
  %1 = lw.reduce product %x axes = [1] : (tensor<1x?xf32>) -> tensor<1xf32>
  %2 = lw.reduce sum %x axes = [1] : (tensor<1x?xf32>) -> tensor<1xf32>
  %3 = lw.l2_normalize %y axis = 0 : (tensor<?x1xf32>) -> tensor<?x1xf32>
  %4 = lw.softmax %x axis = 1 : (tensor<1x?xf32>) -> tensor<1x?xf32>
  return %0, %1, %2, %3, %4
      : tensor<1x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<?x1xf32>, tensor<1x?xf32>
}
