// Negates a list, of which the caller is to use the first `n` entries.
func.func @main(%x: tensor<6xi32>, %n: tensor<i32>)
    -> (tensor<6xi32> {lw.name = "list", lw.counts = array<i64: 1>}, tensor<i64> {lw.name = "list_count"}) {
  %list = lw.neg %x : (tensor<6xi32>) -> tensor<6xi32>
  %count = lw.cast %n : (tensor<i32>) -> tensor<i64>
  return %list, %count : tensor<6xi32>, tensor<i64>
}
