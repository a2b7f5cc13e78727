// sizes: 100
func.func @main(%x: tensor<?x64xi32>) -> tensor<?x64xi32> {
  %zero = arith.constant 0 : index
  %rows = tensor.dim %x, %zero : tensor<?x64xi32>
  %positions = lw.iota %zero sizes = [%rows] : (index, index) -> tensor<?xi32>
  %column = lw.dynamic_reshape %positions sizes = [%rows] : (tensor<?xi32>, index) -> tensor<?x1xi32>
  %spread = lw.dynamic_broadcast %column sizes = [%rows] : (tensor<?x1xi32>, index) -> tensor<?x64xi32>
  %y = lw.add %x, %spread : (tensor<?x64xi32>, tensor<?x64xi32>) -> tensor<?x64xi32>
  return %y : tensor<?x64xi32>
}
