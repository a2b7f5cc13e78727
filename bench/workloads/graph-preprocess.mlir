// Camera pixels normalised and quantized for an int8 network.
// variants: 64=61 | 64=24 | 64=50
!p = !quant.uniform<u8:f32, 0.00392157>
!q = !quant.uniform<i8:f32, 0.0186584:-14>

func.func @main(%x: tensor<1x64x64x3x!p>) -> tensor<1x64x64x3x!q> {
  %mean = arith.constant dense<[0.485, 0.456, 0.406]> : tensor<3xf32>
  %gain = arith.constant dense<[4.3668, 4.4643, 4.4444]> : tensor<3xf32>
  %f = lw.dequantize %x : (tensor<1x64x64x3x!p>) -> tensor<1x64x64x3xf32>
  %c = lw.sub %f, %mean : (tensor<1x64x64x3xf32>, tensor<3xf32>) -> tensor<1x64x64x3xf32>
  %n = lw.mul %c, %gain : (tensor<1x64x64x3xf32>, tensor<3xf32>) -> tensor<1x64x64x3xf32>
  %r = lw.quantize %n : (tensor<1x64x64x3xf32>) -> tensor<1x64x64x3x!q>
  return %r : tensor<1x64x64x3x!q>
}
