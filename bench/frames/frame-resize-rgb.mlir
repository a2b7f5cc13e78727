// A 720p frame, shrunk to a classifier's input.
!u = !quant.uniform<u8:f32, 0.0393:121>
func.func @main(%v0: tensor<1x720x1280x3x!u>) -> tensor<1x224x224x3x!u> {
  %v1 = lw.resize bilinear %v0 half_pixel : (tensor<1x720x1280x3x!u>) -> tensor<1x224x224x3x!u>
  return %v1 : tensor<1x224x224x3x!u>
}
