// A 720p frame from a camera that is mounted on its side.
func.func @main(%v0: tensor<1x720x1280x3xui8>) -> tensor<1x1280x720x3xui8> {
  %v1 = lw.transpose %v0 permutation = [0, 2, 1, 3] : (tensor<1x720x1280x3xui8>) -> tensor<1x1280x720x3xui8>
  return %v1 : tensor<1x1280x720x3xui8>
}
