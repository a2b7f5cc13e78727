// RUN: lanewise-opt %s --lw-to-linalg | FileCheck %s
// RUN: lanewise-opt %s --lw-to-upstream=report 2>&1 >/dev/null \
// RUN:   | FileCheck %s --check-prefix=REPORT --implicit-check-not=remark

!q = !quant.uniform<i8:f32, 0.5:3>

// CHECK: memref.global @counter
// REPORT: remark: left 'memref.global'
memref.global @counter : memref<i32> = dense<0>

// CHECK: func private @declared(tensor<4xui8>) -> tensor<4xi1>
func.func private @declared(tensor<4xui8>) -> tensor<4xi1>

// Nothing folds or is erased here, and the types stay.
// CHECK-LABEL: func @foreign(%arg0: tensor<4xi1>, %arg1: tensor<4xui8>, %arg2: i32) -> tensor<4xi1>
//  CHECK-NEXT:   arith.constant 0
//  CHECK-NEXT:   arith.addi
//  CHECK-NEXT:   call @declared(%arg1)
//  CHECK-NEXT:   return %arg0
// REPORT: remark: left 'arith.addi'
// REPORT: remark: left 'func.call'
func.func @foreign(%flags: tensor<4xi1>, %bytes: tensor<4xui8>, %n: i32) -> tensor<4xi1> {
  %zero = arith.constant 0 : i32
  %same = arith.addi %n, %zero : i32
  %unused = call @declared(%bytes) : (tensor<4xui8>) -> tensor<4xi1>
  return %flags : tensor<4xi1>
}

// CHECK-LABEL: func @graph(%arg0: tensor<4xi8>, %arg1: i1, %arg2: tensor<4xi4>) -> tensor<4xi8>
//       CHECK:   scf.if
//       CHECK:     linalg.generic
//       CHECK:     quant.scast
// REPORT: remark: left 'scf.if'
func.func @graph(%x: tensor<4x!q>, %negate: i1, %nibbles: tensor<4xi4>) -> tensor<4x!q> {
  %y = scf.if %negate -> tensor<4x!q> {
    %minus = lw.neg %x : (tensor<4x!q>) -> tensor<4x!q>
    scf.yield %minus : tensor<4x!q>
  } else {
    scf.yield %x : tensor<4x!q>
  }
  return %y : tensor<4x!q>
}

// CHECK-LABEL: func @caller(%arg0: tensor<4x!quant
//       CHECK:   quant.scast
//       CHECK:   call @graph({{.*}}) : (tensor<4xi8>, i1, tensor<4xi4>) -> tensor<4xi8>
//       CHECK:   quant.scast
// REPORT: remark: left 'arith.cmpi'
// REPORT: remark: left 'func.call'
func.func @caller(%x: tensor<4x!q>, %n: i32, %nibbles: tensor<4xi4>) -> tensor<4x!q> {
  %odd = arith.cmpi ne, %n, %n : i32
  %y = call @graph(%x, %odd, %nibbles) : (tensor<4x!q>, i1, tensor<4xi4>) -> tensor<4x!q>
  return %y : tensor<4x!q>
}

// CHECK-LABEL: func @blocks(%arg0: tensor<4xi8>) -> tensor<4xi8>
// REPORT: remark: left 'func.constant'
func.func @blocks(%x: tensor<4xui8>) -> tensor<4xui8> {
  %pointer = func.constant @address_is_taken : (tensor<4xui8>) -> tensor<4xui8>
  cf.br ^next(%x : tensor<4xui8>)
^next(%y: tensor<4xui8>):
  %not = lw.not %y : (tensor<4xui8>) -> tensor<4xui8>
  return %not : tensor<4xui8>
}

// CHECK-LABEL: func @address_is_taken(%arg0: tensor<4xui8>) -> tensor<4xui8>
//       CHECK:   linalg.generic
func.func @address_is_taken(%x: tensor<4xui8>) -> tensor<4xui8> {
  %not = lw.not %x : (tensor<4xui8>) -> tensor<4xui8>
  return %not : tensor<4xui8>
}
