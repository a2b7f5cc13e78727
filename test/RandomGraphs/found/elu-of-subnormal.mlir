// RUN: lanewise-random-graphs --configuration=baseline %s

// The bound of elu holds whatever its factor.
func.func @main(%x: tensor<3xf32> {test.value = dense<[-1.4e-45, -4.2e-45, -1.0]> : tensor<3xf32>}) -> tensor<3xf32> {
  %0 = lw.elu %x alpha = 4.0e9 : (tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}
