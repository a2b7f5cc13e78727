// Each op that takes `lw.f64_ratio`, on inputs for which it changes a result. The results are
// LiteRT 2's. Frozen: see docs/compatibility.md.

!x = tensor<16x!quant.uniform<i16:f32, 2.137e-4>>
!y = tensor<16x!quant.uniform<i16:f32, 1.93e-4>>
!slope = tensor<16x!quant.uniform<i8:f32, 7.13e-3>>
!product = tensor<16x!quant.uniform<i16:f32, 1.3e-3>>
!out = tensor<16x!quant.uniform<i16:f32, 1.771e-4>>

func.func @main(%x: !x, %y: !y, %slope: !slope) -> (!product, !out, !out, !out, !out) {
  %0 = lw.mul %x, %y {lw.f64_ratio} : (!x, !y) -> !product
  %1 = lw.abs %x {lw.f64_ratio} : (!x) -> !out
  %2 = lw.leaky_relu %x alpha = 0.3 {lw.f64_ratio} : (!x) -> !out
  %3 = lw.prelu %x, %slope {lw.f64_ratio} : (!x, !slope) -> !out
  %4 = lw.clamp %x min = 0.0 {lw.f64_ratio} : (!x) -> !out
  return %0, %1, %2, %3, %4 : !product, !out, !out, !out, !out
}
