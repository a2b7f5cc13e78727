// Products of bytes end as one instruction where there is one, and as portable code elsewhere.

// RUN: lanewise-opt %s --lw-select-neon --lw-expand-scalar-ops --canonicalize \
// RUN:   | mlir-opt --convert-vector-to-llvm --convert-to-llvm | mlir-translate --mlir-to-llvmir \
// RUN:   | llc -mtriple=aarch64 -mattr=+dotprod,+i8mm | FileCheck %s
// RUN: lanewise-opt %s --lw-expand-scalar-ops | FileCheck %s --check-prefix=PORTABLE \
// RUN:   --implicit-check-not=lwk.dot --implicit-check-not=lwk.matrix_dot

!sums = vector<4xi32>
!pair = vector<2xi64>

module attributes {lwk.options = {dot_product = true, int8_matrix = true}} {

// CHECK-LABEL: unsigned_words:
// CHECK: udot v0.4s, v1.16b, v2.16b
func.func @unsigned_words(%sums: !sums, %lhs: !sums, %rhs: !sums) -> !sums {
  %r = lwk.dot4 unsigned %sums, %lhs, %rhs : !sums
  return %r : !sums
}

// The instruction takes the unsigned bytes first.
// CHECK-LABEL: mixed_words:
// CHECK: usdot v0.4s, v2.16b, v1.16b
func.func @mixed_words(%sums: !sums, %lhs: !sums, %rhs: !sums) -> !sums {
  %r = lwk.dot4 mixed %sums, %lhs, %rhs : !sums
  return %r : !sums
}

// CHECK-LABEL: a_row_without_a_partner:
// CHECK-COUNT-2: sdot v0.4s
func.func @a_row_without_a_partner(%sums: !sums, %lhs: vector<4xi64>, %rhs: vector<4xi64>) -> !sums {
  %r = lwk.dot8 %sums, %lhs, %rhs : vector<4xi64> to !sums
  return %r : !sums
}

// CHECK-LABEL: each_sign:
// CHECK: smmla v0.4s, v2.16b, v1.16b
// CHECK-NEXT: ummla v0.4s, v2.16b, v1.16b
// CHECK-NEXT: usmmla v0.4s, v2.16b, v1.16b
func.func @each_sign(%sums: !sums, %columns: !pair, %rows: !pair) -> !sums {
  %a = lwk.matrix_dot %sums, %columns, %rows : !pair, !pair to !sums
  %b = lwk.matrix_dot unsigned %a, %columns, %rows : !pair, !pair to !sums
  %c = lwk.matrix_dot mixed %b, %columns, %rows : !pair, !pair to !sums
  return %c : !sums
}

// CHECK-LABEL: four_columns:
// CHECK-DAG: smmla v0.4s, v4.16b, v2.16b
// CHECK-DAG: smmla v1.4s, v4.16b, v3.16b
// PORTABLE-LABEL: func @four_columns(
// PORTABLE-DAG: vector.shuffle %arg1, %arg1 [0, 1, 0, 1, 2, 3, 2, 3]
// PORTABLE-DAG: vector.shuffle %arg2, %arg2 [0, 0, 1, 1, 0, 0, 1, 1]
// PORTABLE-COUNT-8: arith.muli
func.func @four_columns(%sums: vector<8xi32>, %columns: vector<4xi64>, %rows: !pair) -> vector<8xi32> {
  %r = lwk.matrix_dot %sums, %columns, %rows : vector<4xi64>, !pair to vector<8xi32>
  return %r : vector<8xi32>
}

}
