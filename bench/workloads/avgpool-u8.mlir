// An Inception block's pool.
// variants: 14=13 | 64=24 | 14=17 64=50
!a = !quant.uniform<u8:f32, 0.0471:125>

func.func @main(%x: tensor<1x14x14x64x!a>) -> tensor<1x14x14x64x!a> {
  %r = lw.pool average %x window = [3, 3] pads = [1, 1, 1, 1]
      : (tensor<1x14x14x64x!a>) -> tensor<1x14x14x64x!a>
  return %r : tensor<1x14x14x64x!a>
}
