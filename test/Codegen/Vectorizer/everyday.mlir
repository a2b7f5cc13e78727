// The instructions that keep narrow channels, resizes and tables fast.
// RUN: split-file %s %t
// DEFINE: %{asm} = lanewise compile --cpu cortex-a76 --emit asm

// RUN: %{asm} %t/alpha.mlir | FileCheck %s --check-prefix=ALPHA --implicit-check-not=tbl
// ALPHA: ld3
// ALPHA: st4

// RUN: %{asm} %t/shrink.mlir | FileCheck %s --check-prefix=SHRINK --implicit-check-not=uzp2
// SHRINK: ld3
// SHRINK: uaddlp
// SHRINK: addp

// RUN: %{asm} %t/mean.mlir | FileCheck %s --check-prefix=MEAN
// MEAN: udot

// The rows of a window accumulate between the two rounds of pairs. No row of three registers is
// spilled.
// RUN: %{asm} %t/shrink.mlir | FileCheck %s --check-prefix=ROWS --implicit-check-not=st1
// ROWS: uadalp

// A tail of eight pixels still comes from ld3.
// RUN: %{asm} %t/halve.mlir | FileCheck %s --check-prefix=HALVE --implicit-check-not=tbl
// HALVE: umaxp
// HALVE: st3 { v{{[0-9]+}}.8b

// Five planes are zipped in pairs, and no table has more than two registers.
// RUN: %{asm} %t/five.mlir \
// RUN:   | FileCheck %s --check-prefix=FIVE --implicit-check-not=orr --implicit-check-not='{{tbl.*,.*,.*,.*,}}'
// FIVE-DAG: zip1
// FIVE-DAG: tbx

// Eleven planes take two rounds of pairs, and no lane moves alone.
// RUN: %{asm} %t/eleven.mlir | FileCheck %s --check-prefix=SHARED --implicit-check-not='.b['

// Three registers that no other pick uses lie in one row.
// RUN: lanewise compile --cpu cortex-a76 --emit vector %t/pixels.mlir | FileCheck %s --check-prefix=ROW
// ROW: lwk.pick {{.*}} from vector<16xi8>, vector<16xi8>, vector<16xi8>

// The rows of a rotation share their first round too.
// RUN: %{asm} %t/rotate.mlir | FileCheck %s --check-prefix=SHARED --implicit-check-not='{{tbl.*,.*,.*,.*,.*,}}'
// SHARED: tbx

// A narrow strip runs down the rows, and its blends need no saturation.
// RUN: lanewise compile --cpu cortex-a76 --emit kernels %t/blend.mlir | FileCheck %s --check-prefix=STRIP
// RUN: %{asm} %t/blend.mlir | FileCheck %s --check-prefix=WIDENED --implicit-check-not=sqxtn
// STRIP: loops = [<dim = 1, step = {{5|8}}>, <dim = 2, step = 3>, <dim = 0, step = 1>]
// WIDENED: fcvtzs

// A frame that leaves the caches gets no such strips.
// RUN: sed 's/50x93/720x1280/g; s/31x48/224x224/g' %t/blend.mlir > %t/frame.mlir
// RUN: lanewise compile --cpu cortex-a76 --emit kernels %t/frame.mlir | FileCheck %s --check-prefix=NO-STRIP
// NO-STRIP-NOT: <dim = 1, step = {{5|8}}>

// A little core cannot have 16 rows of results on their way at once, so a transpose writes four.
// RUN: lanewise compile --cpu cortex-a55 --emit kernels %t/boxes.mlir | FileCheck %s --check-prefix=FEW-ROWS
// FEW-ROWS: <dim = 0, step = 4>, <dim = 1, step = {{[0-9]+}}>]

// A row's weight multiplies a whole register, whose lanes the columns then pick.
// RUN: %{asm} %t/mask.mlir | FileCheck %s --check-prefix=BY-LANE
// BY-LANE: fmla v{{[0-9]+}}.4s, v{{[0-9]+}}.4s, v{{[0-9]+}}.s[

// The interior of a reflected row is a plain copy.
// RUN: lanewise compile --emit kernels %t/reflect.mlir | FileCheck %s --check-prefix=PEELED
// RUN: %{asm} %t/reflect.mlir | FileCheck %s --check-prefix=NO-LANES
// PEELED: <dim = 1, step = {{[0-9]+}}, borders = peeled
// NO-LANES-NOT: {{ldrb|ld1.*\.b \}\[}}

// Doubling has a period of two, and weights that fit 16-bit lanes.
// RUN: lanewise compile --emit vector %t/double.mlir | FileCheck %s --check-prefix=DOUBLE
// DOUBLE-NOT: {{xi32>|lwk.pick}}

// Without a period, each turn picks its lanes from a window.
// RUN: lanewise compile --emit vector %t/uneven.mlir | FileCheck %s --check-prefix=UNEVEN
// RUN: %{asm} %t/uneven.mlir | FileCheck %s --check-prefix=NO-LANES
// UNEVEN: lwk.pick

// A table too large for the registers is read lane by lane.
// RUN: %{asm} %t/wide.mlir | FileCheck %s --check-prefix=WIDE --implicit-check-not=tbl
// WIDE: ld1 { v{{[0-9]+}}.s }[1]
// Its indices are cut from words that are loaded again, and none goes to the stack.
// RUN: %{asm} %t/wide.mlir | FileCheck %s --check-prefix=CUT --implicit-check-not=ushr \
// RUN:   --implicit-check-not='fmov x' --implicit-check-not='str x'
// CUT: ubfx x{{[0-9]+}}, x{{[0-9]+}}, #7, #9

// A walk down whole columns would miss every line at once, so the rows are blocked.
// RUN: lanewise compile --cpu cortex-a76 --emit kernels %t/rotate.mlir \
// RUN:   | FileCheck %s --check-prefix=ROTATE
// ROTATE: loops = [<dim = 1, {{.*}}<dim = 0, {{.*}}<dim = 1,

//--- alpha.mlir
func.func @main(%a: tensor<640x3xui8>, %b: tensor<640x1xui8>) -> tensor<640x4xui8> {
  %c = lw.concat %a, %b axis = 1 : (tensor<640x3xui8>, tensor<640x1xui8>) -> tensor<640x4xui8>
  return %c : tensor<640x4xui8>
}

//--- shrink.mlir
func.func @main(%a: tensor<1x16x128x3xui8>) -> tensor<1x4x32x3xui8> {
  %b = lw.pool average %a window = [4, 4] strides = [4, 4] : (tensor<1x16x128x3xui8>) -> tensor<1x4x32x3xui8>
  return %b : tensor<1x4x32x3xui8>
}

//--- halve.mlir
func.func @main(%a: tensor<1x16x48x3xui8>) -> tensor<1x8x24x3xui8> {
  %b = lw.pool max %a window = [2, 2] strides = [2, 2] : (tensor<1x16x48x3xui8>) -> tensor<1x8x24x3xui8>
  return %b : tensor<1x8x24x3xui8>
}

//--- pixels.mlir
!t = tensor<640x2xi8>
func.func @main(%a: !t, %b: !t, %c: !t) -> tensor<640x6xi8> {
  %s = lw.concat %a, %b, %c axis = 1 : (!t, !t, !t) -> tensor<640x6xi8>
  return %s : tensor<640x6xi8>
}

//--- blend.mlir
!q = !quant.uniform<u8:f32, 0.5:3>
func.func @main(%a: tensor<1x50x93x3x!q>) -> tensor<1x31x48x3x!q> {
  %b = lw.resize bilinear %a half_pixel : (tensor<1x50x93x3x!q>) -> tensor<1x31x48x3x!q>
  return %b : tensor<1x31x48x3x!q>
}

//--- boxes.mlir
func.func @main(%a: tensor<91x677xf32>) -> tensor<677x91xf32> {
  %b = lw.transpose %a permutation = [1, 0] : (tensor<91x677xf32>) -> tensor<677x91xf32>
  return %b : tensor<677x91xf32>
}

//--- mask.mlir
func.func @main(%a: tensor<1x16x32x1xf32>) -> tensor<1x64x128x1xf32> {
  %b = lw.resize bilinear %a half_pixel : (tensor<1x16x32x1xf32>) -> tensor<1x64x128x1xf32>
  return %b : tensor<1x64x128x1xf32>
}

//--- mean.mlir
func.func @main(%a: tensor<6400x3xui8>) -> tensor<3xui8> {
  %b = lw.reduce mean %a axes = [0] : (tensor<6400x3xui8>) -> tensor<3xui8>
  return %b : tensor<3xui8>
}

//--- five.mlir
!t = tensor<640xi8>
func.func @main(%a: !t, %b: !t, %c: !t, %d: !t, %e: !t) -> tensor<640x5xi8> {
  %s = lw.stack %a, %b, %c, %d, %e axis = 1 : (!t, !t, !t, !t, !t) -> tensor<640x5xi8>
  return %s : tensor<640x5xi8>
}

//--- eleven.mlir
func.func @main(%a: tensor<11x640xi8>) -> tensor<640x11xi8> {
  %b = lw.transpose %a permutation = [1, 0] : (tensor<11x640xi8>) -> tensor<640x11xi8>
  return %b : tensor<640x11xi8>
}

//--- reflect.mlir
func.func @main(%a: tensor<30x300x3xi8>) -> tensor<34x304x3xi8> {
  %b = lw.pad %a pads = [2, 2, 0, 2, 2, 0] mode = reflect : (tensor<30x300x3xi8>) -> tensor<34x304x3xi8>
  return %b : tensor<34x304x3xi8>
}

//--- double.mlir
!q = !quant.uniform<i8:f32, 0.5:3>
func.func @main(%a: tensor<1x16x16x32x!q>) -> tensor<1x32x32x32x!q> {
  %b = lw.resize bilinear %a half_pixel : (tensor<1x16x16x32x!q>) -> tensor<1x32x32x32x!q>
  return %b : tensor<1x32x32x32x!q>
}

//--- uneven.mlir
func.func @main(%a: tensor<1x40x301x3xi8>) -> tensor<1x23x176x3xi8> {
  %b = lw.resize nearest %a : (tensor<1x40x301x3xi8>) -> tensor<1x23x176x3xi8>
  return %b : tensor<1x23x176x3xi8>
}

//--- wide.mlir
!t = tensor<640x!quant.uniform<i16:f32, 0.0004>>
func.func @main(%a: !t) -> !t {
  %b = lw.gelu %a : (!t) -> !t
  return %b : !t
}

//--- rotate.mlir
func.func @main(%a: tensor<720x1280x3xi8>) -> tensor<1280x720x3xi8> {
  %b = lw.transpose %a permutation = [1, 0, 2] : (tensor<720x1280x3xi8>) -> tensor<1280x720x3xi8>
  return %b : tensor<1280x720x3xi8>
}
