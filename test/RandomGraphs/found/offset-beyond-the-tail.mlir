// RUN: lanewise-random-graphs --configuration=host %s

// An offset too large to move leaves the tail as it is. That once hung.
func.func @main(%x: tensor<2xui8> {test.value = dense<[0, -1]> : tensor<2xi8>}) -> tensor<2xui8> {
  %large = lw.constant dense<4207548359> : tensor<ui32>
  %0 = lw.sub %x, %large : (tensor<2xui8>, tensor<ui32>) -> tensor<2xui8>
  return %0 : tensor<2xui8>
}
