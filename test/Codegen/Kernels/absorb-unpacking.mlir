// Constants are dequantized inside the contraction that reads them, even without fusion.

// Small constants would be folded, so each BYTES becomes 2048 of them.
// RUN: sed '/lw.constant/{s/BYTES/XXXXXXXX/; s/X/XXXXXXXX/g; s/X/XXXXXXXX/g; s/X/0102033F/g}' %s \
// RUN:   | lanewise-opt --lw-to-linalg --lw-form-kernels --lw-fuse-kernels \
// RUN:   | FileCheck %s --implicit-check-not=lwk.nest

!x = tensor<3x1024xf32>
!w = tensor<2x1024xf32>
!y = tensor<3x2xf32>
!stored = tensor<2x1024x!quant.uniform<i8:f32, 0.3>>
!blocks = tensor<2x2x512xf32>

module attributes {lwk.options = {fusion = false}} {

// CHECK-LABEL: func @one_scale(
//       CHECK:   lwk.nest [3, 2]
//       CHECK:     lwk.reduce add over [1024]
//       CHECK:       lwk.load {{.+}} -> i8
func.func @one_scale(%x: !x) -> !y {
  %q = lw.constant dense<"0xBYTES"> : tensor<2x1024xi8> -> !stored
  %w = lw.dequantize %q : (!stored) -> !w
  %y = lw.matmul %x, %w transpose_rhs : (!x, !w) -> !y
  return %y : !y
}

// CHECK-LABEL: func @blocks_split_the_sum_and_fix_its_order(
//       CHECK:   lwk.nest [3, 2]
//       CHECK:     lwk.reduce add over [2, 512] {lw.ordered}
//       CHECK:       lwk.load {{.+}} -> i8
func.func @blocks_split_the_sum_and_fix_its_order(%x: !x) -> !y {
  %q = lw.constant dense<"0xBYTES"> : tensor<2x2x512xi8>
  %scales = lw.constant dense<[[[0.1], [0.2]], [[0.3], [0.4]]]> : tensor<2x2x1xf32>
  %wide = lw.cast %q : (tensor<2x2x512xi8>) -> !blocks
  %scaled = lw.mul %wide, %scales : (!blocks, tensor<2x2x1xf32>) -> !blocks
  %w = lw.reshape %scaled : (!blocks) -> !w
  %y = lw.matmul %x, %w transpose_rhs : (!x, !w) -> !y
  return %y : !y
}

// CHECK-LABEL: func @an_input_is_dequantized_once(
//       CHECK:   lwk.nest [2, 1024]
//       CHECK:   lwk.nest [3, 2]
func.func @an_input_is_dequantized_once(%x: !x, %q: !stored) -> !y {
  %w = lw.dequantize %q : (!stored) -> !w
  %y = lw.matmul %x, %w transpose_rhs : (!x, !w) -> !y
  return %y : !y
}

}
