// Sums of a value and a fraction of another.

// RUN: lanewise-opt %s --lw-select-arithmetic --canonicalize | FileCheck %s

#all = affine_map<(i) -> (i)>

// CHECK-LABEL: func @halfway_between_bytes(
//       CHECK:   lwk.arithmetic = "average"
func.func @halfway_between_bytes(%x: memref<32xi8>, %y: memref<32xi8>, %z: memref<32xi16>) {
  %one = arith.constant 1 : i16
  lwk.nest [32] {
    %a8 = lwk.load %x at #all : memref<32xi8> -> i8
    %b8 = lwk.load %y at #all : memref<32xi8> -> i8
    %a = arith.extui %a8 : i8 to i16
    %b = arith.extui %b8 : i8 to i16
    %difference = arith.subi %b, %a : i16
    %half = lwk.shift_round %difference, %one : i16
    %sum = arith.addi %a, %half : i16
    lwk.store %sum, %z at #all : memref<32xi16>
  }
  return
}

// CHECK-LABEL: func @a_difference_that_may_wrap(
//   CHECK-NOT:   average
//       CHECK:   lwk.shift_round
func.func @a_difference_that_may_wrap(%x: memref<32xi16>, %y: memref<32xi16>, %z: memref<32xi16>) {
  %one = arith.constant 1 : i16
  lwk.nest [32] {
    %a = lwk.load %x at #all : memref<32xi16> -> i16
    %b = lwk.load %y at #all : memref<32xi16> -> i16
    %difference = arith.subi %b, %a : i16
    %half = lwk.shift_round %difference, %one : i16
    %sum = arith.addi %a, %half : i16
    lwk.store %sum, %z at #all : memref<32xi16>
  }
  return
}

// Only the product of two least values saturates, and `sqrdmlah` would not.
// CHECK-LABEL: func @products(
//       CHECK:   lwk.mul_high rounding {{.*}}never_saturates
//   CHECK-NOT:   never_saturates
//       CHECK:   return
func.func @products(%x: memref<32xi16>, %y: memref<32xi16>, %z: memref<32xi16>) {
  %third = arith.constant 10923 : i16
  lwk.nest [32] {
    %a = lwk.load %x at #all : memref<32xi16> -> i16
    %b = lwk.load %y at #all : memref<32xi16> -> i16
    %part = lwk.mul_high rounding %b, %third : i16
    %sum = lwk.add_sat %a, %part : i16
    %any = lwk.mul_high rounding %sum, %b : i16
    %total = lwk.add_sat %a, %any : i16
    lwk.store %total, %z at #all : memref<32xi16>
  }
  return
}

// CHECK-LABEL: func @a_shift_keeps_its_own_sum(
//   CHECK-NOT:   never_saturates
//       CHECK:   return
func.func @a_shift_keeps_its_own_sum(%x: memref<32xi16>, %z: memref<32xi16>) {
  %third = arith.constant 10923 : i16
  %two = arith.constant 2 : i16
  lwk.nest [32] {
    %a = lwk.load %x at #all : memref<32xi16> -> i16
    %part = lwk.mul_high rounding %a, %third : i16
    %quarter = arith.shrsi %a, %two : i16
    %sum = arith.addi %quarter, %part : i16
    lwk.store %sum, %z at #all : memref<32xi16>
  }
  return
}
