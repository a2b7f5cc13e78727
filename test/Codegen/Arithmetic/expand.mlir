// Nothing may be left that a target would call a library for.

// DEFINE: %{compile} = lanewise-opt --lw-expand-scalar-ops \
// DEFINE:   | mlir-opt --convert-vector-to-llvm --convert-to-llvm | mlir-translate --mlir-to-llvmir | llc
// RUN: cat %s | %{compile} -mtriple=x86_64 | FileCheck %s --implicit-check-not=call --implicit-check-not=PLT
// RUN: sed 's/neon = false/neon = true/' %s | %{compile} -mtriple=aarch64 \
// RUN:   | FileCheck %s --implicit-check-not='{{[[:space:]]bl?[[:space:]]}}'

module attributes {lwk.options = {neon = false}} {

// CHECK-LABEL: fixed_point:
func.func @fixed_point(%x: vector<4xi32>, %y: vector<4xi32>) -> vector<4xi8> {
  %0 = lwk.rescale double %x, %y, %y : vector<4xi32>
  %1 = lwk.div_round %0, %y : vector<4xi32>
  %2 = lwk.dot4 %1, %x, %y : vector<4xi32>
  %3 = lwk.narrow %2 : vector<4xi32> to vector<4xi8>
  %4 = lwk.lookup %3 in dense<[3, 1, 4]> : tensor<3xi8> : vector<4xi8> to vector<4xi8>
  return %4 : vector<4xi8>
}

// CHECK-LABEL: transcendental:
func.func @transcendental(%x: vector<4xf32>) -> vector<4xf32> {
  %0 = math.exp %x : vector<4xf32>
  %1 = math.expm1 %0 : vector<4xf32>
  %2 = math.erfc %1 : vector<4xf32>
  %3 = math.tanh %2 : vector<4xf32>
  %4 = math.sin %3 : vector<4xf32>
  %5 = math.powf %4, %x : vector<4xf32>
  %6 = math.rsqrt %5 : vector<4xf32>
  return %6 : vector<4xf32>
}

// CHECK-LABEL: half:
func.func @half(%x: vector<8xf16>, %y: vector<8xf16>) -> vector<8xf16> {
  %0 = arith.addf %x, %y : vector<8xf16>
  %1 = math.floor %0 : vector<8xf16>
  %2 = arith.maximumf %1, %y : vector<8xf16>
  return %2 : vector<8xf16>
}

}
