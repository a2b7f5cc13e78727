// RUN: lanewise-random-graphs --configuration=host --fast %s

// The results jump from -128 to 127, which are neighbours only if read as unsigned.
!coarse = !quant.uniform<i8:f32, 181578.0>
!fine = !quant.uniform<i8:f32, 0.03125:-6>
func.func @main(%x: tensor<6x!coarse> {test.value = dense<[69, 1, 0, -1, -38, -128]> : tensor<6xi8>})
    -> tensor<1x6x!fine> {
  %0 = lw.stack %x axis = 0 : (tensor<6x!coarse>) -> tensor<1x6x!fine>
  return %0 : tensor<1x6x!fine>
}
