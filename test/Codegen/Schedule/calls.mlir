// RUN: lanewise-opt %s --lw-run-in-strips --lw-plan-workspace --lw-outline-kernels \
// RUN:   | FileCheck %s --check-prefix=KERNELS
// RUN: lanewise-opt %s --lw-plan-workspace --lw-outline-kernels --lw-plan-kernels \
// RUN:   --lw-vectorize-kernels --lw-vector-to-llvm | FileCheck %s

!b = memref<1000000xf32>
!t = tensor<1000000xf32>
#each = affine_map<(i) -> (i)>

// A function from elsewhere takes pointers, and may be called from a loop.
// CHECK: llvm.func @goes_on(!llvm.ptr) -> i1
func.func private @goes_on(!b) -> i1

// CHECK-LABEL: llvm.func @main(
//  CHECK-SAME:   %[[X:[^:]+]]: !llvm.ptr, %[[Y:[^:]+]]: !llvm.ptr, %[[WORK:[^:]+]]: !llvm.ptr
//       CHECK:   llvm.br ^[[TURN:.+]]
//       CHECK: ^[[TURN]]:
//       CHECK:   llvm.call @kernel_0(%[[X]], %[[WORK]])
//       CHECK:   llvm.call @goes_on(%[[WORK]])
//       CHECK:   llvm.call @kernel_0(%[[WORK]], %[[Y]])
//       CHECK:   llvm.cond_br %{{.+}}, ^[[TURN]]

// The call keeps the nests from running in strips, and kernels keep their function's machine.
// KERNELS-NOT: scf.for
//     KERNELS: func private @kernel_0({{.*}} attributes {lwk.machine = #lwk.machine<cpu = "cortex-a53"
func.func @main(%x: !t) -> !t attributes {lwk.machine = #lwk.machine<cpu = "cortex-a53">} {
  %in = bufferization.to_buffer %x read_only : !t to !b
  %between = memref.alloc() : !b
  %out = memref.alloc() : !b
  scf.while : () -> () {
    lwk.nest [1000000] {
      %v = lwk.load %in at #each : !b -> f32
      lwk.store %v, %between at #each : !b
    }
    %again = func.call @goes_on(%between) : (!b) -> i1
    lwk.nest [1000000] {
      %v = lwk.load %between at #each : !b -> f32
      lwk.store %v, %out at #each : !b
    }
    scf.condition(%again)
  } do {
    scf.yield
  }
  %y = bufferization.to_tensor %out restrict : !b to !t
  return %y : !t
}
