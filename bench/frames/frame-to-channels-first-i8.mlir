// A change of layout that writes 96 planes at once.
!a = !quant.uniform<i8:f32, 0.0471:-9>
func.func @main(%v0: tensor<1x90x160x96x!a>) -> tensor<1x96x90x160x!a> {
  %v1 = lw.transpose %v0 permutation = [0, 3, 1, 2] : (tensor<1x90x160x96x!a>) -> tensor<1x96x90x160x!a>
  return %v1 : tensor<1x96x90x160x!a>
}
