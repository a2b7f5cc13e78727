// RUN: lanewise-random-graphs --configuration=baseline %s

// The sum of a rescale wraps, and that of a wide scaling saturates to 48 bits.
!a = !quant.uniform<i16:f32, 0.01>
!w = !quant.uniform<i8:f32, 0.01>
!t = tensor<2xi64>
func.func @main(%x: !t {test.value = dense<[9223372036854775807, -9223372036854775807]> : !t},
                %a: tensor<1x1x!a> {test.value = dense<43> : tensor<1x1xi16>},
                %w: tensor<1x2x!w> {test.value = dense<[[-5, 5]]> : tensor<1x2xi8>})
    -> (!t, !t, tensor<1x2x!a>) {
  %0 = lw.rescale %x multipliers = [1427842997] shifts = [40] : (!t) -> !t
  %1 = lw.rescale %x multipliers = [1267769820] shifts = [32] input_zero_point = -53 double_round
      : (!t) -> !t
  %2 = lw.matmul %a, %w, %x scaling = fixed_point_wide
      : (tensor<1x1x!a>, tensor<1x2x!w>, !t) -> tensor<1x2x!a>
  return %0, %1, %2 : !t, !t, tensor<1x2x!a>
}
