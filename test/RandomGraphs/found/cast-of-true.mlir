// RUN: lanewise-random-graphs --configuration=host %s

// A cast computes its result, so it gives 0 or 1 even from i1 to i1.
func.func @main(%x: tensor<3xi1> {test.value = dense<[0, 2, -1]> : tensor<3xi8>}) -> tensor<3xi1> {
  %0 = lw.cast %x : (tensor<3xi1>) -> tensor<3xi1>
  return %0 : tensor<3xi1>
}
