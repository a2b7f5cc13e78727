// A padded window over rows that are each larger than a small core's L1.
func.func @main(%v0: tensor<1x90x160x64xf32>) -> tensor<1x90x160x64xf32> {
  %v1 = lw.pool average %v0 window = [3, 3] pads = [1, 1, 1, 1] : (tensor<1x90x160x64xf32>) -> tensor<1x90x160x64xf32>
  return %v1 : tensor<1x90x160x64xf32>
}
