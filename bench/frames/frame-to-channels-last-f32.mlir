// A change of layout that reads 64 planes at once.
func.func @main(%v0: tensor<1x64x90x160xf32>) -> tensor<1x90x160x64xf32> {
  %v1 = lw.transpose %v0 permutation = [0, 2, 3, 1] : (tensor<1x64x90x160xf32>) -> tensor<1x90x160x64xf32>
  return %v1 : tensor<1x90x160x64xf32>
}
