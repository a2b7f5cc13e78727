// RUN: lanewise-random-graphs --configuration=baseline-unfused --tiny-caches %s
// lw.clamp gives -3549 at [0, 0], not 0
module {
  func.func @main(%arg0: tensor<1x1xi64> {test.value = dense<-3549> : tensor<1x1xi64>}) -> tensor<1x1xi64> {
    %0 = lw.clamp %arg0 min = 5.000000e-01 max = 5.000000e-01 : (tensor<1x1xi64>) -> tensor<1x1xi64>
    return %0 : tensor<1x1xi64>
  }
}
