// RUN: awk 'match($0, /BYTES_[0-9]+/) { count = substr($0, RSTART + 6, RLENGTH - 6); \
// RUN:        printf "%%s\"0x01", substr($0, 1, RSTART - 1); while (--count) printf "3C"; \
// RUN:        $0 = "\"" substr($0, RSTART + RLENGTH) } { print }' %s \
// RUN:   | lanewise-opt --split-input-file --lw-winograd --mlir-elide-elementsattrs-if-larger=8 \
// RUN:   | FileCheck %s

// The first command writes out the weights, which must not be splats.

// CHECK-LABEL: func @only_when_fast(
//   CHECK-NOT:   lw.stack
func.func @only_when_fast(%x: tensor<1x16x16x32xf32>) -> tensor<1x16x16x32xf32> {
  %w = lw.constant dense<BYTES_36864> : tensor<32x3x3x32xf32>
  %y = lw.conv %x, %w pads = [1, 1, 1, 1]
      : (tensor<1x16x16x32xf32>, tensor<32x3x3x32xf32>) -> tensor<1x16x16x32xf32>
  return %y : tensor<1x16x16x32xf32>
}

// -----

module attributes {lwk.options = {fast = true}} {

// CHECK-LABEL: func @large_tiles(
//       CHECK:   lw.conv {{.*}} groups = 36 : (tensor<1x4x4x1152xf32>, tensor<1152x1x1x32xf32>, tensor<1152xf32>)
//   CHECK-NOT:   lw.conv
func.func @large_tiles(%x: tensor<1x16x16x32xf32>) -> tensor<1x16x16x32xf32> {
  %w = lw.constant dense<BYTES_36864> : tensor<32x3x3x32xf32>
  %b = lw.constant dense<1.0> : tensor<32xf32>
  %y = lw.conv %x, %w, %b pads = [1, 1, 1, 1]
      : (tensor<1x16x16x32xf32>, tensor<32x3x3x32xf32>, tensor<32xf32>) -> tensor<1x16x16x32xf32>
  return %y : tensor<1x16x16x32xf32>
}

// CHECK-LABEL: func @small_tiles_for_a_small_image(
//       CHECK:   lw.conv {{.*}} groups = 16 : (tensor<1x3x3x640xf32>, tensor<640x1x1x40xf32>)
func.func @small_tiles_for_a_small_image(%x: tensor<1x6x6x40xf32>) -> tensor<1x6x6x40xf32> {
  %w = lw.constant dense<BYTES_57600> : tensor<40x3x3x40xf32>
  %y = lw.conv %x, %w pads = [1, 1, 1, 1]
      : (tensor<1x6x6x40xf32>, tensor<40x3x3x40xf32>) -> tensor<1x6x6x40xf32>
  return %y : tensor<1x6x6x40xf32>
}

// CHECK-LABEL: func @whole_tiles_of_an_open_batch(
//       CHECK:   lw.pad %arg0 pads = [0, 1, 1, 0, 0, 2, 3, 0]
//       CHECK:   groups = 36 : (tensor<?x4x4x1152xf32>
func.func @whole_tiles_of_an_open_batch(%x: tensor<?x15x14x32xf32>) -> tensor<?x15x14x32xf32> {
  %w = lw.constant dense<BYTES_36864> : tensor<32x3x3x32xf32>
  %y = lw.conv %x, %w pads = [1, 1, 1, 1]
      : (tensor<?x15x14x32xf32>, tensor<32x3x3x32xf32>) -> tensor<?x15x14x32xf32>
  return %y : tensor<?x15x14x32xf32>
}

// CHECK-LABEL: func @few_channels(
//   CHECK-NOT:   lw.stack
func.func @few_channels(%x: tensor<1x16x16x3xf32>) -> tensor<1x16x16x32xf32> {
  %w = lw.constant dense<BYTES_3456> : tensor<32x3x3x3xf32>
  %y = lw.conv %x, %w pads = [1, 1, 1, 1]
      : (tensor<1x16x16x3xf32>, tensor<32x3x3x3xf32>) -> tensor<1x16x16x32xf32>
  return %y : tensor<1x16x16x32xf32>
}

// CHECK-LABEL: func @few_pixels(
//   CHECK-NOT:   lw.stack
func.func @few_pixels(%x: tensor<1x2x2x32xf32>) -> tensor<1x2x2x32xf32> {
  %w = lw.constant dense<BYTES_36864> : tensor<32x3x3x32xf32>
  %y = lw.conv %x, %w pads = [1, 1, 1, 1]
      : (tensor<1x2x2x32xf32>, tensor<32x3x3x32xf32>) -> tensor<1x2x2x32xf32>
  return %y : tensor<1x2x2x32xf32>
}

// CHECK-LABEL: func @strided(
//   CHECK-NOT:   lw.stack
func.func @strided(%x: tensor<1x33x33x32xf32>) -> tensor<1x16x16x32xf32> {
  %w = lw.constant dense<BYTES_36864> : tensor<32x3x3x32xf32>
  %y = lw.conv %x, %w strides = [2, 2]
      : (tensor<1x33x33x32xf32>, tensor<32x3x3x32xf32>) -> tensor<1x16x16x32xf32>
  return %y : tensor<1x16x16x32xf32>
}

// CHECK-LABEL: func @dilated(
//   CHECK-NOT:   lw.stack
func.func @dilated(%x: tensor<1x20x20x32xf32>) -> tensor<1x16x16x32xf32> {
  %w = lw.constant dense<BYTES_36864> : tensor<32x3x3x32xf32>
  %y = lw.conv %x, %w dilations = [2, 2]
      : (tensor<1x20x20x32xf32>, tensor<32x3x3x32xf32>) -> tensor<1x16x16x32xf32>
  return %y : tensor<1x16x16x32xf32>
}

// CHECK-LABEL: func @grouped(
//   CHECK-NOT:   lw.stack
func.func @grouped(%x: tensor<1x16x16x64xf32>) -> tensor<1x16x16x32xf32> {
  %w = lw.constant dense<BYTES_36864> : tensor<32x3x3x32xf32>
  %y = lw.conv %x, %w pads = [1, 1, 1, 1] groups = 2
      : (tensor<1x16x16x64xf32>, tensor<32x3x3x32xf32>) -> tensor<1x16x16x32xf32>
  return %y : tensor<1x16x16x32xf32>
}

// CHECK-LABEL: func @another_window(
//   CHECK-NOT:   lw.stack
func.func @another_window(%x: tensor<1x18x17x32xf32>) -> tensor<1x16x16x32xf32> {
  %w = lw.constant dense<BYTES_24576> : tensor<32x3x2x32xf32>
  %y = lw.conv %x, %w strides = [1, 1]
      : (tensor<1x18x17x32xf32>, tensor<32x3x2x32xf32>) -> tensor<1x16x16x32xf32>
  return %y : tensor<1x16x16x32xf32>
}

// CHECK-LABEL: func @not_f32(
//   CHECK-NOT:   lw.stack
func.func @not_f32(%x: tensor<1x16x16x32xf16>) -> tensor<1x16x16x32xf16> {
  %w = lw.constant dense<BYTES_18432> : tensor<32x3x3x32xf16>
  %y = lw.conv %x, %w pads = [1, 1, 1, 1]
      : (tensor<1x16x16x32xf16>, tensor<32x3x3x32xf16>) -> tensor<1x16x16x32xf16>
  return %y : tensor<1x16x16x32xf16>
}

// CHECK-LABEL: func @weights_are_an_input(
//   CHECK-NOT:   lw.stack
func.func @weights_are_an_input(%x: tensor<1x16x16x32xf32>, %w: tensor<32x3x3x32xf32>) -> tensor<1x16x16x32xf32> {
  %y = lw.conv %x, %w pads = [1, 1, 1, 1]
      : (tensor<1x16x16x32xf32>, tensor<32x3x3x32xf32>) -> tensor<1x16x16x32xf32>
  return %y : tensor<1x16x16x32xf32>
}

// CHECK-LABEL: func @weights_are_a_splat(
//   CHECK-NOT:   lw.stack
func.func @weights_are_a_splat(%x: tensor<1x16x16x32xf32>) -> tensor<1x16x16x32xf32> {
  %w = lw.constant dense<1.0> : tensor<32x3x3x32xf32>
  %y = lw.conv %x, %w pads = [1, 1, 1, 1]
      : (tensor<1x16x16x32xf32>, tensor<32x3x3x32xf32>) -> tensor<1x16x16x32xf32>
  return %y : tensor<1x16x16x32xf32>
}

// CHECK-LABEL: func @bias_is_an_input(
//   CHECK-NOT:   lw.stack
func.func @bias_is_an_input(%x: tensor<1x16x16x32xf32>, %b: tensor<32xf32>) -> tensor<1x16x16x32xf32> {
  %w = lw.constant dense<BYTES_36864> : tensor<32x3x3x32xf32>
  %y = lw.conv %x, %w, %b pads = [1, 1, 1, 1]
      : (tensor<1x16x16x32xf32>, tensor<32x3x3x32xf32>, tensor<32xf32>) -> tensor<1x16x16x32xf32>
  return %y : tensor<1x16x16x32xf32>
}

}

// -----

module attributes {lwk.options = {fast = true, half_precision = true}} {

// CHECK-LABEL: func @small_tiles_in_half_precision(
//       CHECK:   lw.conv {{.*}} groups = 16
func.func @small_tiles_in_half_precision(%x: tensor<1x16x16x32xf32>) -> tensor<1x16x16x32xf32> {
  %w = lw.constant dense<BYTES_36864> : tensor<32x3x3x32xf32>
  %y = lw.conv %x, %w pads = [1, 1, 1, 1]
      : (tensor<1x16x16x32xf32>, tensor<32x3x3x32xf32>) -> tensor<1x16x16x32xf32>
  return %y : tensor<1x16x16x32xf32>
}

}
