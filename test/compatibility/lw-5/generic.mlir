"builtin.module"() ({
  "func.func"() <{function_type = (tensor<16x!quant.uniform<i16:f32, 2.137000e-04>>, tensor<16x!quant.uniform<i16:f32, 1.930000e-04>>, tensor<16x!quant.uniform<i8:f32, 7.130000e-03>>) -> (tensor<16x!quant.uniform<i16:f32, 1.300000e-03>>, tensor<16x!quant.uniform<i16:f32, 1.771000e-04>>, tensor<16x!quant.uniform<i16:f32, 1.771000e-04>>, tensor<16x!quant.uniform<i16:f32, 1.771000e-04>>, tensor<16x!quant.uniform<i16:f32, 1.771000e-04>>), sym_name = "main"}> ({
  ^bb0(%arg0: tensor<16x!quant.uniform<i16:f32, 2.137000e-04>>, %arg1: tensor<16x!quant.uniform<i16:f32, 1.930000e-04>>, %arg2: tensor<16x!quant.uniform<i8:f32, 7.130000e-03>>):
    %0 = "lw.mul"(%arg0, %arg1) <{overflow = 0 : i32}> {lw.f64_ratio} : (tensor<16x!quant.uniform<i16:f32, 2.137000e-04>>, tensor<16x!quant.uniform<i16:f32, 1.930000e-04>>) -> tensor<16x!quant.uniform<i16:f32, 1.300000e-03>>
    %1 = "lw.abs"(%arg0) {lw.f64_ratio} : (tensor<16x!quant.uniform<i16:f32, 2.137000e-04>>) -> tensor<16x!quant.uniform<i16:f32, 1.771000e-04>>
    %2 = "lw.leaky_relu"(%arg0) <{alpha = 3.000000e-01 : f32}> {lw.f64_ratio} : (tensor<16x!quant.uniform<i16:f32, 2.137000e-04>>) -> tensor<16x!quant.uniform<i16:f32, 1.771000e-04>>
    %3 = "lw.prelu"(%arg0, %arg2) {lw.f64_ratio} : (tensor<16x!quant.uniform<i16:f32, 2.137000e-04>>, tensor<16x!quant.uniform<i8:f32, 7.130000e-03>>) -> tensor<16x!quant.uniform<i16:f32, 1.771000e-04>>
    %4 = "lw.clamp"(%arg0) <{min = 0.000000e+00 : f64}> {lw.f64_ratio} : (tensor<16x!quant.uniform<i16:f32, 2.137000e-04>>) -> tensor<16x!quant.uniform<i16:f32, 1.771000e-04>>
    "func.return"(%0, %1, %2, %3, %4) : (tensor<16x!quant.uniform<i16:f32, 1.300000e-03>>, tensor<16x!quant.uniform<i16:f32, 1.771000e-04>>, tensor<16x!quant.uniform<i16:f32, 1.771000e-04>>, tensor<16x!quant.uniform<i16:f32, 1.771000e-04>>, tensor<16x!quant.uniform<i16:f32, 1.771000e-04>>) -> ()
  }) : () -> ()
}) : () -> ()

