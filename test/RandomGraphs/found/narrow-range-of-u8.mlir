// RUN: lanewise-random-graphs --configuration=host %s

// A resize averages stored values, so a narrow range does not limit it.
!q = !quant.uniform<u8<20:130>:f32, 0.5:100>
func.func @main(%x: tensor<1x1x2x1x!q> {test.value = dense<[[[[0], [-1]]]]> : tensor<1x1x2x1xi8>})
    -> tensor<1x2x5x1x!q> {
  %0 = lw.resize bilinear %x half_pixel : (tensor<1x1x2x1x!q>) -> tensor<1x2x5x1x!q>
  return %0 : tensor<1x2x5x1x!q>
}
