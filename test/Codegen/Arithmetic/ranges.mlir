// The rewrites that rest on an identity or a range argument.

// RUN: lanewise-opt %s --lw-select-arithmetic --canonicalize | FileCheck %s

#all = affine_map<(p, c) -> (p, c)>
#channel = affine_map<(p, c) -> (c)>

// CHECK-LABEL: func @epilogue_with_relu(
//       CHECK:   %[[SHIFTS:.+]] = lwk.data dense<[14, 11]>
//       CHECK:   lwk.arithmetic = "rescale without tie fix"
//       CHECK:   %[[HIGH:.+]] = lwk.mul_high rounding
//  CHECK-NEXT:   %[[SHIFT:.+]] = lwk.load %[[SHIFTS]]
//  CHECK-NEXT:   lwk.shift_sat %[[HIGH]], %[[SHIFT]]
//   CHECK-NOT:   lwk.narrow {{.*}} : i32
//       CHECK:   lwk.store
func.func @epilogue_with_relu(%x: memref<9x2xi32>, %y: memref<9x2xi8>) {
  %multipliers = lwk.data dense<[1234567890, 1500000000]> : tensor<2xi32> -> memref<2xi32>
  %exponents = lwk.data dense<[-3, -6]> : tensor<2xi8> -> memref<2xi8>
  %zero = arith.constant -128 : i32
  lwk.nest [9, 2] {
    %sum = lwk.load %x at #all : memref<9x2xi32> -> i32
    %m = lwk.load %multipliers at #channel : memref<2xi32> -> i32
    %byte = lwk.load %exponents at #channel : memref<2xi8> -> i8
    %e = arith.extsi %byte : i8 to i32
    %steps = lwk.rescale double %sum, %m, %e : i32
    %stored = arith.addi %steps, %zero : i32
    %r = lwk.narrow %stored : i32 to i8
    lwk.store %r, %y at #all : memref<9x2xi8>
  }
  return
}

// CHECK-LABEL: func @clamp_moves_to_bytes(
//       CHECK:   lwk.arithmetic = "rescale"
//       CHECK:   lwk.narrow {{.*}} : i32 to i16
//  CHECK-NEXT:   lwk.add_sat {{.*}} : i16
//  CHECK-NEXT:   lwk.narrow {{.*}} : i16 to i8
//  CHECK-NEXT:   arith.minsi {{.*}} : i8
//  CHECK-NEXT:   lwk.store
func.func @clamp_moves_to_bytes(%x: memref<9x2xi32>, %y: memref<9x2xi8>) {
  %m = arith.constant 1234567890 : i32
  %e = arith.constant -9 : i32
  %zero = arith.constant 5 : i32
  %low = arith.constant -128 : i32
  %high = arith.constant 90 : i32
  lwk.nest [9, 2] {
    %sum = lwk.load %x at #all : memref<9x2xi32> -> i32
    %steps = lwk.rescale double %sum, %m, %e : i32
    %stored = arith.addi %steps, %zero : i32
    %above = arith.maxsi %stored, %low : i32
    %within = arith.minsi %above, %high : i32
    %r = arith.trunci %within : i32 to i8
    lwk.store %r, %y at #all : memref<9x2xi8>
  }
  return
}

// CHECK-LABEL: func @offset_that_may_wrap_stays(
//       CHECK:   arith.addi {{.*}} : i32
//  CHECK-NEXT:   lwk.narrow {{.*}} : i32 to i8
func.func @offset_that_may_wrap_stays(%x: memref<9x2xi32>, %y: memref<9x2xi8>) {
  %zero = arith.constant 5 : i32
  lwk.nest [9, 2] {
    %steps = lwk.load %x at #all : memref<9x2xi32> -> i32
    %stored = arith.addi %steps, %zero : i32
    %r = lwk.narrow %stored : i32 to i8
    lwk.store %r, %y at #all : memref<9x2xi8>
  }
  return
}

// CHECK-LABEL: func @mixed_sum_saturates(
//       CHECK:   arith.extui {{.*}} : i8 to i16
//  CHECK-NEXT:   lwk.add_sat {{.*}} : i16
//  CHECK-NEXT:   lwk.store
func.func @mixed_sum_saturates(%a: memref<9x2xi8>, %b: memref<9x2xi16>, %y: memref<9x2xi16>) {
  lwk.nest [9, 2] {
    %u = lwk.load %a at #all : memref<9x2xi8> -> i8
    %s = lwk.load %b at #all : memref<9x2xi16> -> i16
    %lhs = arith.extui %u : i8 to i32
    %rhs = arith.extsi %s : i16 to i32
    %sum = arith.addi %lhs, %rhs : i32
    %r = lwk.narrow %sum : i32 to i16
    lwk.store %r, %y at #all : memref<9x2xi16>
  }
  return
}

// CHECK-LABEL: func @sums_narrow_while_they_fit(
//       CHECK:   lwk.reduce add over [257] : i16
//       CHECK:   lwk.reduce add over [258] : i32
func.func @sums_narrow_while_they_fit(%x: memref<258xi8>, %y: memref<1xi32>, %z: memref<1xi32>) {
  lwk.nest [1] {
    %fits = lwk.reduce add over [257] : i32 {
      %byte = lwk.load %x at #channel : memref<258xi8> -> i8
      %term = arith.extui %byte : i8 to i32
      lwk.yield %term : i32
    }
    lwk.store %fits, %y at affine_map<(p) -> (p)> : memref<1xi32>
  }
  lwk.nest [1] {
    %overflows = lwk.reduce add over [258] : i32 {
      %byte = lwk.load %x at #channel : memref<258xi8> -> i8
      %term = arith.extui %byte : i8 to i32
      lwk.yield %term : i32
    }
    lwk.store %overflows, %z at affine_map<(p) -> (p)> : memref<1xi32>
  }
  return
}

// CHECK-LABEL: func @wide_average(
//       CHECK:   lwk.arithmetic = "32-bit average"
//   CHECK-NOT:   lwk.div_round
func.func @wide_average(%x: memref<900xi8>, %y: memref<1xi32>) {
  %count = arith.constant 900 : i32
  lwk.nest [1] {
    %sum = lwk.reduce add over [900] : i32 {
      %byte = lwk.load %x at #channel : memref<900xi8> -> i8
      %term = arith.extsi %byte : i8 to i32
      lwk.yield %term : i32
    }
    %r = lwk.div_round %sum, %count : i32
    lwk.store %r, %y at affine_map<(p) -> (p)> : memref<1xi32>
  }
  return
}

// CHECK-LABEL: func @only_rising_ops_pass_a_maximum(
//       CHECK:   lwk.reduce max over [4] : i16 {
//  CHECK-NEXT:     lwk.load
//  CHECK-NEXT:     lwk.mul_high
//  CHECK-NEXT:     lwk.yield
//  CHECK-NEXT:   }
//  CHECK-NEXT:   lwk.narrow unsigned
func.func @only_rising_ops_pass_a_maximum(%x: memref<4xi16>, %y: memref<1xi8>) {
  %falling = arith.constant -1000 : i16
  lwk.nest [1] {
    %r = lwk.reduce umax over [4] : i8 {
      %v = lwk.load %x at #channel : memref<4xi16> -> i16
      %scaled = lwk.mul_high %v, %falling : i16
      %term = lwk.narrow unsigned %scaled : i16 to i8
      lwk.yield %term : i8
    }
    lwk.store %r, %y at affine_map<(p) -> (p)> : memref<1xi8>
  }
  return
}

// CHECK-LABEL: func @only_powers_of_two_have_a_reciprocal(
//       CHECK:   arith.mulf
//  CHECK-NEXT:   arith.divf
func.func @only_powers_of_two_have_a_reciprocal(%x: memref<9x2xf32>, %y: memref<9x2xf32>) {
  %four = arith.constant 4.0 : f32
  %three = arith.constant 3.0 : f32
  lwk.nest [9, 2] {
    %v = lwk.load %x at #all : memref<9x2xf32> -> f32
    %quarter = arith.divf %v, %four : f32
    %r = arith.divf %quarter, %three : f32
    lwk.store %r, %y at #all : memref<9x2xf32>
  }
  return
}

// CHECK-LABEL: func @a_short_shift_needs_only_the_bits_that_are_kept(
//       CHECK:   arith.shli {{.*}} : i32
//       CHECK:   arith.shli {{.*}} : i64
func.func @a_short_shift_needs_only_the_bits_that_are_kept(%x: memref<9x2xi32>, %y: memref<9x2xi32>, %z: memref<9x2xi32>) {
  %shorter = lwk.data dense<[0, 31]> : tensor<2xi32> -> memref<2xi32>
  %longer = lwk.data dense<[0, 32]> : tensor<2xi32> -> memref<2xi32>
  lwk.nest [9, 2] {
    %v = lwk.load %x at #all : memref<9x2xi32> -> i32
    %wide = arith.extsi %v : i32 to i64
    %a = lwk.load %shorter at #channel : memref<2xi32> -> i32
    %wide_a = arith.extsi %a : i32 to i64
    %by_a = arith.shli %wide, %wide_a : i64
    %low_a = arith.trunci %by_a : i64 to i32
    lwk.store %low_a, %y at #all : memref<9x2xi32>
    %b = lwk.load %longer at #channel : memref<2xi32> -> i32
    %wide_b = arith.extsi %b : i32 to i64
    %by_b = arith.shli %wide, %wide_b : i64
    %low_b = arith.trunci %by_b : i64 to i32
    lwk.store %low_b, %z at #all : memref<9x2xi32>
  }
  return
}

// CHECK-LABEL: func @product_of_fractions(
//       CHECK:   lwk.mul_high rounding {{.+}} : i16
//   CHECK-NOT:   i32
//       CHECK:   lwk.store
func.func @product_of_fractions(%x: memref<9x2xi16>, %y: memref<9x2xi16>) {
  %one = arith.constant 1 : i32
  %exponent = arith.constant 16 : i32
  lwk.nest [9, 2] {
    %a = lwk.load %x at #all : memref<9x2xi16> -> i16
    %wide = arith.extsi %a : i16 to i32
    %product = arith.muli %wide, %wide : i32
    %high = lwk.rescale single %product, %one, %exponent : i32
    %r = lwk.narrow %high : i32 to i16
    lwk.store %r, %y at #all : memref<9x2xi16>
  }
  return
}

// The square of -1 is no fraction, and nothing saturates it here.
// CHECK-LABEL: func @product_of_fractions_that_stays_wide(
//   CHECK-NOT:   lwk.mul_high {{.+}} : i16
//       CHECK:   lwk.store
func.func @product_of_fractions_that_stays_wide(%x: memref<9x2xi16>, %y: memref<9x2xi32>) {
  %one = arith.constant 1 : i32
  %exponent = arith.constant 16 : i32
  lwk.nest [9, 2] {
    %a = lwk.load %x at #all : memref<9x2xi16> -> i16
    %wide = arith.extsi %a : i16 to i32
    %product = arith.muli %wide, %wide : i32
    %high = lwk.rescale single %product, %one, %exponent : i32
    lwk.store %high, %y at #all : memref<9x2xi32>
  }
  return
}
