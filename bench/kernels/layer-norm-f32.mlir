// A transformer's normalization.

func.func @main(%x: tensor<64x96xf32>, %gain: tensor<96xf32>, %bias: tensor<96xf32>) -> tensor<64x96xf32> {
  %epsilon = arith.constant dense<1.0e-5> : tensor<f32>
  %means = lw.reduce mean %x axes = [1] : (tensor<64x96xf32>) -> tensor<64xf32>
  %mean = lw.reshape %means : (tensor<64xf32>) -> tensor<64x1xf32>
  %centred = lw.sub %x, %mean : (tensor<64x96xf32>, tensor<64x1xf32>) -> tensor<64x96xf32>
  %square = lw.mul %centred, %centred : (tensor<64x96xf32>, tensor<64x96xf32>) -> tensor<64x96xf32>
  %variances = lw.reduce mean %square axes = [1] : (tensor<64x96xf32>) -> tensor<64xf32>
  %variance = lw.reshape %variances : (tensor<64xf32>) -> tensor<64x1xf32>
  %padded = lw.add %variance, %epsilon : (tensor<64x1xf32>, tensor<f32>) -> tensor<64x1xf32>
  %factor = lw.rsqrt %padded : (tensor<64x1xf32>) -> tensor<64x1xf32>
  %unit = lw.mul %centred, %factor : (tensor<64x96xf32>, tensor<64x1xf32>) -> tensor<64x96xf32>
  %scaled = lw.mul %unit, %gain : (tensor<64x96xf32>, tensor<96xf32>) -> tensor<64x96xf32>
  %r = lw.add %scaled, %bias : (tensor<64x96xf32>, tensor<96xf32>) -> tensor<64x96xf32>
  return %r : tensor<64x96xf32>
}
