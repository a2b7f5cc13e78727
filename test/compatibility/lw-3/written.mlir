!t = tensor<?x3xi32>
!row = tensor<1x3xi32>

func.func @main(%x: !t, %f: tensor<3xf32>, %at: tensor<i32>, %c: tensor<i1>,
                %state: !row {lw.state = dense<[[1, 2, 3]]> : !row})
    -> (tensor<3xf32>, tensor<?xi32>, tensor<?x3xf32>, !row, !t, tensor<?xi64>, !t, !t, !row {lw.state}) {
  %zero = arith.constant 0 : index
  %two = arith.constant 2 : index
  %three = arith.constant 3 : index
  %rows = tensor.dim %x, %zero : !t
  %enough = arith.cmpi sge, %rows, %two : index
  cf.assert %enough, "two rows"
  %all = arith.muli %rows, %three : index
  %start = lw.index %at : (tensor<i32>) -> index
  %divisor = lw.constant dense<0.75> : tensor<f32>

  %0 = lw.rem %f, %divisor : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
  %1 = lw.dynamic_reshape %x sizes = [%all] : (!t, index) -> tensor<?xi32>
  %2 = lw.dynamic_broadcast %f sizes = [%rows] : (tensor<3xf32>, index) -> tensor<?x3xf32>
  %3 = lw.dynamic_slice %x starts = [%start, %two] sizes = [] strides = [1, -1] : (!t, index, index) -> !row
  %4 = lw.dynamic_update %x, %state starts = [%start, %zero] : (!t, !row, index, index) -> !t
  %5 = lw.iota %two sizes = [%rows] : (index, index) -> tensor<?xi64>
  %6 = lw.if %c {
    %negated = lw.neg %x : (!t) -> !t
    lw.yield %negated : !t
  } else {
    lw.yield %x : !t
  } : (tensor<i1>) -> !t
  %still, %7 = lw.loop %three while inits = [%c, %x] {
  ^body(%turn: index, %on: tensor<i1>, %old: !t):
    %new = lw.add %old, %x : (!t, !t) -> !t
    lw.yield %on, %new : tensor<i1>, !t
  } : (index, tensor<i1>, !t) -> (tensor<i1>, !t)
  return %0, %1, %2, %3, %4, %5, %6, %7, %3
      : tensor<3xf32>, tensor<?xi32>, tensor<?x3xf32>, !row, !t, tensor<?xi64>, !t, !t, !row
}
