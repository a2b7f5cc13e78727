// On a core with two vector pipes, loads and stores take work off them.
// RUN: split-file %s %t

// RUN: lanewise compile %t/polynomial.mlir --cpu cortex-a76 --emit asm | FileCheck %s --check-prefix=RELOAD
// RUN: lanewise compile %t/polynomial.mlir --cpu neoverse-v2 --emit asm | FileCheck %s --check-prefix=COPY

//     RELOAD: fmla
// RELOAD-NOT: mov v{{[0-9]+}}.16b
//     RELOAD: ld{{[rp]}} q{{.*}}[sp
// RELOAD-NOT: mov v{{[0-9]+}}.16b
//     RELOAD: b.ne

// COPY: fmla
// COPY: mov v{{[0-9]+}}.16b
// COPY: b.ne

// RUN: lanewise compile %t/pairs.mlir --cpu cortex-a76 --emit asm \
// RUN:   | FileCheck %s --check-prefix=STORE --implicit-check-not=zip
// RUN: lanewise compile %t/pairs.mlir --cpu neoverse-v2 --emit asm \
// RUN:   | FileCheck %s --check-prefix=ZIP --implicit-check-not=st2

// STORE: st2
//   ZIP: zip1

//--- polynomial.mlir
func.func @main(%x: tensor<4096xf32>) -> tensor<4096xf32> {
  %y = lw.gelu %x : (tensor<4096xf32>) -> tensor<4096xf32>
  return %y : tensor<4096xf32>
}

//--- pairs.mlir
!t = tensor<4096xf32>
func.func @main(%a: !t, %b: !t) -> tensor<4096x2xf32> {
  %y = lw.stack %a, %b axis = 1 : (!t, !t) -> tensor<4096x2xf32>
  return %y : tensor<4096x2xf32>
}
