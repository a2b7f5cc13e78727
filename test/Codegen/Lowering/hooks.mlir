// RUN: lanewise-opt %s -split-input-file -verify-diagnostics -lw-insert-hooks | FileCheck %s

module attributes {lwk.options = {threads = true, profile = true}} {
// CHECK-LABEL: func.func @main
//  CHECK-SAME: (%[[X:.*]]: !llvm.ptr, %[[N:.*]]: index, %[[PARALLEL:.*]]: !llvm.ptr, %[[PROFILER:.*]]: !llvm.ptr)
//       CHECK: llvm.icmp "ne" %[[PROFILER]]
//       CHECK:   llvm.mlir.addressof @event_0
//       CHECK: %[[GRAIN:.*]] = arith.constant 112 : index
//       CHECK: arith.divui %[[N]], %[[GRAIN]]
//       CHECK: llvm.icmp "ne" %[[PARALLEL]]
//       CHECK:   llvm.mlir.addressof @kernel_task
//       CHECK: } else {
//  CHECK-NEXT:   call @kernel(%[[X]], %c0{{.*}}, %[[N]])
//       CHECK: llvm.icmp "ne" %[[PROFILER]]
//       CHECK: llvm.mlir.global private constant @event_0("add\00")
//       CHECK: llvm.func internal @kernel_task
//       CHECK:   call @kernel
func.func @main(%x: !llvm.ptr, %n: index) {
  %first = arith.constant 0 : index
  %grain = arith.constant 100 : index
  %begin, %end = lwk.share %first to %n by %grain
  call @kernel(%x, %begin, %end) {lwk.event = "add"} : (!llvm.ptr, index, index) -> ()
  return
}
func.func private @kernel(!llvm.ptr, index, index) attributes {lwk.range_step = 16}
}

// -----

// expected-error @below {{needs one public function with its C signature}}
module attributes {lwk.options = {profile = true}} {
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  return %x : tensor<4xf32>
}
}
