// The instructions that keep a frame's conversion fast.
// DEFINE: %{frame} = lanewise compile %s --image x=nv12:1280x720

// Lanes come from windows of a row, and the rows that a table names are asked for early.
// RUN: %{frame} --cpu cortex-a55 --emit asm \
// RUN:   | FileCheck %s --check-prefix=SMALL --implicit-check-not=ldrb
// SMALL-DAG: prfm
// SMALL-DAG: tbl
// SMALL-DAG: sqrdmlah
// SMALL-DAG: {{[su]}}cvtf

// RUN: %{frame} --cpu cortex-a76 --emit asm \
// RUN:   | FileCheck %s --check-prefix=BIG --implicit-check-not=cvtf
// BIG: zip1
// BIG: {{fsub|fadd}}

// RUN: %{frame} --cpu cortex-a53 --emit asm \
// RUN:   | FileCheck %s --check-prefix=OLD --implicit-check-not=sqrdmlah
// OLD: sqrdmulh

// Each lane's address is worked out just before its load.
// RUN: %{frame},region=affine --cpu cortex-a76 --emit vector | FileCheck %s --check-prefix=LANES
//      LANES: memref.load {{.*}}xi8
// LANES-NEXT: vector.insert
//  LANES-NOT: memref.load {{.*}}xi8
//      LANES: lwk.round

func.func @main(%x: tensor<1x56x96x3xf32>) -> tensor<1x56x96x3xf32> {
  return %x : tensor<1x56x96x3xf32>
}
