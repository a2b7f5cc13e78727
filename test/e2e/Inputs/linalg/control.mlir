// Loops and branches in forms that `lw` is never lowered to.
!x = tensor<9x20xf32>
!row = tensor<20xf32>

func.func @main(%x: !x, %n: tensor<4xi32>) -> (!x, !row, tensor<2xi32>, !row, tensor<20xi32>) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %nine = arith.constant 9 : i32
  %zeros = arith.constant dense<0.0> : !row
  %false = arith.constant dense<false> : tensor<20xi1>
  %scan:3 = scf.for %i = %one to %nine step %three
      iter_args(%all = %x, %sum = %zeros, %seen = %false) -> (!x, !row, tensor<20xi1>) : i32 {
    %at = arith.index_cast %i : i32 to index
    %row = tensor.extract_slice %x[%at, 0] [1, 20] [1, 1] : !x to !row
    %next = arith.addf %sum, %row : !row
    %above = arith.cmpf ogt, %next, %zeros : !row
    %flags = arith.xori %seen, %above : tensor<20xi1>
    %written = tensor.insert_slice %next into %all[%at, 0] [1, 20] [1, 1] : !row into !x
    scf.yield %written, %next, %flags : !x, !row, tensor<20xi1>
  }

  // The test passes on what it has computed.
  %start = tensor.extract %n[%c2] : tensor<4xi32>
  %doubled:2 = scf.while (%row = %scan#1, %count = %start) : (!row, i32) -> (i32, !row) {
    %next = arith.addi %count, %three : i32
    %twice = arith.addf %row, %row : !row
    %goes_on = arith.cmpi slt, %next, %nine : i32
    scf.condition(%goes_on) %next, %twice : i32, !row
  } do {
  ^bb0(%count: i32, %row: !row):
    scf.yield %row, %count : !row, i32
  }

  %corner = tensor.extract %x[%c2, %c0] : !x
  %zero = arith.constant 0.0 : f32
  %positive = arith.cmpf ogt, %corner, %zero : f32
  %chosen:2 = scf.if %positive -> (index, i32) {
    scf.yield %c0, %start : index, i32
  } else {
    scf.yield %c2, %doubled#0 : index, i32
  }
  %picked = tensor.extract_slice %x[%chosen#0, 0] [1, 20] [1, 1] : !x to !row
  %counts = tensor.from_elements %doubled#0, %chosen#1 : tensor<2xi32>
  %seen = arith.extui %scan#2 : tensor<20xi1> to tensor<20xi32>
  return %scan#0, %doubled#1, %counts, %picked, %seen : !x, !row, tensor<2xi32>, !row, tensor<20xi32>
}
