!q = !quant.uniform<i8:f32:1, {0.5:1, 0.25:-2}>

func.func @main(%rows: tensor<?x2x!q>, %bias: tensor<2xf32>) -> tensor<?x2xf32> {
  %real = lw.dequantize %rows : (tensor<?x2x!q>) -> tensor<?x2xf32>
  %sum = lw.add %real, %bias : (tensor<?x2xf32>, tensor<2xf32>) -> tensor<?x2xf32>
  return %sum : tensor<?x2xf32>
}
