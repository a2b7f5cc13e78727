// RUN: lanewise-random-graphs --configuration=host %s

// Stored values, and here the zero point, may lie outside a narrow range.
!q = !quant.uniform<i8<-20:30>:f32, 0.5:100>
func.func @main(%x: tensor<1x2x2x1x!q> {test.value = dense<[[[[-128], [-90]], [[127], [99]]]]> : tensor<1x2x2x1xi8>},
                %none: tensor<0x!q> {test.value = dense<> : tensor<0xi8>})
    -> (tensor<1x2x2x1x!q>, tensor<1x2x2x1x!q>, tensor<1x2x3x1x!q>, tensor<1x2x3x1x!q>,
        tensor<1x2x1x1x!q>, tensor<1x3x3x1x!q>, tensor<1x2x1x!q>, tensor<!q>) {
  %0 = lw.requantize %x : (tensor<1x2x2x1x!q>) -> tensor<1x2x2x1x!q>
  %1 = lw.clamp %x : (tensor<1x2x2x1x!q>) -> tensor<1x2x2x1x!q>
  %2 = lw.pad %x pads = [0, 0, 1, 0, 0, 0, 0, 0] : (tensor<1x2x2x1x!q>) -> tensor<1x2x3x1x!q>
  %3 = lw.pool max %x window = [1, 1] pads = [0, 1, 0, 0] : (tensor<1x2x2x1x!q>) -> tensor<1x2x3x1x!q>
  %4 = lw.pool average %x window = [1, 2] : (tensor<1x2x2x1x!q>) -> tensor<1x2x1x1x!q>
  %5 = lw.resize bilinear %x : (tensor<1x2x2x1x!q>) -> tensor<1x3x3x1x!q>
  %6 = lw.reduce max %x axes = [2] : (tensor<1x2x2x1x!q>) -> tensor<1x2x1x!q>
  %7 = lw.reduce min %none axes = [0] : (tensor<0x!q>) -> tensor<!q>
  return %0, %1, %2, %3, %4, %5, %6, %7
      : tensor<1x2x2x1x!q>, tensor<1x2x2x1x!q>, tensor<1x2x3x1x!q>, tensor<1x2x3x1x!q>,
        tensor<1x2x1x1x!q>, tensor<1x3x3x1x!q>, tensor<1x2x1x!q>, tensor<!q>
}
