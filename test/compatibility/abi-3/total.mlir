// Adds the larger of each two rows to a total, which a C function scales.
!total = tensor<4xi32>

func.func @main(%x: tensor<1x?x4xi32>, %old: !total {lw.state = dense<[1, 2, 3, 4]> : !total})
    -> (tensor<1x?x4xi32> {lw.name = "pairs"}, !total {lw.name = "scaled"}, !total {lw.state}) {
  %pairs = lw.pool max %x window = [2] strides = [2] : (tensor<1x?x4xi32>) -> tensor<1x?x4xi32>
  %sum = lw.reduce sum %pairs axes = [0, 1] : (tensor<1x?x4xi32>) -> !total
  %new = lw.add %old, %sum : (!total, !total) -> !total
  %scaled = lw.call "scale"(%new) options = "\0A" : (!total) -> !total
  return %pairs, %scaled, %new : tensor<1x?x4xi32>, !total, !total
}
