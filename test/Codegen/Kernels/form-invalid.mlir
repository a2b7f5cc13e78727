// RUN: lanewise-opt %s --lw-form-kernels --split-input-file --verify-diagnostics

// expected-error @+1 {{but kernels take ranked tensors of}}
func.func @f(%a: tensor<4xi1>) {
  return
}

// -----

// expected-error @+1 {{has control flow}}
func.func @f() {
  cf.br ^next
^next:
  return
}

// -----

func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{is not supported by the code generator}}
  %r = arith.negf %a : tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>) {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<4xf32>) outs(%a : tensor<4xf32>) {
  ^body(%x: f32, %y: f32):
  // expected-error @+1 {{cannot be vectorized in a kernel's body}}
    %v = vector.broadcast %x : f32 to vector<2xf32>
    linalg.yield %x : f32
  } -> tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{has an indexing map that is not linear}}
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i floordiv 2)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : tensor<4xf32>) outs(%a : tensor<4xf32>) {
  ^body(%x: f32, %y: f32):
    linalg.yield %x : f32
  } -> tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<4x4xf32>, %b: tensor<4xf32>) {
  // expected-error @+1 {{must index each result by exactly its parallel loops}}
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "parallel"]}
      ins(%a : tensor<4x4xf32>) outs(%b : tensor<4xf32>) {
  ^body(%x: f32, %y: f32):
    linalg.yield %x : f32
  } -> tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<4x4xf32>, %b: tensor<4xf32>) {
  // expected-error @+1 {{must reduce all its results by one of add, mul, max and min}}
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]}
      ins(%a : tensor<4x4xf32>) outs(%b : tensor<4xf32>) {
  ^body(%x: f32, %y: f32):
    linalg.yield %x : f32
  } -> tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %b: tensor<?xf32>) {
  %fill = arith.constant 0.0 : f32
  %zero = arith.constant 0 : index
  %n = tensor.dim %b, %zero : tensor<?xf32>
  // expected-error @+1 {{must have constant amounts and a constant value}}
  %r = tensor.pad %a low[%n] high[0] {
  ^body(%i: index):
    tensor.yield %fill : f32
  } : tensor<4xf32> to tensor<?xf32>
  return
}

// -----

func.func @f(%a: tensor<?xf32>, %shape: tensor<1xi64>) {
  // expected-error @+1 {{has an open dimension}}
  %r = tensor.reshape %a(%shape) : (tensor<?xf32>, tensor<1xi64>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<?xf32>) {
  %one = arith.constant 1 : index
  // expected-error @+1 {{must name one of the tensor's dimensions}}
  %n = tensor.dim %a, %one : tensor<?xf32>
  return
}

// -----

func.func @f(%a: tensor<?x3xf32>) {
  %flat = tensor.collapse_shape %a [[0, 1]] : tensor<?x3xf32> into tensor<?xf32>
  // expected-error @+1 {{needs two sizes to be equal that always differ}}
  %r = tensor.cast %flat : tensor<?xf32> to tensor<4xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{does not hold all of its elements}}
  %r = arith.constant dense_resource<missing> : tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<i8>) {
  %byte = tensor.extract %a[] : tensor<i8>
  %flag = arith.trunci %byte : i8 to i1
  // expected-error @+1 {{may only test sizes that follow from the inputs' dimensions}}
  cf.assert %flag, "unset"
  return
}

// -----

func.func @f(%a: tensor<?xf32>) {
  %zero = arith.constant 0 : index
  %n = tensor.dim %a, %zero : tensor<?xf32>
  %negative = arith.cmpi slt, %n, %zero : index
  // expected-error @+1 {{no sizes meet a condition: below zero}}
  cf.assert %negative, "below zero"
  return
}

// -----

func.func @f(%a: tensor<i32>) {
  %value = tensor.extract %a[] : tensor<i32>
  %n = arith.index_cast %value : i32 to index
  // expected-error @+1 {{has a size that does not follow from the inputs' dimensions}}
  %r = tensor.empty(%n) : tensor<?xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %b: tensor<?xf32>) {
  %zero = arith.constant 0 : index
  %n = tensor.dim %b, %zero : tensor<?xf32>
  // expected-error @+1 {{must have constant strides}}
  %r = tensor.extract_slice %a[0] [2] [%n] : tensor<4xf32> to tensor<2xf32>
  return
}

// -----

func.func @f(%a: tensor<?xf32>) {
  %zero = arith.constant 0 : index
  %n = tensor.dim %a, %zero : tensor<?xf32>
  // expected-error @+1 {{always reaches outside its tensor}}
  %r = tensor.extract_slice %a[%n] [2] [1] : tensor<?xf32> to tensor<2xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>) {
  %two = arith.constant 2 : index
  // expected-error @+1 {{must count an index in steps of 1}}
  %r = scf.for %i = %two to %two step %two iter_args(%x = %a) -> tensor<4xf32> {
    scf.yield %x : tensor<4xf32>
  }
  return
}

// -----

func.func @f() {
  %true = arith.constant true
  // expected-error @+1 {{must give tensors}}
  scf.if %true {
  }
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %b: tensor<4xf32>) {
  %true = arith.constant true
  // expected-error @+1 {{must pass its arguments on as they are}}
  %r = scf.while (%x = %a) : (tensor<4xf32>) -> tensor<4xf32> {
    scf.condition(%true) %b : tensor<4xf32>
  } do {
  ^body(%x: tensor<4xf32>):
    scf.yield %x : tensor<4xf32>
  }
  return
}

// -----

func.func @f(%n: tensor<i32>) {
  %most = arith.constant 8 : index
  %stored = tensor.extract %n[] : tensor<i32>
  %wanted = arith.index_cast %stored : i32 to index
  // expected-error @+1 {{is no count: it must be the lesser of a size and of an `arith.maxsi` with 0}}
  %count = arith.minsi %wanted, %most {lw.count} : index
  %y = tensor.empty(%count) : tensor<?xf32>
  return
}

// -----

func.func @f(%n: tensor<i32>) -> tensor<?xf32> {
  %zero = arith.constant 0 : index
  %most = arith.constant 8 : index
  %stored = tensor.extract %n[] : tensor<i32>
  %wanted = arith.index_cast %stored : i32 to index
  %positive = arith.maxsi %wanted, %zero : index
  %count = arith.minsi %positive, %most {lw.count} : index
  %y = tensor.empty(%count) : tensor<?xf32>
  // expected-error @+1 {{gives a tensor whose size depends on the data; give it at its bound}}
  return %y : tensor<?xf32>
}
