// A feature pyramid's upsampling.

func.func @main(%x: tensor<1x14x14x32xi8>) -> tensor<1x28x28x32xi8> {
  %r = lw.resize nearest %x : (tensor<1x14x14x32xi8>) -> tensor<1x28x28x32xi8>
  return %r : tensor<1x28x28x32xi8>
}
