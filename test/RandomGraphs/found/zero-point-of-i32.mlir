// RUN: lanewise-random-graphs %s

// Quantizing adds the zero point before it saturates, and centering saturates.
!q = !quant.uniform<i32:f32, 1.0:-1000000000>
func.func @main(%x: tensor<4xf32> {test.value = dense<[3.0e9, 4.0e9, -2.0e9, 0.5]> : tensor<4xf32>})
    -> (tensor<4x!q>, tensor<4xf32>) {
  %0 = lw.quantize %x : (tensor<4xf32>) -> tensor<4x!q>
  %1 = lw.dequantize %0 : (tensor<4x!q>) -> tensor<4xf32>
  return %0, %1 : tensor<4x!q>, tensor<4xf32>
}
