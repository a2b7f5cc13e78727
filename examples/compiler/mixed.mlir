// Work for Lanewise, inside a loop and around a call that are none of its business.
!row = tensor<64xf32>

func.func private @observe(!row)

func.func @smooth(%start: !row, %target: !row, %steps: index) -> !row {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %half = arith.constant dense<0.5> : !row
  %end = scf.for %step = %c0 to %steps step %c1 iter_args(%now = %start) -> !row {
    func.call @observe(%now) : (!row) -> ()
    %sum = arith.addf %now, %target : !row
    %next = lw.mul %sum, %half : (!row, !row) -> !row
    scf.yield %next : !row
  }
  return %end : !row
}
