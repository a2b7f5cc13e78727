!t = tensor<4096xf32>

func.func @main(%a: !t, %b: !t) -> !t {
  %y = lw.rem %a, %b : (!t, !t) -> !t
  return %y : !t
}
