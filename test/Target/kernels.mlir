// The scheduler's decisions on whole kernels.
// RUN: split-file %s %t

// RUN: lanewise compile %t/product.mlir --cpu cortex-a55 --emit asm \
// RUN:   | FileCheck %s --check-prefix=SPLIT --implicit-check-not=Spill --implicit-check-not=ldp{{.}}q
// RUN: lanewise compile %t/product.mlir --cpu neoverse-n1 --emit asm | FileCheck %s --check-prefix=WHOLE

// A little core loads halves beside its multiplies.
//      SPLIT: {{fmla.*[[:space:]]+ldr d}}
//      SPLIT: {{fmla.*[[:space:]]+ldr x}}
//      SPLIT: {{fmla.*[[:space:]]+mov v[0-9]+\.d\[1\], x}}

// A big one does not.
// WHOLE-NOT: .d[1], x
//     WHOLE: ld{{[rp]}} q
// WHOLE-NOT: .d[1], x

// LLVM would schedule the A76 as an A57.
// RUN: lanewise compile %t/sum.mlir --cpu cortex-a76 --emit llvm | FileCheck %s --check-prefix=TWIN
// TWIN: "tune-cpu"="neoverse-n1"

// RUN: lanewise compile %t/sum.mlir --emit llvm | FileCheck %s --check-prefix=APART
// RUN: lanewise compile %t/sum.mlir --emit llvm --in-place | FileCheck %s --check-prefix=IN-PLACE

//    APART: define {{.*}} @model_run(ptr noalias %0, ptr noalias %1, ptr noalias %2, ptr noalias %3)
//    APART: define internal {{.*}} #[[KERNEL:[0-9]+]]
//    APART: attributes #[[KERNEL]] = {{.*}}"lanewise-unordered-stores"
// IN-PLACE: define {{.*}} @model_run(ptr %0, ptr %1, ptr %2, ptr noalias %3)

//--- product.mlir
func.func @main(%a: tensor<32x64xf32>, %b: tensor<64x32xf32>) -> tensor<32x32xf32> {
  %c = lw.matmul %a, %b : (tensor<32x64xf32>, tensor<64x32xf32>) -> tensor<32x32xf32>
  return %c : tensor<32x32xf32>
}

//--- sum.mlir
!t = tensor<1024xf32>
func.func @main(%a: !t, %b: !t) -> !t {
  %c = lw.add %a, %b : (!t, !t) -> !t
  return %c : !t
}
