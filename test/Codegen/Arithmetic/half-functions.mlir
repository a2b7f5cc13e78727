// Which functions of an f16 become cubics. test/e2e/test_transcendentals.py checks the values.
// RUN: split-file %s %t
// DEFINE: %{kernels} = lanewise compile --emit kernels --cpu cortex-a76

// RUN: %{kernels} %t/sigmoid.mlir | FileCheck %s --check-prefix=EXACT --implicit-check-not=f32
// RUN: sed s/sigmoid/tanh/ %t/sigmoid.mlir > %t/tanh.mlir
// RUN: %{kernels} %t/tanh.mlir | FileCheck %s --check-prefix=EXACT --implicit-check-not=f32
// EXACT: lwk.arithmetic = "f16 cubics, corrected"

// RUN: %{kernels} %t/sigmoid.mlir --numerics fast | FileCheck %s --check-prefix=FAST --implicit-check-not=xi8
// FAST: lwk.arithmetic = "f16 cubics, within one step"

// The corrections are joined in general registers.
// RUN: lanewise compile --emit asm --cpu cortex-a76 %t/sigmoid.mlir \
// RUN:   | FileCheck %s --check-prefix=JOINED --implicit-check-not='.b }['
// JOINED: ldrb

// No cubics without f16 instructions, for a function that does not level off, or for few points.
// RUN: lanewise compile --emit kernels --cpu cortex-a53 %t/sigmoid.mlir | FileCheck %s --check-prefix=WIDE
// RUN: sed s/sigmoid/gelu/ %t/sigmoid.mlir > %t/gelu.mlir
// RUN: %{kernels} %t/gelu.mlir | FileCheck %s --check-prefix=WIDE
// RUN: sed s/4096/100/ %t/sigmoid.mlir > %t/few.mlir
// RUN: %{kernels} %t/few.mlir | FileCheck %s --check-prefix=WIDE
// WIDE-NOT: cubics
//     WIDE: arith.extf

//--- sigmoid.mlir
!t = tensor<4096xf16>
func.func @main(%x: !t) -> !t {
  %y = lw.sigmoid %x : (!t) -> !t
  return %y : !t
}
