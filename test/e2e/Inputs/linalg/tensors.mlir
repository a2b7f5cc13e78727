// Tensor ops that no kernel has.
!x = tensor<6x10xf32>
!wide = tensor<13x40xf32>

func.func @main(%x: !x, %base: !wide)
    -> (!wide, !wide, !x, tensor<9x13xf32>, tensor<8x10xf32>, !x, tensor<60xf32>) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zeros = arith.constant dense<0.0> : !wide
  %spread = tensor.insert_slice %x into %zeros[1, 2] [6, 10] [2, 4] : !x into !wide
  %square = arith.mulf %base, %base : !wide
  %woven = tensor.insert_slice %x into %square[7, 11] [6, 10] [1, 3] : !x into !wide
  %generated = tensor.generate {
  ^bb0(%i: index, %j: index):
    %column = arith.muli %j, %c4 : index
    %element = tensor.extract %base[%i, %column] : !wide
    tensor.yield %element : f32
  } : !x
  %fill = tensor.extract %base[%c1, %c4] : !wide
  %padded = tensor.pad %x low[1, 0] high[2, 3] {
  ^bb0(%i: index, %j: index):
    tensor.yield %fill : f32
  } : !x to tensor<9x13xf32>
  %framed = tensor.pad %x low[1, 0] high[1, 0] {
  ^bb0(%i: index, %j: index):
    %element = tensor.extract %base[%i, %j] : !wide
    tensor.yield %element : f32
  } : !x to tensor<8x10xf32>
  %changed = tensor.insert %fill into %generated[%c4, %c1] : !x
  %blank = tensor.empty() : tensor<60xf32>
  %flat = linalg.generic {
      indexing_maps = [affine_map<(i) -> (i mod 6, i floordiv 6)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x : !x) outs(%blank : tensor<60xf32>) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  } -> tensor<60xf32>
  return %spread, %woven, %generated, %padded, %framed, %changed, %flat
      : !wide, !wide, !x, tensor<9x13xf32>, tensor<8x10xf32>, !x, tensor<60xf32>
}
