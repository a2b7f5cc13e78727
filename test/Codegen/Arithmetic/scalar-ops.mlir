// RUN: lanewise-opt %s --canonicalize --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func @rescale_rounds_twice(
//   CHECK-DAG:   dense<[1, 0, 1, -1]>
//   CHECK-DAG:   dense<[0, 0, 1, 0]>
func.func @rescale_rounds_twice() -> (vector<4xi32>, vector<4xi32>) {
  %x = arith.constant dense<[1, -1, 2, -2]> : vector<4xi32>
  %m = arith.constant dense<0x40000000> : vector<4xi32>
  %e = arith.constant dense<-1> : vector<4xi32>
  %double = lwk.rescale double %x, %m, %e : vector<4xi32>
  %single = lwk.rescale single %x, %m, %e : vector<4xi32>
  return %double, %single : vector<4xi32>, vector<4xi32>
}

// CHECK-LABEL: func @folds_scalars(
//  CHECK-NEXT:   arith.constant 1799 : i16
func.func @folds_scalars() -> i16 {
  %real = arith.constant -2.5 : f32
  %two = arith.constant 2 : i32
  %minus_three = lwk.round away %real : f32 to i32
  %minus_two = lwk.div_round %minus_three, %two : i32
  %zero = lwk.narrow unsigned %minus_two : i32 to i8
  %seven = lwk.lookup %zero in dense<[7, 8]> : tensor<2xi8> : i8 to i8
  %r = lwk.join %seven, %seven : i8 to i16
  return %r : i16
}

// -----

func.func @double_rounding_of_i64(%x: i64) {
  // expected-error @+1 {{rounds twice only on i32, not on 'i64'}}
  %r = lwk.rescale double %x, %x, %x : i64
  return
}

// -----

func.func @narrow_widens(%x: i8) {
  // expected-error @+1 {{result 'i16' is not narrower than 'i8'}}
  %r = lwk.narrow %x : i8 to i16
  return
}

// -----

func.func @join_of_quarters(%x: i8) {
  // expected-error @+1 {{result 'i32' is not twice as wide as 'i8'}}
  %r = lwk.join %x, %x : i8 to i32
  return
}

// -----

func.func @table_of_another_type(%x: i8) {
  // expected-error @+1 {{needs a dense list of one or more 'i8', not 'tensor<2xi16>'}}
  %r = lwk.lookup %x in dense<[7, 8]> : tensor<2xi16> : i8 to i8
  return
}

// -----

func.func @odd_columns(%sums: vector<6xi32>, %columns: vector<3xi64>, %rows: vector<2xi64>) {
  // expected-error @+1 {{needs an even number of columns, and two sums for each}}
  %r = lwk.matrix_dot %sums, %columns, %rows : vector<3xi64>, vector<2xi64> to vector<6xi32>
  return
}

// -----

func.func @too_few_sums(%sums: vector<4xi32>, %columns: vector<4xi64>, %rows: vector<2xi64>) {
  // expected-error @+1 {{needs an even number of columns, and two sums for each}}
  %r = lwk.matrix_dot %sums, %columns, %rows : vector<4xi64>, vector<2xi64> to vector<4xi32>
  return
}

// -----

// The bytes 0xFF and 0xFE are -1 and -2, or 255 and 254.
// CHECK-LABEL: func @dot4_folds_with_its_signs(
//   CHECK-DAG:   %[[SIGNED:.+]] = arith.constant 2 :
//   CHECK-DAG:   %[[UNSIGNED:.+]] = arith.constant 64770 :
//   CHECK-DAG:   %[[MIXED:.+]] = arith.constant -254 :
//       CHECK:   return %[[SIGNED]], %[[UNSIGNED]], %[[MIXED]]
func.func @dot4_folds_with_its_signs() -> (i32, i32, i32) {
  %zero = arith.constant 0 : i32
  %lhs = arith.constant 0xFF00 : i32
  %rhs = arith.constant 0xFE00 : i32
  %signed = lwk.dot4 %zero, %lhs, %rhs : i32
  %unsigned = lwk.dot4 unsigned %zero, %lhs, %rhs : i32
  %mixed = lwk.dot4 mixed %zero, %lhs, %rhs : i32
  return %signed, %unsigned, %mixed : i32, i32, i32
}
