// RUN: lanewise-opt %s --lw-expand-to-upstream --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=lw. --implicit-check-not=lwk.

// CHECK-LABEL: func @table_is_a_tensor(%arg0: tensor<4xi8> {other.name = "kept"})
//       CHECK:   %[[TABLE:.+]] = arith.constant dense<[5, 7, 9]>
//  CHECK-NEXT:   linalg.map
//       CHECK:     tensor.extract %[[TABLE]]
module attributes {lwk.options = {fast = false}} {
  func.func @table_is_a_tensor(%x: tensor<4xi8> {lw.name = "x", other.name = "kept"})
      -> (tensor<4xi8> {lw.name = "y"}) {
    %y = linalg.map ins(%x : tensor<4xi8>) outs(%x : tensor<4xi8>) (%index: i8, %unused: i8) {
      %entry = lwk.lookup %index in dense<[5, 7, 9]> : tensor<3xi8> : i8 to i8
      linalg.yield %entry : i8
    }
    return %y : tensor<4xi8>
  }
}

// -----

// CHECK-LABEL: func @other_ops_stay(
//       CHECK:   math.exp
//       CHECK:   arith.floordivsi
//       CHECK:   arith.trunci
func.func @other_ops_stay(%x: f32, %n: i32) -> i8 {
  %unused = math.exp %x : f32
  %one = arith.floordivsi %n, %n : i32
  %byte = lwk.narrow %one : i32 to i8
  return %byte : i8
}

// -----

// CHECK-LABEL: func @buffers(
//       CHECK:   bufferization.to_buffer %{{.+}} read_only : tensor<2xi8> to memref<2xi8>
//       CHECK:   memref.reinterpret_cast %arg0 to offset: [0], sizes: [2, %arg1, 3], strides: [%{{.+}}, 3, 1]
//       CHECK:   llvm.freeze %arg2
func.func @buffers(%flat: memref<?xi8>, %rows: index, %x: vector<4xi8>)
    -> (memref<2xi8>, memref<2x?x3xi8>, vector<4xi8>) {
  %data = lwk.data dense<[1, 2]> : tensor<2xi8> -> memref<2xi8>
  %view = lwk.view %flat[%rows] : memref<?xi8> to memref<2x?x3xi8>
  %frozen = lwk.freeze %x : vector<4xi8>
  return %data, %view, %frozen : memref<2xi8>, memref<2x?x3xi8>, vector<4xi8>
}

// -----

func.func @kernel() {
  // expected-error @+1 {{has no form in upstream's dialects}}
  lwk.nest [4] {
  }
  return
}
