// A residual addition, ReLU6 and a downsampling pool.
// variants: 28=27 14=13 | 32=24 | 28=29 32=50
!a = !quant.uniform<i8:f32, 0.0471:-3>
!b = !quant.uniform<i8:f32, 0.0613:7>
!r = !quant.uniform<i8:f32, 0.0235294:-128>

func.func @main(%a: tensor<1x28x28x32x!a>, %b: tensor<1x28x28x32x!b>) -> tensor<1x14x14x32x!r> {
  %s = lw.add %a, %b : (tensor<1x28x28x32x!a>, tensor<1x28x28x32x!b>) -> tensor<1x28x28x32x!r>
  %c = lw.clamp %s min = 0.0 max = 6.0 : (tensor<1x28x28x32x!r>) -> tensor<1x28x28x32x!r>
  %r = lw.pool max %c window = [2, 2] strides = [2, 2]
      : (tensor<1x28x28x32x!r>) -> tensor<1x14x14x32x!r>
  return %r : tensor<1x14x14x32x!r>
}
