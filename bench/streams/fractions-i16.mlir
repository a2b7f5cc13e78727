!t = tensor<8192xi16>

func.func @main(%a: !t, %b: !t) -> !t {
  %wide = lw.mul %a, %b : (!t, !t) -> tensor<8192xi32>
  %y = lw.rescale %wide multipliers = [1] shifts = [15] : (tensor<8192xi32>) -> !t
  return %y : !t
}
