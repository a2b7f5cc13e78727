// A choice by a mask of bytes.

func.func @main(%a: tensor<1x28x28x32xi1>, %b: tensor<1x28x28x32xf32>, %c: tensor<1x28x28x32xf32>) -> tensor<1x28x28x32xf32> {
  %r = lw.select %a, %b, %c
      : (tensor<1x28x28x32xi1>, tensor<1x28x28x32xf32>, tensor<1x28x28x32xf32>) -> tensor<1x28x28x32xf32>
  return %r : tensor<1x28x28x32xf32>
}
