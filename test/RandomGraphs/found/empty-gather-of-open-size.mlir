// RUN: lanewise-random-graphs --configuration=host %s

// An empty result takes each open size from the operand that has it.
module {
  func.func @main(%arg0: tensor<?xui32> {test.value = dense<1> : tensor<1xi32>}, %arg1: tensor<1x?x?x0x0x1xf16> {test.value = dense<> : tensor<1x1x1x0x0x1xf16>}) -> tensor<?x?x?x0x0x1xf16> {
    %0 = lw.gather %arg1, %arg0 axis = 0 : (tensor<1x?x?x0x0x1xf16>, tensor<?xui32>) -> tensor<?x?x?x0x0x1xf16>
    return %0 : tensor<?x?x?x0x0x1xf16>
  }
}
