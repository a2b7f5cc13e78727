// RUN: lanewise-random-graphs --configuration=host-unfused %s

// A softmax starts at the lowest value of the storage, not of a narrow range.
module {
  func.func @main(%arg0: tensor<5x1x5x1x1x!quant.uniform<i8:f32, 0.024215240966889706:-128>> {test.value = dense<[[[[[-54]], [[42]], [[-94]], [[-32]], [[127]]]], [[[[5]], [[-9]], [[108]], [[90]], [[44]]]], [[[[60]], [[116]], [[58]], [[127]], [[-123]]]], [[[[-107]], [[87]], [[127]], [[127]], [[127]]]], [[[[105]], [[-75]], [[127]], [[127]], [[113]]]]]> : tensor<5x1x5x1x1xi8>}) -> tensor<5x1x5x1x1x!quant.uniform<i8<-42:9>:f32, 0.017563913718921766:3>> {
    %0 = lw.softmax %arg0 axis = -3 beta = 6.000000e+00 : (tensor<5x1x5x1x1x!quant.uniform<i8:f32, 0.024215240966889706:-128>>) -> tensor<5x1x5x1x1x!quant.uniform<i8<-42:9>:f32, 0.017563913718921766:3>>
    return %0 : tensor<5x1x5x1x1x!quant.uniform<i8<-42:9>:f32, 0.017563913718921766:3>>
  }
}
