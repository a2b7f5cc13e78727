// Layers on bytes as JAX writes them: widened, and less a zero point, beforehand.
!image = tensor<1x5x5x8xi32>

func.func @main(%x: tensor<1x5x5x8xi8>, %w: tensor<3x3x8x4xi8>, %a: tensor<5x8xi8>, %b: tensor<8x6xi8>)
    -> (tensor<1x5x5x4xi32>, tensor<5x6xi32>) {
  %zero = arith.constant 0 : i32
  %offset = arith.constant dense<130> : !image
  %wide = arith.extui %x : tensor<1x5x5x8xi8> to !image
  %steps = arith.subi %wide, %offset : !image
  %padded = tensor.pad %steps low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %i: index, %j: index, %c: index):
    tensor.yield %zero : i32
  } : !image to tensor<1x7x7x8xi32>
  %filter = arith.extsi %w : tensor<3x3x8x4xi8> to tensor<3x3x8x4xi32>
  %zeros = arith.constant dense<0> : tensor<1x5x5x4xi32>
  %sums = linalg.conv_2d_nhwc_hwcf ins(%padded, %filter : tensor<1x7x7x8xi32>, tensor<3x3x8x4xi32>)
      outs(%zeros : tensor<1x5x5x4xi32>) -> tensor<1x5x5x4xi32>

  %left = arith.extsi %a : tensor<5x8xi8> to tensor<5x8xi32>
  %start = arith.constant dense<0> : tensor<5x6xi32>
  %product = linalg.matmul ins(%left, %b : tensor<5x8xi32>, tensor<8x6xi8>)
      outs(%start : tensor<5x6xi32>) -> tensor<5x6xi32>
  return %sums, %product : tensor<1x5x5x4xi32>, tensor<5x6xi32>
}
