// variants: 20=23 80=92 112=100 448=400 | 20=19 80=76 112=136 448=544
func.func @main(%v0: tensor<1x20x112x1xui8>) -> tensor<1x80x448x1xui8> {
  %v1 = lw.resize nearest %v0 : (tensor<1x20x112x1xui8>) -> tensor<1x80x448x1xui8>
  return %v1 : tensor<1x80x448x1xui8>
}
