// sizes: 28 30
!data = !quant.uniform<i8:f32, 0.05:3>
!weight = !quant.uniform<i8:f32, 0.0004>
!image = tensor<1x?x?x16x!data>
!weights = tensor<16x3x3x16x!weight>

func.func @main(%x: !image, %weights: !weights) -> !image {
  %y = lw.conv %x, %weights pads = [1, 1, 1, 1] : (!image, !weights) -> !image
  return %y : !image
}
