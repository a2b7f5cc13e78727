// RUN: lanewise-opt %s --lw-form-rings --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func @long_history(
//  CHECK-SAME:   tensor<62x64xi8> {lw.state = dense<7>
//  CHECK-SAME:   tensor<i32> {lw.state = dense<0>
//   CHECK-NOT:   lw.concat
//       CHECK:   %[[ONCE:.+]] = lw.dynamic_update %arg1, %arg0
//       CHECK:   %[[RING:.+]] = lw.dynamic_update %[[ONCE]], %arg0
//       CHECK:   %[[WINDOW:.+]] = lw.dynamic_slice %[[RING]] {{.+}} -> tensor<31x64xi8>
//       CHECK:   return %[[WINDOW]], %[[RING]], %
func.func @long_history(%new: tensor<1x64xi8>, %old: tensor<30x64xi8> {lw.state = dense<7> : tensor<30x64xi8>})
    -> (tensor<31x64xi8>, tensor<30x64xi8> {lw.state}) {
  %window = lw.concat %old, %new axis = 0 : (tensor<30x64xi8>, tensor<1x64xi8>) -> tensor<31x64xi8>
  %kept = lw.slice %window starts = [1, 0] sizes = [30, 64] : (tensor<31x64xi8>) -> tensor<30x64xi8>
  return %window, %kept : tensor<31x64xi8>, tensor<30x64xi8>
}

// CHECK-LABEL: func @few_bytes_are_copied(
//  CHECK-NEXT:   lw.concat
func.func @few_bytes_are_copied(%new: tensor<1x16xi8>, %old: tensor<30x16xi8> {lw.state = dense<7> : tensor<30x16xi8>})
    -> (tensor<31x16xi8>, tensor<30x16xi8> {lw.state}) {
  %window = lw.concat %old, %new axis = 0 : (tensor<30x16xi8>, tensor<1x16xi8>) -> tensor<31x16xi8>
  %kept = lw.slice %window starts = [1, 0] sizes = [30, 16] : (tensor<31x16xi8>) -> tensor<30x16xi8>
  return %window, %kept : tensor<31x16xi8>, tensor<30x16xi8>
}

// CHECK-LABEL: func @few_calls_are_copied(
//  CHECK-NEXT:   lw.concat
func.func @few_calls_are_copied(%new: tensor<10x64xi8>, %old: tensor<30x64xi8> {lw.state = dense<7> : tensor<30x64xi8>})
    -> (tensor<40x64xi8>, tensor<30x64xi8> {lw.state}) {
  %window = lw.concat %old, %new axis = 0 : (tensor<30x64xi8>, tensor<10x64xi8>) -> tensor<40x64xi8>
  %kept = lw.slice %window starts = [10, 0] sizes = [30, 64] : (tensor<40x64xi8>) -> tensor<30x64xi8>
  return %window, %kept : tensor<40x64xi8>, tensor<30x64xi8>
}

// CHECK-LABEL: func @inner_axis_is_copied(
//  CHECK-NEXT:   lw.concat
func.func @inner_axis_is_copied(%new: tensor<64x1xi8>, %old: tensor<64x30xi8> {lw.state = dense<7> : tensor<64x30xi8>})
    -> (tensor<64x31xi8>, tensor<64x30xi8> {lw.state}) {
  %window = lw.concat %old, %new axis = 1 : (tensor<64x30xi8>, tensor<64x1xi8>) -> tensor<64x31xi8>
  %kept = lw.slice %window starts = [0, 1] sizes = [64, 30] : (tensor<64x31xi8>) -> tensor<64x30xi8>
  return %window, %kept : tensor<64x31xi8>, tensor<64x30xi8>
}

// -----

// expected-error @+1 {{'lw.state' must be on the last arguments, and on as many last results}}
func.func @result_is_no_state(%s: tensor<i8> {lw.state = dense<0> : tensor<i8>}) -> tensor<i8> {
  return %s : tensor<i8>
}

// -----

// expected-error @+1 {{state #0 needs one static type as argument and as result}}
func.func @open_state(%s: tensor<?xi8> {lw.state = dense<0> : tensor<1xi8>}) -> (tensor<?xi8> {lw.state}) {
  return %s : tensor<?xi8>
}

// -----

// expected-error @+1 {{state #0 needs a first value of its shape and storage type}}
func.func @no_first_value(%s: tensor<i8> {lw.state}) -> (tensor<i8> {lw.state}) {
  return %s : tensor<i8>
}
