// Per-channel scale and shift, a residual addition and ReLU6.
// variants: 28=27 | 32=24 | 28=29 32=50

func.func @main(%x: tensor<1x28x28x32xf32>, %gain: tensor<32xf32>, %bias: tensor<32xf32>, %skip: tensor<1x28x28x32xf32>) -> tensor<1x28x28x32xf32> {
  %m = lw.mul %x, %gain : (tensor<1x28x28x32xf32>, tensor<32xf32>) -> tensor<1x28x28x32xf32>
  %n = lw.add %m, %bias : (tensor<1x28x28x32xf32>, tensor<32xf32>) -> tensor<1x28x28x32xf32>
  %s = lw.add %n, %skip : (tensor<1x28x28x32xf32>, tensor<1x28x28x32xf32>) -> tensor<1x28x28x32xf32>
  %r = lw.clamp %s min = 0.0 max = 6.0 : (tensor<1x28x28x32xf32>) -> tensor<1x28x28x32xf32>
  return %r : tensor<1x28x28x32xf32>
}
