"builtin.module"() ({
  "func.func"() <{arg_attrs = [{}, {}, {lw.framing = {fit = "letterbox", format = "grey", frame = array<i64: 6, 4>, input = array<i64: 2, 3>, mirror = true, region = "none", turns = 1 : i64}}], function_type = (tensor<6xi32>, tensor<i32>, tensor<4x6xui8>) -> (tensor<i32>, tensor<6xi32>, tensor<i64>), res_attrs = [{}, {lw.counts = array<i64: 2>}, {}], sym_name = "main"}> ({
  ^bb0(%arg0: tensor<6xi32>, %arg1: tensor<i32>, %arg2: tensor<4x6xui8>):
    %0 = "arith.constant"() <{value = 0 : index}> : () -> index
    %1 = "arith.constant"() <{value = 6 : index}> : () -> index
    %2 = "lw.index"(%arg1) : (tensor<i32>) -> index
    %3 = "arith.maxsi"(%2, %0) : (index, index) -> index
    %4 = "arith.minsi"(%3, %1) {lw.count} : (index, index) -> index
    %5 = "lw.dynamic_slice"(%arg0, %0, %4) <{operandSegmentSizes = array<i32: 1, 1, 1>}> : (tensor<6xi32>, index, index) -> tensor<?xi32>
    %6 = "lw.reduce"(%5) <{axes = array<i64: 0>, kind = 0 : i32}> : (tensor<?xi32>) -> tensor<i32>
    %7 = "lw.neg"(%arg0) : (tensor<6xi32>) -> tensor<6xi32>
    %8 = "lw.cast"(%arg1) <{overflow = 0 : i32, rounding = 2 : i32}> : (tensor<i32>) -> tensor<i64>
    "func.return"(%6, %7, %8) : (tensor<i32>, tensor<6xi32>, tensor<i64>) -> ()
  }) : () -> ()
}) : () -> ()

