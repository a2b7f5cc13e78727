// RUN: lanewise-opt %s --convert-lw-to-linalg --split-input-file --verify-diagnostics \
// RUN:   --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

!q = !quant.uniform<u8:f32, 0.5:3>

// CHECK-LABEL: func @signature(
//  CHECK-SAME:   %arg0: tensor<?xi8> {lw.name = "x"}
//  CHECK-SAME:   %arg1: tensor<2xi8>
//  CHECK-SAME:   -> (tensor<?xi8> {lw.name = "y"}, tensor<2xi8>)
//       CHECK:   tensor.dim %arg0
//       CHECK:   -> tensor<?xi8> loc("layer")
func.func @signature(%x: tensor<?x!q> {lw.name = "x"}, %flags: tensor<2xi1>)
    -> (tensor<?x!q> {lw.name = "y"}, tensor<2xi1>) {
  %0 = lw.abs %x : (tensor<?x!q>) -> tensor<?x!q> loc("layer")
  return %0, %flags : tensor<?x!q>, tensor<2xi1>
}

// CHECK-LABEL: func @constants(
//       CHECK:   arith.constant dense<[-56, 1]> : tensor<2xi8>
//       CHECK:   arith.constant dense<[1, 0]> : tensor<2xi8>
//       CHECK:   arith.constant dense_resource<bytes> : tensor<2xi8>
func.func @constants() -> (tensor<2xui8>, tensor<2xi1>, tensor<2x!q>) {
  %0 = lw.constant dense<[200, 1]> : tensor<2xui8>
  %1 = lw.constant dense<[true, false]> : tensor<2xi1>
  %2 = lw.constant dense_resource<bytes> : tensor<2xui8> -> tensor<2x!q>
  return %0, %1, %2 : tensor<2xui8>, tensor<2xi1>, tensor<2x!q>
}

// CHECK-LABEL: func @empty_result(
//  CHECK-NEXT:   tensor.empty() : tensor<0x3xf32>
//  CHECK-NEXT:   return
func.func @empty_result(%x: tensor<0x3xf32>) -> tensor<0x3xf32> {
  %0 = lw.exp %x : (tensor<0x3xf32>) -> tensor<0x3xf32>
  return %0 : tensor<0x3xf32>
}

// CHECK-LABEL: func @other_dialects_keep_their_types(
//       CHECK:   arith.cmpi ne
//       CHECK:   arith.xori %{{.+}} : tensor<2xi1>
//       CHECK:   arith.extui %{{.+}} : i1 to i8
func.func @other_dialects_keep_their_types(%x: tensor<2xi1>, %y: tensor<2xi1>) -> tensor<2xi1> {
  %0 = arith.xori %x, %y : tensor<2xi1>
  %1 = lw.not %0 : (tensor<2xi1>) -> tensor<2xi1>
  return %1 : tensor<2xi1>
}

{-# dialect_resources: {builtin: {bytes: "0x010000000102"}} #-}

// -----

// expected-error @+1 {{argument #0 has zero point 300, outside its storage [-128, 127]}}
func.func @unused_argument(%x: tensor<2x!quant.uniform<i8:f32, 0.5:300>>) {
  return
}

// -----

// CHECK-LABEL: func @scalar_argument(
//  CHECK-SAME:   %arg0: tensor<2xi8> {{.*}}, %arg1: f32
func.func @scalar_argument(%x: tensor<2x!quant.uniform<i8:f32, 0.5>>, %y: f32) {
  return
}
