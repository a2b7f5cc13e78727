// What need not be computed where the sign of a value is known.
// RUN: split-file %s %t
// DEFINE: %{kernels} = lanewise compile --emit kernels --cpu cortex-a76

// A PReLU compares its bytes as they are. Its product is used only for a negative input, so the
// slope alone says which way ties round, and that joins the zero point outside the loop.
// RUN: %{kernels} %t/prelu.mlir | FileCheck %s --check-prefix=PRELU
// PRELU: arith.cmpi slt, %{{.*}}, %c-9_i8 : i8
// PRELU: %[[FLIPPED:.+]] = arith.xori %{{.*}}, %c-1_i16
// PRELU: %[[TIE:.+]] = arith.shrsi %[[FLIPPED]], %c15_i16
// PRELU: arith.addi %[[TIE]], %c{{[0-9]+}}_i16

// The exponents of a softmax are not above zero, unless its beta is negative.
// RUN: %{kernels} %t/softmax.mlir | FileCheck %s --check-prefix=BELOW
// RUN: sed 's/beta = 1/beta = -1/' %t/softmax.mlir > %t/negative.mlir
// RUN: %{kernels} %t/negative.mlir | FileCheck %s --check-prefix=ABOVE
// BELOW-NOT: arith.minimumf
//     ABOVE: arith.minimumf

// Of two classes, only the lesser needs an exponential.
// RUN: sed s/x21x/x2x/ %t/softmax.mlir > %t/pairs.mlir
// RUN: lanewise compile --emit linalg %t/pairs.mlir | FileCheck %s --check-prefix=PAIRS
//     PAIRS: math.exp
// PAIRS-NOT: math.exp

// A sum that may wrap keeps its offset.
// RUN: lanewise-opt %t/wraps.mlir --lw-select-arithmetic | FileCheck %s --check-prefix=WRAPS
// WRAPS: %[[SUM:.+]] = arith.addi
// WRAPS: arith.cmpi slt, %[[SUM]],

//--- prelu.mlir
!x = tensor<64x32x!quant.uniform<i8:f32, 0.05:-9>>
!slope = tensor<32x!quant.uniform<i8:f32, 0.011:21>>
!y = tensor<64x32x!quant.uniform<i8:f32, 0.043:4>>
func.func @main(%x: !x, %slope: !slope) -> !y {
  %y = lw.prelu %x, %slope : (!x, !slope) -> !y
  return %y : !y
}

//--- softmax.mlir
!t = tensor<64x21xf32>
func.func @main(%x: !t) -> !t {
  %y = lw.softmax %x axis = 1 beta = 1.0 : (!t) -> !t
  return %y : !t
}

//--- wraps.mlir
#all = affine_map<(i) -> (i)>
func.func @main(%x: memref<32xi16>, %y: memref<32xi8>) {
  %nine = arith.constant 9 : i16
  lwk.nest [32] {
    %a = lwk.load %x at #all : memref<32xi16> -> i16
    %sum = arith.addi %a, %nine : i16
    %less = arith.cmpi slt, %sum, %nine : i16
    %byte = arith.extui %less : i1 to i8
    lwk.store %byte, %y at #all : memref<32xi8>
  }
  return
}
