// RUN: lanewise-opt %s --lw-to-linalg --lw-linalg-to-kernels --split-input-file | FileCheck %s

// A row of tiles would touch more lines than any cache holds, and use a quarter of each.
module attributes {lwk.machine = #lwk.machine<cpu = "cortex-a55", in_order = true>} {
// CHECK-LABEL: func @a_large_transpose_runs_in_blocks(
//       CHECK:   loops = [<{{[^>]+}}>, <{{[^>]+}}>, <{{[^>]+}}>
func.func @a_large_transpose_runs_in_blocks(%a: tensor<20000x30000xi8>) -> tensor<30000x20000xi8> {
  %b = lw.transpose %a permutation = [1, 0] : (tensor<20000x30000xi8>) -> tensor<30000x20000xi8>
  return %b : tensor<30000x20000xi8>
}
}

// -----

module attributes {lwk.machine = #lwk.machine<cpu = "cortex-a55", in_order = true>} {
// CHECK-LABEL: func @what_fits_the_cache_has_no_blocks_or_prefetches(
//       CHECK:   loops = [<dim = 0, {{[^>]+}}>, <dim = 1, {{[^>]+}}>], across = [{{.}}], lanes = 16, cycles
func.func @what_fits_the_cache_has_no_blocks_or_prefetches(%a: tensor<64x64xi8>) -> tensor<64x64xi8> {
  %b = lw.transpose %a permutation = [1, 0] : (tensor<64x64xi8>) -> tensor<64x64xi8>
  return %b : tensor<64x64xi8>
}
}

// -----

!t = tensor<1000000xf32>
module attributes {lwk.machine = #lwk.machine<cpu = "cortex-a55", in_order = true>} {
// CHECK-LABEL: func @the_core_follows_three_streams_by_itself(
//       CHECK:   lanes = 4, cycles
func.func @the_core_follows_three_streams_by_itself(%a: !t, %b: !t, %c: !t) -> !t {
  %ab = lw.add %a, %b : (!t, !t) -> !t
  %abc = lw.add %ab, %c : (!t, !t) -> !t
  return %abc : !t
}
}

// -----

!t = tensor<1000000xf32>
module attributes {lwk.machine = #lwk.machine<cpu = "cortex-a53", in_order = true>} {
// CHECK-LABEL: func @a_core_that_follows_two_needs_prefetches(
//       CHECK:   prefetches = [<access = 0, ahead = {{[0-9]+}}>, <access = 1, ahead = {{[0-9]+}}>, <access = 2, ahead = {{[0-9]+}}>]
func.func @a_core_that_follows_two_needs_prefetches(%a: !t, %b: !t, %c: !t) -> !t {
  %ab = lw.add %a, %b : (!t, !t) -> !t
  %abc = lw.add %ab, %c : (!t, !t) -> !t
  return %abc : !t
}
}

// -----

// Four megabytes of the second operand would pass for every few rows of the first.
module attributes {lwk.machine = #lwk.machine<cpu = "cortex-a55", in_order = true>} {
// CHECK-LABEL: func @a_large_operand_is_used_for_many_rows_at_a_time(
//       CHECK:   <dim = 1, {{[^>]+}}>, <dim = 0, step = {{[0-9]}}>
func.func @a_large_operand_is_used_for_many_rows_at_a_time(%a: tensor<500x500xf32>, %b: tensor<500x2000xf32>) -> tensor<500x2000xf32> {
  %product = lw.matmul %a, %b : (tensor<500x500xf32>, tensor<500x2000xf32>) -> tensor<500x2000xf32>
  return %product : tensor<500x2000xf32>
}
}

// -----

// Three rows of 1 MiB would leave every cache between their uses.
!t = tensor<1x64x4096x64xf32>
module attributes {lwk.machine = #lwk.machine<cpu = "cortex-a55", in_order = true>} {
// CHECK-LABEL: func @a_padded_window_takes_whole_lines_in_blocks(
//       CHECK:   loops = [<dim = 1, {{.*}}<dim = 0, {{.*}}<dim = 2, step = {{16|32|64}}
func.func @a_padded_window_takes_whole_lines_in_blocks(%a: !t) -> !t {
  %b = lw.pool max %a window = [3, 3] pads = [1, 1, 1, 1] : (!t) -> !t
  return %b : !t
}
}
