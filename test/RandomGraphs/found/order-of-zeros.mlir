// RUN: lanewise-random-graphs %s

// A reciprocal shows that a minimum and a maximum put -0 below +0.
!t = tensor<2xf32>
func.func @main(%x: !t {test.value = dense<[0.0, -0.0]> : !t},
                %y: !t {test.value = dense<[-0.0, 0.0]> : !t}) -> (!t, !t) {
  %min = lw.min %x, %y : (!t, !t) -> !t
  %max = lw.max %x, %y : (!t, !t) -> !t
  %0 = lw.reciprocal %min : (!t) -> !t
  %1 = lw.reciprocal %max : (!t) -> !t
  return %0, %1 : !t, !t
}
