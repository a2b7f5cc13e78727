// Three planes interleaved into an image.
// variants: 64=61 | 64=24 | 64=50
!a = !quant.uniform<u8:f32, 0.0471:125>

func.func @main(%r: tensor<64x64x!a>, %g: tensor<64x64x!a>, %b: tensor<64x64x!a>) -> tensor<64x64x3x!a> {
  %rgb = lw.stack %r, %g, %b axis = 2
      : (tensor<64x64x!a>, tensor<64x64x!a>, tensor<64x64x!a>) -> tensor<64x64x3x!a>
  return %rgb : tensor<64x64x3x!a>
}
