// The arithmetic that torch-mlir does on an open size.
#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
!x = tensor<?x24xf32>

func.func @main(%x: !x) -> (!x, tensor<?x3x8xf32>, !x, tensor<?xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0 : i64
  %three = arith.constant 3 : i64
  %eight = arith.constant 8 : i64
  %width = arith.constant 24 : i64
  %n = tensor.dim %x, %c0 : !x
  %count = arith.index_cast %n : index to i64
  %natural = arith.cmpi sge, %count, %zero : i64
  cf.assert %natural, "negative size"
  %some = arith.cmpi ne, %count, %zero : i64
  %both = arith.andi %natural, %some : i1
  cf.assert %both, "empty batch"

  %blank = tensor.empty(%n) : !x
  %broadcast = linalg.generic {indexing_maps = [#all], iterator_types = ["parallel", "parallel"]}
      outs(%blank : !x) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %single = arith.cmpi eq, %n, %c1 : index
    %source = arith.select %single, %c0, %i : index
    %element = tensor.extract %x[%source, %j] : !x
    linalg.yield %element : f32
  } -> !x

  %elements = arith.muli %count, %width : i64
  %batch = arith.divsi %elements, %width : i64
  %shape = tensor.from_elements %batch, %three, %eight : tensor<3xi64>
  %heads = tensor.reshape %broadcast(%shape) : (!x, tensor<3xi64>) -> tensor<?x3x8xf32>

  %longer = arith.cmpi sgt, %c2, %n : index
  %end = arith.select %longer, %n, %c2 : index
  %front = tensor.extract_slice %x[0, 0] [%end, 24] [1, 1] : !x to !x

  %lowest = arith.constant 0xFF800000 : f32
  %keys = tensor.splat %lowest[%n] : tensor<?xf32>
  %indices = tensor.splat %zero[%n] : tensor<?xi64>
  %found:2 = linalg.generic {indexing_maps = [#all, #row, #row],
                             iterator_types = ["parallel", "reduction"]}
      ins(%x : !x) outs(%keys, %indices : tensor<?xf32>, tensor<?xi64>) {
  ^bb0(%in: f32, %best: f32, %old: i64):
    %j = linalg.index 1 : index
    %new = arith.index_cast %j : index to i64
    %max = arith.maximumf %in, %best : f32
    %wins = arith.cmpf ogt, %in, %best : f32
    %index = arith.select %wins, %new, %old : i64
    linalg.yield %max, %index : f32, i64
  } -> (tensor<?xf32>, tensor<?xi64>)
  return %broadcast, %heads, %front, %found#1 : !x, tensor<?x3x8xf32>, !x, tensor<?xi64>
}
