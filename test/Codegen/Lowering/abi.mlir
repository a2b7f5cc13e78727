// RUN: lanewise-opt %s --lw-to-linalg --lw-linalg-to-vector --lw-form-pointers --lw-lower-abi | FileCheck %s
// RUN: not lanewise-opt %s --lw-lower-abi 2>&1 | FileCheck %s --check-prefix=EARLY

// EARLY: error: needs one public function, made of kernel calls

// The intermediate takes 40 bytes for each row, rounded up to 64: (5 * rows + 7) / 8 * 64.
//      CHECK: workspace = [0, [1, [2, [0, [1, [0], 5], 7], 8], 64]]
//      CHECK: func @main(%[[IN:.+]]: !llvm.ptr, %[[OUT:.+]]: !llvm.ptr, %{{.+}}: !llvm.ptr, %[[ROWS:.+]]: index) {
//      CHECK:   call @kernel_0({{.*}}%[[IN]]
//      CHECK:   call @kernel_1({{.*}}%[[OUT]]
//      CHECK: func private @kernel_0({{.*}}!llvm.ptr {llvm.noalias}
//  CHECK-NOT:   memref
!t = tensor<?x10x1xf32>
func.func @main(%a: !t) -> !t {
  %b = lw.pool max %a window = [3] pads = [1, 1] : (!t) -> !t
  %c = lw.pool average %b window = [3] pads = [1, 1] : (!t) -> !t
  return %c : !t
}
