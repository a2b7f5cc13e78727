// variants: 20=23 22=25 28=31 30=33 48=40 | 20=19 22=21 28=25 30=27 48=56
func.func @main(%v0: tensor<1x48x20x28xf32>) -> tensor<1x48x22x30xf32> {
  %v1 = lw.pad %v0 pads = [0, 0, 1, 1, 0, 0, 1, 1] mode = reflect : (tensor<1x48x20x28xf32>) -> tensor<1x48x22x30xf32>
  return %v1 : tensor<1x48x22x30xf32>
}
