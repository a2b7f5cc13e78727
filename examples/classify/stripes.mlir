// Tells which way the stripes of a 16x16 grey image run.
// The classes are horizontal (0), vertical (1), falling (2) and rising (3).
!pixel = !quant.uniform<u8:f32, 0.00390625>

func.func @main(%image: tensor<1x16x16x1x!pixel>) -> (tensor<1x4xf32> {lw.name = "scores"}) {
  // Each filter is a difference along one direction, which stripes that run that way cancel.
  %filters = arith.constant dense<[
      [[[1.0], [-1.0]], [[ 0.0], [ 0.0]]],
      [[[1.0], [ 0.0]], [[-1.0], [ 0.0]]],
      [[[1.0], [ 0.0]], [[ 0.0], [-1.0]]],
      [[[0.0], [ 1.0]], [[-1.0], [ 0.0]]]]> : tensor<4x2x2x1xf32>
  %gain = arith.constant dense<-8.0> : tensor<f32>
  %grey = lw.dequantize %image : (tensor<1x16x16x1x!pixel>) -> tensor<1x16x16x1xf32>
  %steps = lw.conv %grey, %filters
      : (tensor<1x16x16x1xf32>, tensor<4x2x2x1xf32>) -> tensor<1x15x15x4xf32>
  %edges = lw.abs %steps : (tensor<1x15x15x4xf32>) -> tensor<1x15x15x4xf32>
  %contrast = lw.reduce mean %edges axes = [1, 2] : (tensor<1x15x15x4xf32>) -> tensor<1x4xf32>
  %logits = lw.mul %contrast, %gain : (tensor<1x4xf32>, tensor<f32>) -> tensor<1x4xf32>
  %scores = lw.softmax %logits axis = 1 : (tensor<1x4xf32>) -> tensor<1x4xf32>
  return %scores : tensor<1x4xf32>
}
