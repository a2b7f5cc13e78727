func.func @main(%column: tensor<?x1xi8>, %row: tensor<1x?xi8>) -> tensor<?x?xf32> {
  %sum = lw.add %column, %row : (tensor<?x1xi8>, tensor<1x?xi8>) -> tensor<?x?xi16>
  %real = lw.cast %sum : (tensor<?x?xi16>) -> tensor<?x?xf32>
  return %real : tensor<?x?xf32>
}
