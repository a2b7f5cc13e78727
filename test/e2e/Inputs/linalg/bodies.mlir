// What IREE makes of JAX with an open batch: sizes and branches inside bodies.
#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#each = {indexing_maps = [#all], iterator_types = ["parallel", "parallel"]}
#pair = {indexing_maps = [#all, #all, #row, #row], iterator_types = ["parallel", "reduction"]}
!x = tensor<?x24xf32>
!wide = tensor<?x53xf32>
!at = tensor<3xi32>
!places = tensor<3x40xi32>

func.func @main(%x: !x, %halves: tensor<3x40xf16>, %bytes: tensor<3x40xi8>)
    -> (!wide, !x, !x, !x, !at, !at) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c24 = arith.constant 24 : index
  %c29 = arith.constant 29 : index
  %nine = arith.constant 9.0 : f32
  %rows = tensor.dim %x, %c0 : !x

  %wideBlank = tensor.empty(%rows) : !wide
  %beside = linalg.generic #each outs(%wideBlank : !wide) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %isFirst = arith.cmpi ult, %j, %c24 : index
    %y = scf.if %isFirst -> f32 {
      %first = tensor.extract %x[%i, %j] : !x
      scf.yield %first : f32
    } else {
      %isSecond = arith.cmpi ult, %j, %c29 : index
      %later = scf.if %isSecond -> f32 {
        scf.yield %nine : f32
      } else {
        %k = arith.subi %j, %c29 : index
        %third = tensor.extract %x[%i, %k] : !x
        scf.yield %third : f32
      }
      scf.yield %later : f32
    }
    linalg.yield %y : f32
  } -> !wide

  %blank = tensor.empty(%rows) : !x
  %flipped = linalg.generic #each outs(%blank : !x) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %n = tensor.dim %x, %c0 : !x
    %last = arith.subi %n, %c1 : index
    %k = arith.subi %last, %i : index
    %y = tensor.extract %x[%k, %j] : !x
    linalg.yield %y : f32
  } -> !x

  %twice = arith.addi %rows, %rows : index
  %tallBlank = tensor.empty(%twice) : !x
  %below = linalg.generic #each outs(%tallBlank : !x) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %n = tensor.dim %x, %c0 : !x
    %isFirst = arith.cmpi ult, %i, %n : index
    %y = scf.if %isFirst -> f32 {
      %first = tensor.extract %x[%i, %j] : !x
      scf.yield %first : f32
    } else {
      %k = arith.subi %i, %n : index
      %second = tensor.extract %flipped[%k, %j] : !x
      scf.yield %second : f32
    }
    linalg.yield %y : f32
  } -> !x

  // The side that is not taken would read before the tensor.
  %shifted = tensor.generate %rows {
  ^bb0(%i: index, %j: index):
    %isInside = arith.cmpi ugt, %j, %i : index
    %y = scf.if %isInside -> f32 {
      %k = arith.subi %j, %c1 : index
      %element = tensor.extract %x[%i, %k] : !x
      scf.yield %element : f32
    } else {
      scf.yield %nine : f32
    }
    tensor.yield %y : f32
  } : !x

  %placesBlank = tensor.empty() : !places
  %places = linalg.generic #each outs(%placesBlank : !places) {
  ^bb0(%out: i32):
    %j = linalg.index 1 : index
    %y = arith.index_cast %j : index to i32
    linalg.yield %y : i32
  } -> !places
  %zeros = arith.constant dense<0> : !at
  %lowest = arith.constant dense<0xFC00> : tensor<3xf16>
  %half:2 = linalg.generic #pair ins(%halves, %places : tensor<3x40xf16>, !places)
      outs(%lowest, %zeros : tensor<3xf16>, !at) {
  ^bb0(%in: f16, %place: i32, %best: f16, %at: i32):
    %wins = arith.cmpf ogt, %in, %best : f16
    %key = arith.select %wins, %in, %best : f16
    %index = arith.select %wins, %place, %at : i32
    linalg.yield %key, %index : f16, i32
  } -> (tensor<3xf16>, !at)
  %none = arith.constant dense<0> : tensor<3xi8>
  %unsigned:2 = linalg.generic #pair ins(%bytes, %places : tensor<3x40xi8>, !places)
      outs(%none, %zeros : tensor<3xi8>, !at) {
  ^bb0(%in: i8, %place: i32, %best: i8, %at: i32):
    %wins = arith.cmpi ugt, %in, %best : i8
    %key = arith.maxui %in, %best : i8
    %index = arith.select %wins, %place, %at : i32
    linalg.yield %key, %index : i8, i32
  } -> (tensor<3xi8>, !at)
  return %beside, %flipped, %below, %shifted, %half#1, %unsigned#1 : !wide, !x, !x, !x, !at, !at
}
