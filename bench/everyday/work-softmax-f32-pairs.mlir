// variants: 1680=2139 | 1680=1425
func.func @main(%v0: tensor<1680x2xf32>) -> tensor<1680x2xf32> {
  %v1 = lw.softmax %v0 axis = -1 : (tensor<1680x2xf32>) -> tensor<1680x2xf32>
  return %v1 : tensor<1680x2xf32>
}
