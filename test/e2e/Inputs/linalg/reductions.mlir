// Reductions that no kernel has, as torch-mlir, JAX and upstream write them.
#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#column = affine_map<(i, j) -> (j)>
#along_rows = {indexing_maps = [#all, #row, #row], iterator_types = ["parallel", "reduction"]}
!x = tensor<7x19xf32>
!n = tensor<7x19xi32>
!rows = tensor<7xf32>
!at = tensor<7xi32>

func.func @main(%x: !x, %n: !n)
    -> (!rows, !at, tensor<19xi32>, !at, !at, !rows, !rows, !at, !at, !at, !at) {
  %lowest = arith.constant dense<0xFF800000> : !rows
  %zeros = arith.constant dense<0> : !at
  %none = arith.constant dense<0.0> : !rows

  %torch:2 = linalg.generic #along_rows ins(%x : !x) outs(%lowest, %zeros : !rows, !at) {
  ^bb0(%in: f32, %best: f32, %old: i32):
    %j = linalg.index 1 : index
    %new = arith.index_cast %j : index to i32
    %max = arith.maximumf %in, %best : f32
    %wins = arith.cmpf ogt, %in, %best : f32
    %index = arith.select %wins, %new, %old : i32
    linalg.yield %max, %index : f32, i32
  } -> (!rows, !at)

  // JAX takes the indices from a tensor, and the lowest of them on a tie.
  %highest = arith.constant dense<0x7F800000> : tensor<19xf32>
  %first = arith.constant dense<0> : tensor<19xi32>
  %jax:2 = linalg.generic {indexing_maps = [#all, #all, #column, #column],
                           iterator_types = ["reduction", "parallel"]}
      ins(%x, %n : !x, !n) outs(%highest, %first : tensor<19xf32>, tensor<19xi32>) {
  ^bb0(%in: f32, %new: i32, %best: f32, %old: i32):
    %less = arith.cmpf olt, %best, %in : f32
    %nan = arith.cmpf une, %best, %best : f32
    %stays = arith.ori %less, %nan : i1
    %tie = arith.cmpf oeq, %best, %in : f32
    %earlier = arith.cmpi slt, %old, %new : i32
    %both = arith.andi %tie, %earlier : i1
    %keeps = arith.ori %stays, %both : i1
    %min = arith.select %stays, %best, %in : f32
    %index = arith.select %keeps, %old, %new : i32
    linalg.yield %min, %index : f32, i32
  } -> (tensor<19xf32>, tensor<19xi32>)

  // The last of the largest integers, unless all are below the start.
  %start = arith.constant dense<[0, 3, 4, 5, -9, 4, 9]> : !at
  %last:2 = linalg.generic #along_rows ins(%n : !n) outs(%zeros, %start : !at, !at) {
  ^bb0(%in: i32, %old: i32, %best: i32):
    %j = linalg.index 1 : index
    %new = arith.index_cast %j : index to i32
    %wins = arith.cmpi sge, %in, %best : i32
    %max = arith.select %wins, %in, %best : i32
    %index = arith.select %wins, %new, %old : i32
    linalg.yield %index, %max : i32, i32
  } -> (!at, !at)

  %apart:2 = linalg.generic #along_rows ins(%x : !x) outs(%none, %lowest : !rows, !rows) {
  ^bb0(%in: f32, %total: f32, %best: f32):
    %sum = arith.addf %total, %in : f32
    %max = arith.maximumf %best, %in : f32
    linalg.yield %sum, %max : f32, f32
  } -> (!rows, !rows)

  %hash = linalg.reduce ins(%n : !n) outs(%start : !at) dimensions = [1]
    (%in: i32, %old: i32) {
      %factor = arith.constant 31 : i32
      %moved = arith.muli %old, %factor : i32
      %new = arith.xori %moved, %in : i32
      linalg.yield %new : i32
    }

  %limit = arith.constant dense<-4> : !n
  %flags = arith.cmpi sgt, %n, %limit : !n
  %rare = arith.cmpi eq, %n, %limit : !n
  %true = arith.constant dense<true> : tensor<7xi1>
  %some = arith.constant dense<[true, false, false, false, false, false, true]> : tensor<7xi1>
  %all = linalg.reduce {arith.andi} ins(%flags : tensor<7x19xi1>) outs(%true : tensor<7xi1>)
      dimensions = [1]
  %any = linalg.reduce {arith.ori} ins(%rare : tensor<7x19xi1>) outs(%some : tensor<7xi1>)
      dimensions = [1]
  %odd = linalg.reduce {arith.xori} ins(%flags : tensor<7x19xi1>) outs(%some : tensor<7xi1>)
      dimensions = [1]
  %all32 = arith.extui %all : tensor<7xi1> to !at
  %any32 = arith.extui %any : tensor<7xi1> to !at
  %odd32 = arith.extui %odd : tensor<7xi1> to !at
  return %torch#0, %torch#1, %jax#1, %last#0, %last#1, %apart#0, %apart#1, %hash, %all32, %any32, %odd32
      : !rows, !at, tensor<19xi32>, !at, !at, !rows, !rows, !at, !at, !at, !at
}
