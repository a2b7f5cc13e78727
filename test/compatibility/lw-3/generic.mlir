"builtin.module"() ({
  "func.func"() <{arg_attrs = [{}, {}, {}, {}, {lw.state = dense<[[1, 2, 3]]> : tensor<1x3xi32>}], function_type = (tensor<?x3xi32>, tensor<3xf32>, tensor<i32>, tensor<i1>, tensor<1x3xi32>) -> (tensor<3xf32>, tensor<?xi32>, tensor<?x3xf32>, tensor<1x3xi32>, tensor<?x3xi32>, tensor<?xi64>, tensor<?x3xi32>, tensor<?x3xi32>, tensor<1x3xi32>), res_attrs = [{}, {}, {}, {}, {}, {}, {}, {}, {lw.state}], sym_name = "main"}> ({
  ^bb0(%arg0: tensor<?x3xi32>, %arg1: tensor<3xf32>, %arg2: tensor<i32>, %arg3: tensor<i1>, %arg4: tensor<1x3xi32>):
    %0 = "arith.constant"() <{value = 0 : index}> : () -> index
    %1 = "arith.constant"() <{value = 2 : index}> : () -> index
    %2 = "arith.constant"() <{value = 3 : index}> : () -> index
    %3 = "tensor.dim"(%arg0, %0) : (tensor<?x3xi32>, index) -> index
    %4 = "arith.cmpi"(%3, %1) <{predicate = 5 : i64}> : (index, index) -> i1
    "cf.assert"(%4) <{msg = "two rows"}> : (i1) -> ()
    %5 = "arith.muli"(%3, %2) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
    %6 = "lw.index"(%arg2) : (tensor<i32>) -> index
    %7 = "lw.constant"() <{value = dense<7.500000e-01> : tensor<f32>}> : () -> tensor<f32>
    %8 = "lw.rem"(%arg1, %7) : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
    %9 = "lw.dynamic_reshape"(%arg0, %5) : (tensor<?x3xi32>, index) -> tensor<?xi32>
    %10 = "lw.dynamic_broadcast"(%arg1, %3) : (tensor<3xf32>, index) -> tensor<?x3xf32>
    %11 = "lw.dynamic_slice"(%arg0, %6, %1) <{operandSegmentSizes = array<i32: 1, 2, 0>, strides = array<i64: 1, -1>}> : (tensor<?x3xi32>, index, index) -> tensor<1x3xi32>
    %12 = "lw.dynamic_update"(%arg0, %arg4, %6, %0) : (tensor<?x3xi32>, tensor<1x3xi32>, index, index) -> tensor<?x3xi32>
    %13 = "lw.iota"(%1, %3) : (index, index) -> tensor<?xi64>
    %14 = "lw.if"(%arg3) ({
      %17 = "lw.neg"(%arg0) : (tensor<?x3xi32>) -> tensor<?x3xi32>
      "lw.yield"(%17) : (tensor<?x3xi32>) -> ()
    }, {
      "lw.yield"(%arg0) : (tensor<?x3xi32>) -> ()
    }) : (tensor<i1>) -> tensor<?x3xi32>
    %15:2 = "lw.loop"(%2, %arg3, %arg0) <{conditional}> ({
    ^bb0(%arg5: index, %arg6: tensor<i1>, %arg7: tensor<?x3xi32>):
      %16 = "lw.add"(%arg7, %arg0) <{overflow = 0 : i32}> : (tensor<?x3xi32>, tensor<?x3xi32>) -> tensor<?x3xi32>
      "lw.yield"(%arg6, %16) : (tensor<i1>, tensor<?x3xi32>) -> ()
    }) : (index, tensor<i1>, tensor<?x3xi32>) -> (tensor<i1>, tensor<?x3xi32>)
    "func.return"(%8, %9, %10, %11, %12, %13, %14, %15#1, %11) : (tensor<3xf32>, tensor<?xi32>, tensor<?x3xf32>, tensor<1x3xi32>, tensor<?x3xi32>, tensor<?xi64>, tensor<?x3xi32>, tensor<?x3xi32>, tensor<1x3xi32>) -> ()
  }) : () -> ()
}) : () -> ()

