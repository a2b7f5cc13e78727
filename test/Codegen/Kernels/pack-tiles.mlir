// The tile follows from the machine, the signs, the rows and the depth.

// DEFINE: %{pack} = lanewise-opt --lw-to-linalg --lw-form-kernels --lw-fuse-kernels --canonicalize \
// DEFINE:   --lw-pack-contractions --canonicalize
// RUN: sed 's/FEATURES/neon = false/' %s | %{pack} | FileCheck %s --check-prefixes=CHECK,PORTABLE
// RUN: sed 's/FEATURES/neon = true/' %s | %{pack} | FileCheck %s --check-prefixes=CHECK,NEON
// RUN: sed 's/FEATURES/dot_product = true/' %s | %{pack} | FileCheck %s --check-prefixes=CHECK,DOT
// RUN: sed 's/FEATURES/dot_product = true, int8_matrix = true/' %s | %{pack} \
// RUN:   | FileCheck %s --check-prefixes=CHECK,MATRIX

module attributes {lwk.options = {FEATURES}} {

// CHECK-LABEL: func @signed(
//    PORTABLE:   over [32] {lwk.tile = "smlal"}
//        NEON:   over [32] {lwk.tile = "smlal"}
//         DOT:   over [8] {lwk.tile = "sdot"}
//      MATRIX:   over [4] {lwk.tile = "smmla"}
//      MATRIX:     lwk.dot8 %
func.func @signed(%x: tensor<16x32xi8>, %w: tensor<8x32xi8>) -> tensor<16x8xi32> {
  %y = lw.matmul %x, %w transpose_rhs : (tensor<16x32xi8>, tensor<8x32xi8>) -> tensor<16x8xi32>
  return %y : tensor<16x8xi32>
}

// CHECK-LABEL: func @unsigned(
//         DOT:   lwk.tile = "udot"
//         DOT:     lwk.dot4 unsigned
//      MATRIX:   lwk.tile = "ummla"
//      MATRIX:     lwk.dot8 unsigned
func.func @unsigned(%x: tensor<16x32xui8>, %w: tensor<8x32xui8>) -> tensor<16x8xi32> {
  %y = lw.matmul %x, %w transpose_rhs : (tensor<16x32xui8>, tensor<8x32xui8>) -> tensor<16x8xi32>
  return %y : tensor<16x8xi32>
}

// Without an instruction for mixed signs, the data's top bits are flipped.
// CHECK-LABEL: func @mixed(
//         DOT:   lwk.tile = "sdot"
//         DOT:     arith.xori
//      MATRIX:   lwk.tile = "usmmla"
//  MATRIX-NOT:     arith.xori
//      MATRIX:     lwk.dot8 mixed
func.func @mixed(%x: tensor<16x32xui8>, %w: tensor<8x32xi8>) -> tensor<16x8xi32> {
  %y = lw.matmul %x, %w transpose_rhs : (tensor<16x32xui8>, tensor<8x32xi8>) -> tensor<16x8xi32>
  return %y : tensor<16x8xi32>
}

// CHECK-LABEL: func @one_row(
//    PORTABLE:   lwk.tile = "smlal"
//        NEON:   lwk.tile = "smull"
//         DOT:   lwk.tile = "sdot"
//      MATRIX:   lwk.tile = "usdot"
func.func @one_row(%x: tensor<1x32xui8>, %w: tensor<8x32xi8>) -> tensor<1x8xi32> {
  %y = lw.matmul %x, %w transpose_rhs : (tensor<1x32xui8>, tensor<8x32xi8>) -> tensor<1x8xi32>
  return %y : tensor<1x8xi32>
}

// CHECK-LABEL: func @one_step_is_not_worth_pairs_of_rows(
//      MATRIX:   over [2] {lwk.tile = "sdot"}
func.func @one_step_is_not_worth_pairs_of_rows(%x: tensor<16x8xi8>, %w: tensor<8x8xi8>) -> tensor<16x8xi32> {
  %y = lw.matmul %x, %w transpose_rhs : (tensor<16x8xi8>, tensor<8x8xi8>) -> tensor<16x8xi32>
  return %y : tensor<16x8xi32>
}

// CHECK-LABEL: func @floats(
//       CHECK:   lwk.tile = "fmla"
func.func @floats(%x: tensor<16x8xf32>, %w: tensor<8x8xf32>) -> tensor<16x8xf32> {
  %y = lw.matmul %x, %w : (tensor<16x8xf32>, tensor<8x8xf32>) -> tensor<16x8xf32>
  return %y : tensor<16x8xf32>
}

}
