// RUN: lanewise bench %s --cpu cortex-a55 --ghz 1.5 | FileCheck %s --check-prefixes=CHECK,MODELLED
// RUN: lanewise bench %s --target host | FileCheck %s --check-prefixes=CHECK,MEASURED
// RUN: lanewise bench %s --numerics fast | FileCheck %s --check-prefix=DEFAULT
// RUN: lanewise bench %s --target arm64-apple-macos --core neoverse-v1 | FileCheck %s --check-prefix=CORE
// RUN: lanewise compile %s --emit kernels | FileCheck %s --check-prefix=STAGE

// MODELLED: Exact code for aarch64-linux-gnu (cortex-a55), modelled on cortex-a55 at 1.5 GHz with the memory of the Rockchip RK3566.{{$}}
// MODELLED: # time cycles limit stalled share read written L3 DRAM ops arithmetic source
// MEASURED: Exact code for host ({{.+}}), measured: medians of {{[0-9]+}} runs
// MEASURED: # time spread share read written ops arithmetic source
// CHECK-NEXT: 0 {{.+}}% 16.0 KiB 4.00 KiB {{.*}}pool {{.+}} shrink
// CHECK-NEXT: 1 {{.+}}% 4.06 KiB 4.00 KiB {{.*}}pool, add {{.+}} blur, line [[@LINE+12]]
// CHECK-NEXT: all {{.+}} 100.0% 20.1 KiB 8.00 KiB
// CHECK: Workspace 4.00 KiB, constants {{.+}}, code

// DEFAULT: Fast code for aarch64-linux-gnu (generic), modelled on cortex-a53 at 1.4 GHz
// CORE: (generic), modelled on neoverse-v2 {{.+}} That is the nearest preset to neoverse-v1.
// STAGE: func.func private @{{.+}}_1_pool_add
// STAGE: lwk.nest {{.*}}lwk.plan

func.func @main(%x: tensor<1x16x16x16xf32>, %bias: tensor<16xf32>) -> tensor<1x8x8x16xf32> {
  %0 = lw.pool max %x window = [2, 2] strides = [2, 2] : (tensor<1x16x16x16xf32>) -> tensor<1x8x8x16xf32> loc("shrink")
  %1 = lw.pool average %0 window = [3, 3] pads = [1, 1, 1, 1] : (tensor<1x8x8x16xf32>) -> tensor<1x8x8x16xf32> loc("blur")
  %2 = lw.add %1, %bias : (tensor<1x8x8x16xf32>, tensor<16xf32>) -> tensor<1x8x8x16xf32>
  return %2 : tensor<1x8x8x16xf32>
}
