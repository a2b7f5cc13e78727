// A sum along the outermost axis.

func.func @main(%x: tensor<96x200xf32>) -> tensor<200xf32> {
  %r = lw.reduce sum %x axes = [0] : (tensor<96x200xf32>) -> tensor<200xf32>
  return %r : tensor<200xf32>
}
