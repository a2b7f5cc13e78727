// RUN: lanewise-opt %s --convert-tosa-to-lw --split-input-file --verify-diagnostics

func.func @every_op_is_reported(%x: tensor<1x4x4xf32>) -> tensor<1x4x3xf32> {
  // expected-error @+1 {{'tosa.fft2d' is not supported}}
  %a:2 = tosa.fft2d %x, %x {inverse = false}
      : (tensor<1x4x4xf32>, tensor<1x4x4xf32>) -> (tensor<1x4x4xf32>, tensor<1x4x4xf32>)
  %b = tosa.abs %a#0 : (tensor<1x4x4xf32>) -> tensor<1x4x4xf32>
  // expected-error @+1 {{'tosa.rfft2d' is not supported}}
  %c:2 = tosa.rfft2d %b : (tensor<1x4x4xf32>) -> (tensor<1x4x3xf32>, tensor<1x4x3xf32>)
  return %c#0 : tensor<1x4x3xf32>
}

// -----

func.func @open_dimension(%x: tensor<?xf32>) {
  // expected-error @+1 {{has open dimensions}}
  %y = tosa.abs %x : (tensor<?xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @element_type(%x: tensor<4xbf16>, %n: tensor<4xi32>) {
  // expected-error @+1 {{bf16}}
  %y = tosa.abs %x : (tensor<4xbf16>) -> tensor<4xbf16>
  // expected-error @+1 {{'tosa.exp' is not supported: it takes f32, f16}}
  %z = tosa.exp %n : (tensor<4xi32>) -> tensor<4xi32>
  return
}

// -----

func.func @variable_zero_point(%x: tensor<4xi8>, %z: tensor<1xi8>) {
  // expected-error @+1 {{its zero point must be a constant}}
  %y = tosa.negate %x, %z, %z : (tensor<4xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<4xi8>
  return
}

// -----

func.func @wide_input(%x: tensor<4xi48>) {
  // expected-error @+1 {{4- and 48-bit integers must come from TOSA ops}}
  %y = tosa.identity %x : (tensor<4xi48>) -> tensor<4xi48>
  return
}

// -----

func.func @wide_result() -> tensor<4xi48> {
  // expected-error @+1 {{4- and 48-bit integers must go to TOSA ops}}
  %y = "tosa.const"() <{values = dense<1> : tensor<4xi48>}> : () -> tensor<4xi48>
  return %y : tensor<4xi48>
}

// -----

func.func @wide_resource() {
  // expected-error @+1 {{4- and 48-bit integers must be dense}}
  %y = "tosa.const"() <{values = dense_resource<__elided__> : tensor<4xi48>}> : () -> tensor<4xi48>
  return
}

// -----

func.func @large_average(%x: tensor<1x128x128x1xi16>) {
  %z = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  // expected-error @+1 {{its sums may exceed 29 bits}}
  %y = tosa.avg_pool2d %x, %z, %z {kernel = array<i64: 128, 128>, stride = array<i64: 1, 1>,
      pad = array<i64: 0, 0, 0, 0>, acc_type = i32}
      : (tensor<1x128x128x1xi16>, tensor<1xi16>, tensor<1xi16>) -> tensor<1x1x1x1xi16>
  return
}

// -----

func.func @large_resize(%x: tensor<1x1x1x1xf32>) {
  %scale = tosa.const_shape {values = dense<[1, 1, 99999999, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %zero = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @+1 {{its scale, offset or size is out of range}}
  %y = tosa.resize %x, %scale, %zero, %zero {mode = BILINEAR}
      : (tensor<1x1x1x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x1x1x1xf32>
  return
}
