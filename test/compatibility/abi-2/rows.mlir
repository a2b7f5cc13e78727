func.func @main(%x: tensor<?x1024xi32>, %y: tensor<?x1024xi32>) -> tensor<?x1024xi32> {
  %r = lw.sub %x, %y : (tensor<?x1024xi32>, tensor<?x1024xi32>) -> tensor<?x1024xi32> loc("difference")
  return %r : tensor<?x1024xi32>
}
