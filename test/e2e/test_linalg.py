"""Linalg that is written directly, with no `lw` op, compiles to NEON and runs."""

import re

import numpy as np
import pytest
from harness import refuse, run_model, succeed

GENERIC = """
#each = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (j)>
func.func @main(%x: tensor<?x27xf32>, %y: tensor<27xf32>) -> tensor<?x27xf32> {
  %zero = arith.constant 0 : index
  %rows = tensor.dim %x, %zero : tensor<?x27xf32>
  %empty = tensor.empty(%rows) : tensor<?x27xf32>
  %r = linalg.generic {indexing_maps = [#each, #row, #each],
                       iterator_types = ["parallel", "parallel"]}
      ins(%x, %y : tensor<?x27xf32>, tensor<27xf32>) outs(%empty : tensor<?x27xf32>) {
  ^body(%a: f32, %b: f32, %unused: f32):
    %product = arith.mulf %a, %b : f32
    %sum = arith.addf %product, %a : f32
    linalg.yield %sum : f32
  } -> tensor<?x27xf32>
  return %r : tensor<?x27xf32>
}
"""
POOL = """
func.func @main(%x: tensor<1x6x8x12xf32>) -> tensor<1x3x4x12xf32> {
  %lowest = arith.constant 0xFF800000 : f32
  %window = tensor.empty() : tensor<2x2xf32>
  %empty = tensor.empty() : tensor<1x3x4x12xf32>
  %start = linalg.fill ins(%lowest : f32) outs(%empty : tensor<1x3x4x12xf32>)
      -> tensor<1x3x4x12xf32>
  %r = linalg.pooling_nhwc_max {strides = dense<2> : tensor<2xi64>}
      ins(%x, %window : tensor<1x6x8x12xf32>, tensor<2x2xf32>)
      outs(%start : tensor<1x3x4x12xf32>) -> tensor<1x3x4x12xf32>
  return %r : tensor<1x3x4x12xf32>
}
"""
MODELS = {
    "generic": (GENERIC, [(5, 27), (27,)], lambda x, y: x * y + x, "fmul"),
    "pool": (POOL, [(1, 6, 8, 12)], lambda x: x.reshape(1, 3, 2, 4, 2, 12).max((2, 4)), "fmax"),
}


@pytest.mark.parametrize("name", MODELS)
def test_linalg(name, tmp_path):
    text, shapes, function, mnemonic = MODELS[name]
    model = tmp_path / "model.mlir"
    model.write_text(text)
    assert re.search(rf"{mnemonic}\s+v\d+\.4s", succeed("compile", model, "--emit", "asm"))
    rng = np.random.default_rng(1)
    inputs = [rng.normal(size=shape).astype(np.float32) for shape in shapes]
    for target in ("host", "aarch64-linux-gnu"):
        [got] = run_model(model, inputs, 1, target, "--guard", "both")
        np.testing.assert_array_equal(got, function(*inputs), strict=True)


def test_shape_pins_linalg(tmp_path):
    (tmp_path / "model.mlir").write_text(GENERIC)
    report = succeed("check", tmp_path / "model.mlir", "--shape", "x=5x27")
    assert "output0: float32[5, 27]" in report


def test_verify_needs_saved_outputs(tmp_path):
    (tmp_path / "model.mlir").write_text(POOL)
    verify = ["verify", "model.mlir", "--target", "host"]
    message = refuse(*verify, cwd=tmp_path)
    assert "runs only lw ops, not 'linalg.fill'; give inputs with -i, and saved outputs" in message
    np.save(tmp_path / "x.npy", np.ones((1, 6, 8, 12), np.float32))
    verify += ["-i", "x.npy", "--expect", "y.npy"]
    np.save(tmp_path / "y.npy", np.ones((1, 3, 4, 12), np.float32))
    assert "identical to the saved output" in succeed(*verify, cwd=tmp_path)
    np.save(tmp_path / "y.npy", np.zeros((1, 3, 4, 12), np.float32))
    assert "differs from the saved output" in refuse(*verify, cwd=tmp_path)


def test_open_size_that_turns_out_constant(tmp_path):
    model = tmp_path / "model.mlir"
    model.write_text("""
      func.func @main(%x: tensor<?xf32>) -> tensor<8xf32> {
        %minus = lw.neg %x : (tensor<?xf32>) -> tensor<?xf32>
        %eight = tensor.cast %minus : tensor<?xf32> to tensor<8xf32>
        return %eight : tensor<8xf32>
      }""")
    x = np.arange(8, dtype=np.float32)
    [got] = run_model(model, [x], 1, "aarch64-linux-gnu")
    np.testing.assert_array_equal(got, -x, strict=True)
