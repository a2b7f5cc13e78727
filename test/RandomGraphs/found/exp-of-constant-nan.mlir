// RUN: lanewise-random-graphs --configuration=host --call=threads %s

// NaN goes through an exponential also where LLVM folds it.
module {
  func.func @main() -> tensor<4x7x1xf16> {
    %0 = lw.constant dense<[[[5.960460e-08], [-3.000000e+00], [4.000000e+00], [1.788140e-07], [2.500000e-01], [4.000000e+00], [4.054000e+03]], [[0.000000e+00], [-8.046630e-06], [3.000000e+00], [5.000000e-01], [4.000000e+00], [-1.750000e+00], [-3.893380e-04]], [[1.500000e+00], [3.250000e+00], [2.250000e+00], [1.500000e+00], [6.103520e-05], [0.000000e+00], [-4.620000e+02]], [[0x7E00], [-3.750000e+00], [0xFC00], [-3.250000e+00], [0x7E00], [-2.750000e+00], [1.500000e+00]]]> : tensor<4x7x1xf16>
    %1 = lw.sigmoid %0 : (tensor<4x7x1xf16>) -> tensor<4x7x1xf16>
    return %1 : tensor<4x7x1xf16>
  }
}
