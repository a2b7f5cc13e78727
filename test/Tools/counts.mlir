// What a function may say of its counts and frames.
// RUN: split-file %s %t

// RUN: not lanewise check %t/rank.mlir 2>&1 | FileCheck %s --check-prefix=FORM
// RUN: not lanewise check %t/type.mlir 2>&1 | FileCheck %s --check-prefix=FORM
// FORM: error: output 'output0': lw.counts must have, for each axis, -1 or the number of a 'tensor<i64>' result

// RUN: not lanewise check %t/order.mlir 2>&1 | FileCheck %s --check-prefix=ORDER
// ORDER: error: the counts must come after all other outputs

// RUN: not lanewise check %t/framing.mlir 2>&1 | FileCheck %s --check-prefix=FRAMING
// FRAMING: error: input 'x' has an lw.framing that --image cannot have written

//--- rank.mlir
func.func @main(%x: tensor<4xf32>, %n: tensor<i64>) -> (tensor<4xf32> {lw.counts = array<i64: 1, -1>}, tensor<i64>) {
  return %x, %n : tensor<4xf32>, tensor<i64>
}

//--- type.mlir
func.func @main(%x: tensor<4xf32>, %n: tensor<i32>) -> (tensor<4xf32> {lw.counts = array<i64: 1>}, tensor<i32>) {
  return %x, %n : tensor<4xf32>, tensor<i32>
}

//--- order.mlir
func.func @main(%x: tensor<4xf32>, %n: tensor<i64>) -> (tensor<i64>, tensor<4xf32> {lw.counts = array<i64: 0>}) {
  return %n, %x : tensor<i64>, tensor<4xf32>
}

//--- framing.mlir
func.func @main(%x: tensor<4x4xui8> {lw.framing = {format = "grey"}}) -> tensor<4x4xui8> {
  return %x : tensor<4x4xui8>
}
