// Each pattern must end as its instruction. test/e2e/test_scalar_ops.py checks the values.

// RUN: lanewise-opt %s --lw-select-neon --lw-expand-scalar-ops --canonicalize \
// RUN:   | mlir-opt --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm \
// RUN:   | mlir-translate --mlir-to-llvmir \
// RUN:   | llc -mtriple=aarch64 -mattr=+dotprod | FileCheck %s

module attributes {lwk.options = {dot_product = true}} {

// CHECK-LABEL: mul_high:
// CHECK-COUNT-2: sqrdmulh v{{.*}}.4s
// CHECK-COUNT-2: sqdmulh v{{.*}}.4s
func.func @mul_high(%a: vector<8xi32>, %b: vector<8xi32>) -> vector<8xi32> {
  %x = lwk.mul_high rounding %a, %b : vector<8xi32>
  %y = lwk.mul_high %x, %b : vector<8xi32>
  return %y : vector<8xi32>
}

// CHECK-LABEL: complement_by_sign:
//       CHECK:   eor
//   CHECK-NOT:   {{bsl|bif|bit}}
//       CHECK:   ret
func.func @complement_by_sign(%a: vector<16xi8>) -> vector<16xi8> {
  %zero = arith.constant dense<0> : vector<16xi8>
  %one = arith.constant dense<100> : vector<16xi8>
  %other = arith.constant dense<-101> : vector<16xi8>
  %negative = arith.cmpi slt, %a, %zero : vector<16xi8>
  %x = arith.select %negative, %one, %other : vector<16xi1>, vector<16xi8>
  return %x : vector<16xi8>
}

// `tbx` would drop the bytes that both picks fill.
// CHECK-LABEL: overlapping_picks:
//   CHECK-NOT:   tbx
//       CHECK:   orr
func.func @overlapping_picks(%a: vector<16xi8>, %b: vector<16xi8>) -> vector<16xi8> {
  %at = arith.constant dense<[3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, -1]> : vector<16xi8>
  %x = lwk.pick %at from %a : vector<16xi8> from vector<16xi8>
  %y = lwk.pick %at from %b : vector<16xi8> from vector<16xi8>
  %both = arith.ori %x, %y : vector<16xi8>
  return %both : vector<16xi8>
}

// A pick in a loop spreads its bytes itself.
// CHECK-LABEL: picked_bytes_to_floats:
//   CHECK-NOT:   ushll
//       CHECK:   ret
func.func @picked_bytes_to_floats(%at: vector<16xi8>, %start: vector<16xf32>, %n: index) -> vector<16xf32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %last = scf.for %i = %zero to %n step %one iter_args(%x = %start) -> vector<16xf32> {
    %bytes = arith.fptoui %x : vector<16xf32> to vector<16xi8>
    %picked = lwk.pick %at from %bytes : vector<16xi8> from vector<16xi8>
    %y = arith.uitofp %picked : vector<16xi8> to vector<16xf32>
    scf.yield %y : vector<16xf32>
  }
  return %last : vector<16xf32>
}

// CHECK-LABEL: short_vector:
// CHECK: sqdmulh v{{.*}}.4h
func.func @short_vector(%a: vector<2xi16>, %b: vector<2xi16>) -> vector<2xi16> {
  %x = lwk.mul_high %a, %b : vector<2xi16>
  return %x : vector<2xi16>
}

// CHECK-LABEL: rescale_and_narrow:
// CHECK-DAG: sqrdmulh
// CHECK-DAG: ssra v{{.*}}, #31
// CHECK-DAG: sqrshrn v{{.*}}.4h, v{{.*}}.4s, #9
// CHECK-DAG: sqrshrn2 v{{.*}}.8h, v{{.*}}.4s, #9
// CHECK: sqxtun v0.8b
func.func @rescale_and_narrow(%x: vector<8xi32>) -> vector<8xi8> {
  %m = arith.constant dense<1234567890> : vector<8xi32>
  %e = arith.constant dense<-9> : vector<8xi32>
  %s = lwk.rescale double %x, %m, %e : vector<8xi32>
  %r = lwk.narrow unsigned %s : vector<8xi32> to vector<8xi8>
  return %r : vector<8xi8>
}

// CHECK-LABEL: narrow_after_floor:
// CHECK-NOT: mov
// CHECK: sqshrn v0.8b, v0.8h, #7
// CHECK-NEXT: sqshrn2 v0.16b, v1.8h, #7
func.func @narrow_after_floor(%x: vector<16xi16>) -> vector<16xi8> {
  %n = arith.constant dense<7> : vector<16xi16>
  %s = arith.shrsi %x, %n : vector<16xi16>
  %r = lwk.narrow %s : vector<16xi16> to vector<16xi8>
  return %r : vector<16xi8>
}

// CHECK-LABEL: shifts:
// CHECK: srshl
// CHECK: sqshl
func.func @shifts(%x: vector<4xi32>, %n: vector<4xi32>) -> vector<4xi32> {
  %s = lwk.shift_round %x, %n : vector<4xi32>
  %r = lwk.shift_sat %s, %n : vector<4xi32>
  return %r : vector<4xi32>
}

// CHECK-LABEL: saturating:
// CHECK: sqadd
// CHECK-NEXT: uqadd
// CHECK-NEXT: sqsub
// CHECK-NEXT: uqsub
// CHECK-NEXT: sabd
// CHECK-NEXT: uabd
func.func @saturating(%x: vector<16xi8>, %y: vector<16xi8>) -> vector<16xi8> {
  %0 = lwk.add_sat %x, %y : vector<16xi8>
  %1 = lwk.add_sat unsigned %0, %y : vector<16xi8>
  %2 = lwk.sub_sat %1, %y : vector<16xi8>
  %3 = lwk.sub_sat unsigned %2, %y : vector<16xi8>
  %4 = lwk.abs_diff %3, %y : vector<16xi8>
  %5 = lwk.abs_diff unsigned %4, %y : vector<16xi8>
  return %5 : vector<16xi8>
}

// CHECK-LABEL: join:
// CHECK-DAG: zip1 v{{.*}}.16b
// CHECK-DAG: zip2 v{{.*}}.16b
func.func @join(%x: vector<16xi8>, %y: vector<16xi8>) -> vector<16xi16> {
  %r = lwk.join %x, %y : vector<16xi8> to vector<16xi16>
  return %r : vector<16xi16>
}

// CHECK-LABEL: round:
// CHECK-DAG: fcvtas v{{.*}}.4s
// CHECK-DAG: fcvtns v{{.*}}.4s
func.func @round(%x: vector<4xf32>) -> vector<4xi32> {
  %a = lwk.round away %x : vector<4xf32> to vector<4xi32>
  %e = lwk.round even %x : vector<4xf32> to vector<4xi32>
  %r = arith.addi %a, %e : vector<4xi32>
  return %r : vector<4xi32>
}

// CHECK-LABEL: truncate:
// CHECK-NOT: frint
// CHECK: fcvtzs v0.4s
func.func @truncate(%x: vector<4xf32>) -> vector<4xi32> {
  %whole = math.trunc %x : vector<4xf32>
  %r = lwk.round even %whole : vector<4xf32> to vector<4xi32>
  return %r : vector<4xi32>
}

// CHECK-LABEL: widening_multiply:
// CHECK-NOT: ext
// CHECK-DAG: smull v{{.*}}.8h
// CHECK-DAG: smull2 v{{.*}}.8h
// CHECK-DAG: smlal v{{.*}}.8h
// CHECK-DAG: smlal2 v{{.*}}.8h
func.func @widening_multiply(%x: vector<16xi8>, %y: vector<16xi8>) -> vector<16xi16> {
  %p = arith.constant dense<64> : vector<16xi16>
  %q = arith.constant dense<-77> : vector<16xi16>
  %a = arith.extsi %x : vector<16xi8> to vector<16xi16>
  %b = arith.extsi %y : vector<16xi8> to vector<16xi16>
  %ap = arith.muli %a, %p : vector<16xi16>
  %bq = arith.muli %b, %q : vector<16xi16>
  %r = arith.addi %ap, %bq : vector<16xi16>
  return %r : vector<16xi16>
}

// CHECK-LABEL: long_multiply:
// CHECK-NOT: {{mul[[:space:]]x}}
// CHECK: {{umull|umlal}} v{{.*}}.2d
func.func @long_multiply(%x: vector<4xi64>, %y: vector<4xi64>) -> vector<4xi64> {
  %r = arith.muli %x, %y : vector<4xi64>
  return %r : vector<4xi64>
}

// CHECK-LABEL: dot_by_lane:
// CHECK-COUNT-2: sdot v{{.*}}.4s, v{{.*}}.16b, v4.4b[2]
func.func @dot_by_lane(%sum: vector<8xi32>, %w: vector<8xi32>, %x: vector<4xi32>) -> vector<8xi32> {
  %lane = vector.shuffle %x, %x [2, 2, 2, 2, 2, 2, 2, 2] : vector<4xi32>, vector<4xi32>
  %r = lwk.dot4 %sum, %w, %lane : vector<8xi32>
  return %r : vector<8xi32>
}

// CHECK-LABEL: multiply_by_lane:
// CHECK-DAG: smlal v0.4s, v2.4h, v3.h[5]
// CHECK-DAG: smlal2 v1.4s, v2.8h, v3.h[5]
func.func @multiply_by_lane(%sum: vector<8xi32>, %w: vector<8xi16>, %x: vector<8xi16>) -> vector<8xi32> {
  %lane = vector.shuffle %x, %x [5, 5, 5, 5, 5, 5, 5, 5] : vector<8xi16>, vector<8xi16>
  %a = arith.extsi %w : vector<8xi16> to vector<8xi32>
  %b = arith.extsi %lane : vector<8xi16> to vector<8xi32>
  %p = arith.muli %a, %b : vector<8xi32>
  %r = arith.addi %sum, %p : vector<8xi32>
  return %r : vector<8xi32>
}

// CHECK-LABEL: shift_and_add:
// CHECK: smlal v0.4s
func.func @shift_and_add(%sum: vector<4xi32>, %x: vector<4xi16>) -> vector<4xi32> {
  %n = arith.constant dense<14> : vector<4xi32>
  %wide = arith.extsi %x : vector<4xi16> to vector<4xi32>
  %shifted = arith.shli %wide, %n : vector<4xi32>
  %r = arith.addi %sum, %shifted : vector<4xi32>
  return %r : vector<4xi32>
}

// CHECK-LABEL: widen_and_centre:
// CHECK: saddw v0.8h
func.func @widen_and_centre(%x: vector<8xi8>) -> vector<8xi16> {
  %zero = arith.constant dense<7> : vector<8xi16>
  %wide = arith.extsi %x : vector<8xi8> to vector<8xi16>
  %r = arith.subi %wide, %zero : vector<8xi16>
  return %r : vector<8xi16>
}

// CHECK-LABEL: pairwise:
// CHECK: fmaxp v1.4s, v1.4s, v2.4s
// CHECK-NEXT: fmax v0.4s, v0.4s, v1.4s
func.func @pairwise(%before: vector<4xf32>, %a: vector<4xf32>, %b: vector<4xf32>) -> vector<4xf32> {
  %even = vector.shuffle %a, %b [0, 2, 4, 6] : vector<4xf32>, vector<4xf32>
  %odd = vector.shuffle %a, %b [1, 3, 5, 7] : vector<4xf32>, vector<4xf32>
  %first = arith.maximumf %before, %even : vector<4xf32>
  %r = arith.maximumf %first, %odd : vector<4xf32>
  return %r : vector<4xf32>
}

// CHECK-LABEL: pairwise_widening:
// CHECK: uaddlp v0.4s, v0.8h
func.func @pairwise_widening(%a: vector<8xi16>) -> vector<4xi32> {
  %even = vector.shuffle %a, %a [0, 2, 4, 6] : vector<8xi16>, vector<8xi16>
  %odd = vector.shuffle %a, %a [1, 3, 5, 7] : vector<8xi16>, vector<8xi16>
  %lhs = arith.extui %even : vector<4xi16> to vector<4xi32>
  %rhs = arith.extui %odd : vector<4xi16> to vector<4xi32>
  %r = arith.addi %lhs, %rhs : vector<4xi32>
  return %r : vector<4xi32>
}

// CHECK-LABEL: divide:
// CHECK-NOT: sdiv
// CHECK-COUNT-2: fdiv v{{.*}}.2d
func.func @divide(%x: vector<4xi32>, %y: vector<4xi32>) -> vector<4xi32> {
  %r = arith.remsi %x, %y : vector<4xi32>
  return %r : vector<4xi32>
}

// CHECK-LABEL: lookup_stays_in_registers:
// CHECK-COUNT-2: ld1 { v{{.*}}.16b, v{{.*}}.16b, v{{.*}}.16b, v{{.*}}.16b }
// CHECK: Loop Header
// CHECK-NOT: mov v
// CHECK: tbl
// CHECK-NOT: mov v
// CHECK: tbx
func.func @lookup_stays_in_registers(%p: !llvm.ptr, %n: i64) {
  %c0 = arith.constant 0 : i64
  %c16 = arith.constant 16 : i64
  scf.for %i = %c0 to %n step %c16 : i64 {
    %q = llvm.getelementptr %p[%i] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    %x = llvm.load %q : !llvm.ptr -> vector<16xi8>
    %r = lwk.lookup %x in dense<"0x000102030405060708090A0B0C0D0E0F101112131415161718191A1B1C1D1E1F202122232425262728292A2B2C2D2E2F303132333435363738393A3B3C3D3E3F3F3E3D3C3B3A393837363534333231302F2E2D2C2B2A292827262524232221201F1E1D1C1B1A191817161514131211100F0E0D0C0B0A09080706050403020100"> : tensor<128xi8> : vector<16xi8> to vector<16xi8>
    llvm.store %r, %q : vector<16xi8>, !llvm.ptr
  }
  return
}

// CHECK-LABEL: combined_masks_stay_wide:
// CHECK-NOT: {{uzp1|xtn|cmlt}}
// CHECK: ret
func.func @combined_masks_stay_wide(%x: vector<16xf32>, %y: vector<16xf32>) -> vector<16xi32> {
  %differs = arith.cmpf une, %x, %y : vector<16xf32>
  %number = arith.cmpf oeq, %x, %x : vector<16xf32>
  %both = arith.andi %differs, %number : vector<16xi1>
  %mask = arith.extsi %both : vector<16xi1> to vector<16xi32>
  return %mask : vector<16xi32>
}

}
