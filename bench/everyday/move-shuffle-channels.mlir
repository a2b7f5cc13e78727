// variants: 560=713 | 560=475
!a = !quant.uniform<i8:f32, 0.0471:-9>
func.func @main(%v0: tensor<560x2x29x!a>) -> tensor<560x29x2x!a> {
  %v1 = lw.transpose %v0 permutation = [0, 2, 1] : (tensor<560x2x29x!a>) -> tensor<560x29x2x!a>
  return %v1 : tensor<560x29x2x!a>
}
