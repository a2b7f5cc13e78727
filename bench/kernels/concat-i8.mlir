// A concatenation of channels.

func.func @main(%a: tensor<1x28x28x24xi8>, %b: tensor<1x28x28x40xi8>) -> tensor<1x28x28x64xi8> {
  %r = lw.concat %a, %b axis = 3
      : (tensor<1x28x28x24xi8>, tensor<1x28x28x40xi8>) -> tensor<1x28x28x64xi8>
  return %r : tensor<1x28x28x64xi8>
}
