// variants: 48=40 560=713 | 48=56 560=475
func.func @main(%v0: tensor<48x560xf16>) -> tensor<560x48xf16> {
  %v1 = lw.transpose %v0 permutation = [1, 0] : (tensor<48x560xf16>) -> tensor<560x48xf16>
  return %v1 : tensor<560x48xf16>
}
