// RUN: lanewise-random-graphs --configuration=armv8.2 --fast %s

// One step of the second operand moves the sum by 200 steps. No formula of two
// terms is so steep, and the search for one must end within the time limit.
!x = tensor<1x!quant.uniform<u8:f32, 0.015625:128>>
!y0 = tensor<1x!quant.uniform<u8:f32, 7.2594502822372977>>
!y1 = tensor<1x!quant.uniform<u8:f32, 7.26>>
!y2 = tensor<1x!quant.uniform<u8:f32, 7.27>>
!y3 = tensor<1x!quant.uniform<u8:f32, 7.28>>
!sum = tensor<1x!quant.uniform<u8:f32, 0.034635608264149791:132>>
func.func @main(
    %x: !x {test.value = dense<44> : tensor<1xi8>},
    %y0: !y0 {test.value = dense<0> : tensor<1xi8>},
    %y1: !y1 {test.value = dense<1> : tensor<1xi8>},
    %y2: !y2 {test.value = dense<0> : tensor<1xi8>},
    %y3: !y3 {test.value = dense<-1> : tensor<1xi8>}) -> (!sum, !sum, !sum, !sum) {
  %0 = lw.add %x, %y0 : (!x, !y0) -> !sum
  %1 = lw.add %x, %y1 : (!x, !y1) -> !sum
  %2 = lw.add %x, %y2 : (!x, !y2) -> !sum
  %3 = lw.add %x, %y3 : (!x, !y3) -> !sum
  return %0, %1, %2, %3 : !sum, !sum, !sum, !sum
}
