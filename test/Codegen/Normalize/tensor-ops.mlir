// RUN: lanewise-opt %s --lw-normalize-linalg | FileCheck %s

// CHECK-LABEL: func @generate
//       CHECK:   linalg.generic
//       CHECK:     %[[I:.+]] = linalg.index 0
//       CHECK:     arith.index_cast %[[I]]
func.func @generate() -> tensor<4xi32> {
  %r = tensor.generate {
  ^bb0(%i: index):
    %n = arith.index_cast %i : index to i32
    tensor.yield %n : i32
  } : tensor<4xi32>
  return %r : tensor<4xi32>
}

// CHECK-LABEL: func @single_elements_move_as_slices
//       CHECK:   %[[ONE:.+]] = tensor.extract_slice %arg0[2] [1] [1] : tensor<4xf32> to tensor<f32>
//       CHECK:   tensor.extract %[[ONE]][]
// CHECK-COUNT-2:   tensor.insert_slice
func.func @single_elements_move_as_slices(%x: tensor<4xf32>) -> tensor<2xf32> {
  %two = arith.constant 2 : index
  %a = tensor.extract %x[%two] : tensor<4xf32>
  %b = arith.negf %a : f32
  %r = tensor.from_elements %a, %b : tensor<2xf32>
  return %r : tensor<2xf32>
}

// CHECK-LABEL: func @reshape_of_open_size
//       CHECK:   %[[N:.+]] = tensor.dim
//   CHECK-NOT:   tensor.from_elements
//       CHECK:   %[[FLAT:.+]] = tensor.collapse_shape %arg0
//       CHECK:   tensor.expand_shape %[[FLAT]] {{.*}} output_shape [6, %[[N]]]
func.func @reshape_of_open_size(%x: tensor<?x6xf32>) -> tensor<6x?xf32> {
  %zero = arith.constant 0 : index
  %six = arith.constant 6 : index
  %n = tensor.dim %x, %zero : tensor<?x6xf32>
  %shape = tensor.from_elements %six, %n : tensor<2xindex>
  %r = tensor.reshape %x(%shape) : (tensor<?x6xf32>, tensor<2xindex>) -> tensor<6x?xf32>
  return %r : tensor<6x?xf32>
}

// CHECK-LABEL: func @pad_with_a_computed_value
//       CHECK:   %[[FILLED:.+]] = linalg.fill
//       CHECK:   tensor.insert_slice %arg0 into %[[FILLED]][1] [4] [1]
func.func @pad_with_a_computed_value(%x: tensor<4xf32>, %value: tensor<f32>) -> tensor<6xf32> {
  %fill = tensor.extract %value[] : tensor<f32>
  %r = tensor.pad %x low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %fill : f32
  } : tensor<4xf32> to tensor<6xf32>
  return %r : tensor<6xf32>
}

// CHECK-LABEL: func @aggregates
//   CHECK-NOT:   linalg.{{pack|unpack|softmax}}
//       CHECK:   linalg.transpose
//   CHECK-NOT:   linalg.{{pack|unpack|softmax}}
//       CHECK:   math.exp
//   CHECK-NOT:   linalg.{{pack|unpack|softmax}}
//       CHECK:   tensor.collapse_shape
func.func @aggregates(%x: tensor<4x6xf32>, %tiles: tensor<2x6x2xf32>) -> tensor<4x6xf32> {
  %a = linalg.pack %x inner_dims_pos = [0] inner_tiles = [2] into %tiles
      : tensor<4x6xf32> -> tensor<2x6x2xf32>
  %b = linalg.softmax dimension(1) ins(%a : tensor<2x6x2xf32>) outs(%tiles : tensor<2x6x2xf32>)
      -> tensor<2x6x2xf32>
  %c = linalg.unpack %b inner_dims_pos = [0] inner_tiles = [2] into %x
      : tensor<2x6x2xf32> -> tensor<4x6xf32>
  return %c : tensor<4x6xf32>
}

// CHECK-LABEL: func @quotient_in_a_map
//       CHECK:   linalg.generic {{.*}}} outs(
//       CHECK:     arith.divsi
//       CHECK:     tensor.extract %arg0
func.func @quotient_in_a_map(%x: tensor<2xf32>, %y: tensor<6xf32>) -> tensor<6xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i floordiv 3)>, affine_map<(i) -> (i)>],
                       iterator_types = ["parallel"]} ins(%x : tensor<2xf32>) outs(%y : tensor<6xf32>) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  } -> tensor<6xf32>
  return %r : tensor<6xf32>
}
