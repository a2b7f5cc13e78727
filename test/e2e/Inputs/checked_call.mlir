!q = !quant.uniform<i8:f32:1, {0.5:1, 0.25:-2}>

func.func @main(%x: tensor<?x2x!q>) -> tensor<?x2xf32> {
  %y = lw.dequantize %x : (tensor<?x2x!q>) -> tensor<?x2xf32>
  return %y : tensor<?x2xf32>
}
