// RUN: lanewise-opt %s --lw-to-linalg --lw-linalg-to-kernels --split-input-file | FileCheck %s

// CHECK-LABEL: func @one_open_size_is_long(
//       CHECK: func private {{.+}} index {lwk.usual = 1000 : i64}
func.func @one_open_size_is_long(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = lw.abs %x : (tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

!t = tensor<?x?x?x2xf32>
// One image of 250 by 250 pixels.
// CHECK-LABEL: func @an_images_batch_is_one(
//       CHECK: func private {{.+}} index {lwk.usual = 125000 : i64}
func.func @an_images_batch_is_one(%x: !t) -> !t {
  %y = lw.abs %x : (!t) -> !t
  return %y : !t
}

// -----

!t = tensor<?x2x2x2xf32>
// CHECK-LABEL: func @small_things_come_in_long_batches(
//       CHECK: func private {{.+}} index {lwk.usual = 1000 : i64}
func.func @small_things_come_in_long_batches(%x: !t) -> !t {
  %y = lw.abs %x : (!t) -> !t
  return %y : !t
}

// -----

// CHECK-LABEL: func @a_bound_is_kept(
//       CHECK: func private {{.+}} index {lwk.usual = 40 : i64}
func.func @a_bound_is_kept(%x: tensor<?xf32>) -> tensor<?xf32> {
  %zero = arith.constant 0 : index
  %most = arith.constant 40 : index
  %size = tensor.dim %x, %zero : tensor<?xf32>
  %fits = arith.cmpi sle, %size, %most : index
  cf.assert %fits, "at most 40"
  %y = lw.abs %x : (tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}
