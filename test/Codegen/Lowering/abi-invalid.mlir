// RUN: lanewise-opt %s --lw-lower-abi --split-input-file --verify-diagnostics

// expected-error @below {{needs one public function, made of kernel calls}}
module {
func.func @sizes_skip_a_number(%x: tensor<?xf32> {lwk.sizes = array<i64: -9>}) {
  return
}
}

// -----

// expected-error @below {{needs one public function, made of kernel calls}}
module {
func.func @sizes_of_another_rank(%x: tensor<?x3xf32> {lwk.sizes = array<i64: -1>}) {
  return
}
}
