// Global average pooling.
// variants: 7=9 | 7=13 320=24 | 7=11 320=50
!a = !quant.uniform<i8:f32, 0.0471:-3>
!c = !quant.uniform<i8:f32, 0.0113:2>

func.func @main(%x: tensor<1x7x7x320x!a>) -> tensor<1x320x!c> {
  %r = lw.reduce mean %x axes = [1, 2] : (tensor<1x7x7x320x!a>) -> tensor<1x320x!c>
  return %r : tensor<1x320x!c>
}
