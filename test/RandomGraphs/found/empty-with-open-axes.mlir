// RUN: lanewise-random-graphs --configuration=host %s

// The open sizes of an empty result move and broadcast like any others.
func.func @main(%x: tensor<?x?x0xf32> {test.value = dense<> : tensor<2x3x0xf32>},
                %rows: tensor<?x1x0xf32> {test.value = dense<> : tensor<4x1x0xf32>},
                %columns: tensor<?x1xf32> {test.value = dense<1.0> : tensor<5x1xf32>})
    -> (tensor<?x0x?xf32>, tensor<?x?x0xf32>) {
  %0 = lw.transpose %x permutation = [1, 2, 0] : (tensor<?x?x0xf32>) -> tensor<?x0x?xf32>
  %1 = lw.add %columns, %rows : (tensor<?x1xf32>, tensor<?x1x0xf32>) -> tensor<?x?x0xf32>
  return %0, %1 : tensor<?x0x?xf32>, tensor<?x?x0xf32>
}
