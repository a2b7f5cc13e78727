// UNSUPPORTED: sanitized
// RUN: mlir-opt %s --load-dialect-plugin=%{plugin} --load-pass-plugin=%{plugin} --verify-diagnostics \
// RUN:   --pass-pipeline='builtin.module(lanewise-offload{cpu=cortex-a55 report})' \
// RUN:   | FileCheck %s --implicit-check-not=lw. --implicit-check-not=lwk.
// RUN: not lanewise-opt %s --allow-unregistered-dialect --lanewise-offload=target=mips 2>&1 | FileCheck %s --check-prefix=TARGET

// TARGET: error: target 'mips' is not supported

!q = !quant.uniform<i8:f32, 0.5:3>
#each = affine_map<(i) -> (i)>

// CHECK: func private @lanewise_0_is_taken(
func.func private @lanewise_0_is_taken(tensor<64xi8>) -> tensor<64xi8>

// The two ops before the call become one call of ours.
// CHECK-LABEL: func @mixed(%arg0: tensor<64xi8>, %arg1: index, %arg2: tensor<64xf32>)
//  CHECK-NEXT:   %[[IN:.+]] = bufferization.to_buffer %arg0 read_only
//  CHECK-NEXT:   %[[OUT:.+]] = memref.alloc() : memref<64xi8>
//       CHECK:   call @lanewise_1(%[[IN]], %[[OUT]], %{{.+}})
//  CHECK-NEXT:   bufferization.to_tensor %[[OUT]] restrict writable
//       CHECK:   call @lanewise_0_is_taken(
//       CHECK:   linalg.generic
func.func @mixed(%x: tensor<64x!q>, %step: index, %y: tensor<64xf32>)
    -> (tensor<64xi8>, tensor<64xf32>) {
  %sum = lw.add %x, %x : (tensor<64x!q>, tensor<64x!q>) -> tensor<64x!q>
  // expected-remark @+1 {{left 'quant.scast'}}
  %size = lw.abs %sum : (tensor<64x!q>) -> tensor<64x!q>
  // expected-remark @+1 {{left 'quant.scast'}}
  %stored = quant.scast %size : tensor<64x!q> to tensor<64xi8>
  // expected-remark @+1 {{left 'func.call'}}
  %theirs = call @lanewise_0_is_taken(%stored) : (tensor<64xi8>) -> tensor<64xi8>
  // expected-remark @+1 {{left 'linalg.generic': it needs a value that is no integer, float, or tensor}}
  %scaled = linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]}
      outs(%y : tensor<64xf32>) {
  ^body(%element: f32):
    %i = linalg.index 0 : index
    %offset = arith.muli %i, %step : index
    %bits = arith.index_cast %offset : index to i32
    %scale = arith.sitofp %bits : i32 to f32
    %product = arith.mulf %element, %scale : f32
    linalg.yield %product : f32
  } -> tensor<64xf32>
  return %theirs, %scaled : tensor<64xi8>, tensor<64xf32>
}

// CHECK-LABEL: func @refused_by_the_code_generator(
//  CHECK-NEXT:   linalg.add
func.func @refused_by_the_code_generator(%x: tensor<4xbf16>) -> tensor<4xbf16> {
  // expected-remark @+1 {{but kernels take ranked tensors of}}
  %y = linalg.add ins(%x, %x : tensor<4xbf16>, tensor<4xbf16>) outs(%x : tensor<4xbf16>) -> tensor<4xbf16>
  return %y : tensor<4xbf16>
}

// CHECK-LABEL: func @assertions_stay(
//       CHECK:   cf.assert
func.func @assertions_stay(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-remark @+1 {{left 'linalg.generic': it holds an assertion}}
  %y = linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]} outs(%x : tensor<4xf32>) {
  ^body(%element: f32):
    %number = arith.cmpf ord, %element, %element : f32
    cf.assert %number, "NaN"
    %twice = arith.addf %element, %element : f32
    linalg.yield %twice : f32
  } -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: func @only_a_view(
//  CHECK-NEXT:   tensor.collapse_shape
func.func @only_a_view(%x: tensor<2x2xf32>) -> tensor<4xf32> {
  // expected-remark @+1 {{left 'tensor.collapse_shape': it computes nothing}}
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<2x2xf32> into tensor<4xf32>
  return %flat : tensor<4xf32>
}

// CHECK-LABEL: func @mapped_to_a_gpu(
//       CHECK:   linalg.add
func.func @mapped_to_a_gpu(%x: tensor<4xf32>, %out: memref<4xf32>, %from: index, %to: index, %step: index) {
  // expected-remark @+1 {{left 'scf.parallel'}}
  scf.parallel (%i) = (%from) to (%to) step (%step) {
    %sum = linalg.add ins(%x, %x : tensor<4xf32>, tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
    %own = tensor.extract %sum[%i] : tensor<4xf32>
    memref.store %own, %out[%i] : memref<4xf32>
  } {mapping = [#gpu.loop_dim_map<processor = thread_x, map = (d0) -> (d0), bound = (d0) -> (d0)>]}
  return
}

// CHECK-LABEL: func @never_runs(
func.func @never_runs(%x: tensor<4xf32>) -> tensor<4xf32> {
  return %x : tensor<4xf32>
^never:
  %y = linalg.add ins(%y, %x : tensor<4xf32>, tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// expected-remark @+1 {{left 'builtin.module': it is no func.func}}
module @inner {
}

// CHECK: llvm.func internal @lanewise_1_kernel_0({{.*}}+dotprod
// CHECK:   llvm.aarch64.neon
// CHECK: func private @lanewise_1({{.*}} attributes {no_inline}
// CHECK:   llvm.call @lanewise_1_main(
