// sizes: 100
!tokens = tensor<?x32xf32>
!scores = tensor<?x?xf32>

func.func @main(%x: tensor<?x32xf32>) -> !tokens {
  %scores = lw.matmul %x, %x transpose_rhs : (!tokens, !tokens) -> !scores
  %shares = lw.softmax %scores axis = 1 : (!scores) -> !scores
  %y = lw.matmul %shares, %x : (!scores, !tokens) -> !tokens
  return %y : !tokens
}
