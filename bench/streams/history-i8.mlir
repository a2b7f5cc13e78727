!row = tensor<1x256xi8>
!history = tensor<63x256xi8>

func.func @main(%new: !row, %old: !history {lw.state = dense<0> : !history})
    -> (tensor<256xi8>, !history {lw.state}) {
  %window = lw.concat %old, %new axis = 0 : (!history, !row) -> tensor<64x256xi8>
  %kept = lw.slice %window starts = [1, 0] sizes = [63, 256] : (tensor<64x256xi8>) -> !history
  %peak = lw.reduce max %window axes = [0] : (tensor<64x256xi8>) -> tensor<256xi8>
  return %peak, %kept : tensor<256xi8>, !history
}
