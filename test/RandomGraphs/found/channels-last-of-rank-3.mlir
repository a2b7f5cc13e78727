// RUN: lanewise-random-graphs --configuration=host %s

// In rank 3, the turn to channels-last is its own inverse. Each add was once
// turned back and forth for ever.
!t = tensor<1x2x1xf32>
func.func @main(%x: tensor<1x1x2xf32> {test.value = dense<[[[1.0, 2.0]]]> : tensor<1x1x2xf32>},
                %y: !t {test.value = dense<[[[3.0], [4.0]]]> : !t}) -> (!t, tensor<1x2x2xf32>) {
  %first = lw.transpose %x permutation = [0, 2, 1] : (tensor<1x1x2xf32>) -> !t
  %weights = lw.constant dense<[[[1.0], [2.0]], [[3.0], [4.0]]]> : tensor<2x2x1xf32>
  %0 = lw.conv %first, %weights layout = channels_first : (!t, tensor<2x2x1xf32>) -> !t
  %1 = lw.add %0, %y : (!t, !t) -> !t
  %grid = lw.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %2 = lw.add %0, %grid : (!t, tensor<2x2xf32>) -> tensor<1x2x2xf32>
  return %1, %2 : !t, tensor<1x2x2xf32>
}
