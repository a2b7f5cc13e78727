!row = tensor<1x64xf32>

func.func @main(%steps: tensor<32x64xf32>, %first: !row, %weights: tensor<64x64xf32>) -> !row {
  %zero = arith.constant 0 : index
  %count = arith.constant 32 : index
  %decay = lw.constant dense<0.01> : tensor<f32>
  %last = lw.loop %count inits = [%first] {
  ^bb0(%turn: index, %hidden: !row):
    %x = lw.dynamic_slice %steps starts = [%turn, %zero] sizes = [] strides = [1, 1] : (tensor<32x64xf32>, index, index) -> !row
    %mixed = lw.matmul %hidden, %weights : (!row, tensor<64x64xf32>) -> !row
    %scaled = lw.mul %mixed, %decay : (!row, tensor<f32>) -> !row
    %sum = lw.add %scaled, %x : (!row, !row) -> !row
    %next = lw.tanh %sum : (!row) -> !row
    lw.yield %next : !row
  } : (index, !row) -> !row
  return %last : !row
}
