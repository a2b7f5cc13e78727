!t = tensor<64x96xf32>

func.func @main(%x: !t, %which: tensor<i1>) -> !t {
  %y = lw.if %which {
    %negated = lw.neg %x : (!t) -> !t
    lw.yield %negated : !t
  } else {
    %magnitude = lw.abs %x : (!t) -> !t
    lw.yield %magnitude : !t
  } : (tensor<i1>) -> !t
  return %y : !t
}
