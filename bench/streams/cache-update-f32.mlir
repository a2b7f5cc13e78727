!row = tensor<8x1x64xf32>
!cache = tensor<8x256x64xf32>

func.func @main(%new: !row, %at: tensor<i32>, %old: !cache {lw.state = dense<0.0> : !cache})
    -> (!row, !cache {lw.state}) {
  %zero = arith.constant 0 : index
  %position = lw.index %at : (tensor<i32>) -> index
  %cache = lw.dynamic_update %old, %new starts = [%zero, %position, %zero] : (!cache, !row, index, index, index) -> !cache
  %read = lw.dynamic_slice %cache starts = [%zero, %position, %zero] sizes = [] strides = [1, 1, 1] : (!cache, index, index, index) -> !row
  return %read, %cache : !row, !cache
}
