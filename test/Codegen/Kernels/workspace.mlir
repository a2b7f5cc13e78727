// RUN: lanewise-opt %s --lw-to-linalg --lw-form-kernels --lw-fuse-kernels --lw-collapse-loops --cse \
// RUN:   --canonicalize --lw-plan-workspace --split-input-file | FileCheck %s --implicit-check-not=lwk.offset
// RUN: lanewise-opt %s --lw-to-linalg --lw-form-kernels --lw-fuse-kernels --lw-outline-kernels \
// RUN:   --split-input-file | FileCheck %s --check-prefix=OUTLINE

!t = tensor<1x10x4xf32>
// A buffer takes the place of one that has died.
// CHECK-LABEL: func @two_places_serve_a_chain(
//       CHECK:   lwk.offset = 0 :
//       CHECK:   lwk.offset = 192 :
//       CHECK:   lwk.offset = 0 :
// OUTLINE-LABEL: func @two_places_serve_a_chain(
//       OUTLINE:   call @kernel_0
// OUTLINE-COUNT-3: call @kernel_1
func.func @two_places_serve_a_chain(%a: !t) -> !t {
  %b = lw.pool max %a window = [3] pads = [1, 1] : (!t) -> !t
  %c = lw.pool max %b window = [3] pads = [1, 1] : (!t) -> !t
  %d = lw.pool max %c window = [3] pads = [1, 1] : (!t) -> !t
  %e = lw.pool max %d window = [3] pads = [1, 1] : (!t) -> !t
  return %e : !t
}

// -----

!t = tensor<64xf32>
// CHECK-LABEL: func @elementwise_ops_work_in_place(
//       CHECK:   lwk.offset = 0 :
module attributes {lwk.options = {fusion = false}} {
  func.func @elementwise_ops_work_in_place(%a: !t) -> !t {
    %b = lw.mul %a, %a : (!t, !t) -> !t
    %c = lw.add %b, %a : (!t, !t) -> !t
    %d = lw.mul %c, %a : (!t, !t) -> !t
    return %d : !t
  }
}
