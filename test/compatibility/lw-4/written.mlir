// Counts, and the attributes that tell callers of counts and frames.
func.func @main(
    %x: tensor<6xi32>,
    %n: tensor<i32>,
    %frame: tensor<4x6xui8> {lw.framing = {
        format = "grey", frame = array<i64: 6, 4>, input = array<i64: 2, 3>,
        fit = "letterbox", region = "none", turns = 1, mirror = true}})
    -> (tensor<i32>, tensor<6xi32> {lw.counts = array<i64: 2>}, tensor<i64>) {
  %zero = arith.constant 0 : index
  %most = arith.constant 6 : index
  %wanted = lw.index %n : (tensor<i32>) -> index
  %positive = arith.maxsi %wanted, %zero : index
  %count = arith.minsi %positive, %most {lw.count} : index
  %first = lw.dynamic_slice %x starts = [%zero] sizes = [%count]
      : (tensor<6xi32>, index, index) -> tensor<?xi32>
  %0 = lw.reduce sum %first axes = [0] : (tensor<?xi32>) -> tensor<i32>
  %1 = lw.neg %x : (tensor<6xi32>) -> tensor<6xi32>
  %2 = lw.cast %n : (tensor<i32>) -> tensor<i64>
  return %0, %1, %2 : tensor<i32>, tensor<6xi32>, tensor<i64>
}
