// A segmentation network's upsampling.

func.func @main(%x: tensor<1x14x14x16xf32>) -> tensor<1x28x28x16xf32> {
  %r = lw.resize bilinear %x half_pixel : (tensor<1x14x14x16xf32>) -> tensor<1x28x28x16xf32>
  return %r : tensor<1x28x28x16xf32>
}
