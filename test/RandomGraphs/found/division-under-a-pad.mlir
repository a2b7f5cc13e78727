// RUN: lanewise-random-graphs %s

// Under a pad, a recomputed division is 0/0, which must not reach the result.
module {
  func.func @main(%arg0: tensor<1x2x4xf32> {test.value = dense<[[[1.750000e+00, 1.750000e+00, 7.500000e-01, 7.500000e-01], [-5.000000e-01, 2.000000e+00, 4.000000e+00, -1.000000e+00]]]> : tensor<1x2x4xf32>}) -> tensor<2x3x6xf32> {
    %0 = lw.l2_normalize %arg0 axis = -1 : (tensor<1x2x4xf32>) -> tensor<1x2x4xf32>
    %1 = lw.pad %0 pads = [0, -1, 3, 1, 2, -1] : (tensor<1x2x4xf32>) -> tensor<2x3x6xf32>
    return %1 : tensor<2x3x6xf32>
  }
}
