// Halves an RGB frame in both directions.
func.func @main(%frame: tensor<1x480x640x3xui8>)
    -> (tensor<1x240x320x3xui8> {lw.name = "preview"}) {
  %preview = lw.pool average %frame window = [2, 2] strides = [2, 2]
      : (tensor<1x480x640x3xui8>) -> tensor<1x240x320x3xui8> loc("halve")
  return %preview : tensor<1x240x320x3xui8>
}
