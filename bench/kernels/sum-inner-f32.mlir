// A sum along the innermost axis.

func.func @main(%x: tensor<96x200xf32>) -> tensor<96xf32> {
  %r = lw.reduce sum %x axes = [1] : (tensor<96x200xf32>) -> tensor<96xf32>
  return %r : tensor<96xf32>
}
