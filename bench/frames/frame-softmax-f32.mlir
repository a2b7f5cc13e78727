// Several passes over each row.
func.func @main(%v0: tensor<360x640xf32>) -> tensor<360x640xf32> {
  %v1 = lw.softmax %v0 axis = -1 : (tensor<360x640xf32>) -> tensor<360x640xf32>
  return %v1 : tensor<360x640xf32>
}
