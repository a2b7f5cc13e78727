// Linalg in the manner of torch-mlir's lowering: a `where` on a comparison, with
// asserted sizes and a rank-0 operand; NCHW pools; and small powers.
#each = affine_map<(i, j) -> (i, j)>
#none = affine_map<(i, j) -> ()>
#cells = affine_map<(n, c, h, w) -> (n, c, h, w)>
!rows = tensor<?x27xf32>
!mask = tensor<?x27xi1>
!image = tensor<1x3x8x12xf32>
!padded = tensor<1x3x10x14xf32>
!pooled = tensor<1x3x4x6xf32>

func.func @forward(%x: !rows, %y: !rows, %scale: tensor<f32>, %image: !image)
    -> (!mask, !rows, !pooled, !pooled) {
  %c0 = arith.constant 0 : index
  %two = arith.constant 2 : i64
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %n = tensor.dim %x, %c0 : !rows
  %m = tensor.dim %y, %c0 : !rows
  %same = arith.cmpi eq, %n, %m : index
  cf.assert %same, "mismatched size for broadcast"
  %wide = arith.index_cast %n : index to i64
  %rows = arith.index_cast %wide : i64 to index
  %flags = tensor.empty(%rows) : !mask
  %greater = linalg.generic {indexing_maps = [#each, #each, #each], iterator_types = ["parallel", "parallel"]}
      ins(%x, %y : !rows, !rows) outs(%flags : !mask) {
  ^body(%a: f32, %b: f32, %out: i1):
    %bit = arith.cmpf ogt, %a, %b : f32
    linalg.yield %bit : i1
  } -> !mask
  %factor = tensor.extract %scale[] : tensor<f32>
  %blank = tensor.empty(%n) : !rows
  %where = linalg.generic {indexing_maps = [#each, #each, #none, #each], iterator_types = ["parallel", "parallel"]}
      ins(%greater, %x, %scale : !mask, !rows, tensor<f32>) outs(%blank : !rows) {
  ^body(%bit: i1, %a: f32, %other: f32, %out: f32):
    %square = math.fpowi %a, %two : f32, i64
    %scaled = arith.mulf %square, %factor : f32
    %chosen = arith.select %bit, %scaled, %other : f32
    linalg.yield %chosen : f32
  } -> !rows

  %window = tensor.empty() : tensor<3x3xf32>
  %small = tensor.empty() : !pooled
  %low = tensor.pad %image low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^body(%i: index, %j: index, %k: index, %l: index):
    tensor.yield %lowest : f32
  } : !image to !padded
  %least = linalg.fill ins(%lowest : f32) outs(%small : !pooled) -> !pooled
  %max = linalg.pooling_nchw_max {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>}
      ins(%low, %window : !padded, tensor<3x3xf32>) outs(%least : !pooled) -> !pooled

  %framed = tensor.pad %image low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^body(%i: index, %j: index, %k: index, %l: index):
    tensor.yield %zero : f32
  } : !image to !padded
  %zeros = linalg.fill ins(%zero : f32) outs(%small : !pooled) -> !pooled
  %sum = linalg.pooling_nchw_sum {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>}
      ins(%framed, %window : !padded, tensor<3x3xf32>) outs(%zeros : !pooled) -> !pooled
  %mean = linalg.generic {indexing_maps = [#cells, #cells], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%sum : !pooled) outs(%small : !pooled) {
  ^body(%total: f32, %out: f32):
    %h = linalg.index 2 : index
    %w = linalg.index 3 : index
    %height = affine.min affine_map<(i) -> (2 * i + 2, 3)>(%h)
    %width = affine.min affine_map<(i) -> (2 * i + 2, 3)>(%w)
    %cells = arith.muli %height, %width : index
    %count = arith.index_cast %cells : index to i64
    %divisor = arith.sitofp %count : i64 to f32
    %quotient = arith.divf %total, %divisor : f32
    linalg.yield %quotient : f32
  } -> !pooled
  return %greater, %where, %max, %mean : !mask, !rows, !pooled, !pooled
}
