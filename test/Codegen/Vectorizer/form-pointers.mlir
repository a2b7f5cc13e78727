// RUN: lanewise-opt %s --lw-form-pointers | FileCheck %s

// CHECK-LABEL: func @each_addition_is_a_step_in_bytes(
//       CHECK:   %[[START:.+]] = lwk.address %arg0
//       CHECK:   %[[ANCHOR:.+]] = llvm.getelementptr %[[START]][4096]
//       CHECK:   scf.for %[[I:.+]] =
//       CHECK:     %[[OFFSET:.+]] = arith.muli %[[I]], %c32
//       CHECK:     %[[BYTES:.+]] = arith.index_cast %[[OFFSET]]
//       CHECK:     %[[ROW:.+]] = llvm.getelementptr %[[ANCHOR]][%[[BYTES]]]
//       CHECK:     %[[VALUE:.+]] = llvm.load %[[ROW]] {alignment = 4 : i64} : !llvm.ptr -> vector<4xf32>
//       CHECK:     %[[NEXT:.+]] = llvm.getelementptr %[[ROW]][16]
//       CHECK:     llvm.store %[[VALUE]], %[[NEXT]]
func.func @each_addition_is_a_step_in_bytes(%a: memref<2x1024xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %anchor = arith.constant 1024 : index
  %flat = memref.reinterpret_cast %a to offset: [0], sizes: [2048], strides: [1] : memref<2x1024xf32> to memref<2048xf32>
  scf.for %i = %c0 to %c8 step %c1 {
    %offset = arith.muli %i, %c8 : index
    %row = arith.addi %anchor, %offset : index
    %value = vector.load %flat[%row] : memref<2048xf32>, vector<4xf32>
    %next = arith.addi %row, %c4 : index
    vector.store %value, %flat[%next] : memref<2048xf32>, vector<4xf32>
  }
  return
}

// CHECK-LABEL: func @two_selects_choose_one_pointer(
//   CHECK-DAG:   %[[INSIDE:.+]] = llvm.getelementptr
//   CHECK-DAG:   %[[DATA:.+]] = lwk.data dense<7>
//   CHECK-DAG:   %[[FILL:.+]] = lwk.address %[[DATA]]
//       CHECK:   %[[CHOSEN:.+]] = arith.select %arg2, %[[INSIDE]], %[[FILL]]
//  CHECK-NEXT:   llvm.load %[[CHOSEN]]
func.func @two_selects_choose_one_pointer(%a: memref<?xi8>, %i: index, %inside: i1) -> i8 {
  %c0 = arith.constant 0 : index
  %sevens = arith.constant dense<7> : tensor<64xi8>
  %fixed = bufferization.to_buffer %sevens read_only : tensor<64xi8> to memref<64xi8>
  %fill = memref.cast %fixed : memref<64xi8> to memref<?xi8>
  %buffer = arith.select %inside, %a, %fill : memref<?xi8>
  %index = arith.select %inside, %i, %c0 : index
  %value = memref.load %buffer[%index] : memref<?xi8>
  return %value : i8
}

// CHECK-LABEL: func @a_few_bytes_move_as_one_integer(
//       CHECK:   %[[WORD:.+]] = llvm.load {{.+}} {alignment = 1 : i64} : !llvm.ptr -> i32
//   CHECK-NOT:   vector.
//       CHECK:   llvm.store %[[WORD]], {{.+}} {alignment = 1 : i64} : i32
func.func @a_few_bytes_move_as_one_integer(%a: memref<8xi8>, %b: memref<8xi8>, %i: index) {
  %bytes = vector.load %a[%i] : memref<8xi8>, vector<4xi8>
  %words = vector.bitcast %bytes : vector<4xi8> to vector<1xi32>
  %word = vector.extract %words[0] : i32 from vector<1xi32>
  %lane = vector.broadcast %word : i32 to vector<1xi32>
  %again = vector.bitcast %lane : vector<1xi32> to vector<4xi8>
  vector.store %again, %b[%i] : memref<8xi8>, vector<4xi8>
  return
}

// CHECK-LABEL: func @a_zip_is_hidden_from_its_store(
//       CHECK:   llvm.store {{.+}} : vector<2xi64>
func.func @a_zip_is_hidden_from_its_store(%a: memref<4xf32>, %x: vector<4xf32>, %y: vector<4xf32>) {
  %c0 = arith.constant 0 : index
  %zip = vector.shuffle %x, %y [0, 4, 1, 5] : vector<4xf32>, vector<4xf32>
  vector.store %zip, %a[%c0] : memref<4xf32>, vector<4xf32>
  return
}

// CHECK-LABEL: func @prefetch(
//       CHECK:   %[[AHEAD:.+]] = llvm.getelementptr %{{.+}}[256]
//       CHECK:   "llvm.intr.prefetch"(%[[AHEAD]]) <{cache = 1 : i32, hint = 2 : i32, rw = 1 : i32}>
func.func @prefetch(%a: memref<?xf32>) {
  %c64 = arith.constant 64 : index
  memref.prefetch %a[%c64], write, locality<2>, data : memref<?xf32>
  return
}
