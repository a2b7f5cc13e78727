module {
  func.func @main(%arg0: tensor<6xi32>, %arg1: tensor<i32>, %arg2: tensor<4x6xui8> {lw.framing = {fit = "letterbox", format = "grey", frame = array<i64: 6, 4>, input = array<i64: 2, 3>, mirror = true, region = "none", turns = 1 : i64}}) -> (tensor<i32>, tensor<6xi32> {lw.counts = array<i64: 2>}, tensor<i64>) {
    %c0 = arith.constant 0 : index
    %c6 = arith.constant 6 : index
    %0 = lw.index %arg1 : (tensor<i32>) -> index
    %1 = arith.maxsi %0, %c0 : index
    %2 = arith.minsi %1, %c6 {lw.count} : index
    %3 = lw.dynamic_slice %arg0 starts = [%c0] sizes = [%2] : (tensor<6xi32>, index, index) -> tensor<?xi32>
    %4 = lw.reduce sum %3 axes = [0] : (tensor<?xi32>) -> tensor<i32>
    %5 = lw.neg %arg0 : (tensor<6xi32>) -> tensor<6xi32>
    %6 = lw.cast %arg1 : (tensor<i32>) -> tensor<i64>
    return %4, %5, %6 : tensor<i32>, tensor<6xi32>, tensor<i64>
  }
}

