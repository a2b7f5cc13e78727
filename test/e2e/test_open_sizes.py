"""Models with `?` sizes: from any format, at any size, and still in vectors."""

import re

import numpy as np
import pytest
from harness import difference, refuse, run_model, succeed
from onnx_models import build, run_onnxruntime, save

RNG = np.random.default_rng(0)


def classifier():
    nodes = """
        c = Conv <pads = [1, 1, 1, 1]> (x, w)
        r = Relu (c)
        p = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (r)
        half = Slice (p, zero, four, one)
        batch = Shape <end = 1> (half)
        shape = Concat <axis = 0> (batch, rest)
        flat = Reshape (half, shape)
        scores = Gemm (flat, dense)
        y = Softmax (scores)"""
    constants = {"zero": [0], "one": [1], "four": [4], "rest": [-1]}
    constants["w"] = RNG.normal(0, 0.3, (8, 3, 3, 3)).astype(np.float32)
    constants["dense"] = RNG.normal(0, 0.3, (48, 10)).astype(np.float32)
    return build(nodes, "float[batch, 3, 8, 6] x", constants)


@pytest.mark.parametrize("batch", [0, 1, 5])
def test_onnx_batch_stays_open(batch, tmp_path):
    model = classifier()
    path, flags = save(model, tmp_path), ["--shape", "x=?x3x8x6"]
    succeed("compile", path, "-o", tmp_path / "m.o", *flags)
    assert "size_t x_dim0);" in (tmp_path / "m.h").read_text()
    x = RNG.normal(0, 1, (batch, 3, 8, 6)).astype(np.float32)
    want = run_onnxruntime(model, {"x": x})[0] if batch else np.zeros((0, 10), np.float32)
    got = run_model(path, [x], 1, "aarch64-linux-gnu", *flags)[0]
    assert difference(got, want, 1e-5) is None


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("n = Shape <end = 1> (x) f = Cast <to = 1> (n) y = Div (x, f)", "in more than its shape"),
        ("y = Slice (x, one, end, zero)", "in more than its shape"),
        ("y = Slice (x, zero, bound, zero)", "in more than its shape"),
        ("y = Squeeze (x)", "in more than its shape"),
        (
            "n = Shape <end = 1> (x) e = Equal (n, one) f = Cast <to = 1> (e) y = Add (x, f)",
            "in more than its shape",
        ),
        ("y = Reshape (x, one)", "(with 2 for each ?, which must suit any size)"),
        ("y = Concat <axis = 0> (x, x)", "'lw.concat' op"),
    ],
)
def test_what_needs_the_size_is_refused(nodes, message, tmp_path):
    constants = {"zero": [0], "one": [1], "bound": [4096], "end": [2**62]}
    model = build(nodes, "float[batch, 3] x", constants)
    assert message in refuse("check", save(model, tmp_path), "--shape", "x=?x3")


TWO_INPUTS = "float[a, b] x, float[c, d] z"
ALL_OPEN = ["--shape", "x=?x?", "--shape", "z=?x?"]


def test_one_open_size_is_not_taken_for_another(tmp_path):
    model = build("n = Shape <end = 1> (z) y = Slice (x, zero, n, zero)", TWO_INPUTS, {"zero": [0]})
    assert "in more than its shape" in refuse("check", save(model, tmp_path), *ALL_OPEN)


def test_open_sizes_may_be_tied_and_sliced_whole(tmp_path):
    nodes = "whole = Slice (x, zero, end, zero) y = Add (whole, z)"
    model = build(nodes, TWO_INPUTS, {"zero": [0], "end": [2**31 - 1]})
    x, z = RNG.normal(0, 1, (2, 5000, 3)).astype(np.float32)
    got = run_model(save(model, tmp_path), [x, z], 1, "host", *ALL_OPEN)[0]
    assert difference(got, x + z) is None


Q = "!quant.uniform<i8:f32, 0.05:3>"
OPS = {
    "add": ("lw.add {}", [f"?x?x?x{Q}"] * 2, f"?x?x?x{Q}"),
    "bias": ("lw.add {}", ["?x?xf32", "?xf32"], "?x?xf32"),
    "rgb": ("lw.mul {}", ["?x?x3xf32", "3xf32"], "?x?x3xf32"),
    "stack-first": ("lw.stack {} axis = 0", ["?x?xi8"] * 2, "2x?x?xi8"),
    "stack-middle": ("lw.stack {} axis = 1", ["?x?xi8"] * 2, "?x2x?xi8"),
    "stack-last": ("lw.stack {} axis = 2", ["?x?xi8"] * 3, "?x?x3xi8"),
    "pool": ("lw.pool max {} window = [2, 2]", [f"?x9x9x16x{Q}"], f"?x8x8x16x{Q}"),
    "softmax": ("lw.softmax {} axis = 1", ["?x100xf32"], "?x100xf32"),
}


@pytest.mark.parametrize("name", OPS)
def test_open_sizes_stay_in_vectors(name, tmp_path):
    text, operands, result = OPS[name]
    types = [f"tensor<{t}>" for t in operands]
    names = [f"%in{i}" for i in range(len(types))]
    parameters = ", ".join(map(": ".join, zip(names, types, strict=True)))
    (tmp_path / "m.mlir").write_text(f"""func.func @main({parameters}) -> tensor<{result}> {{
      %y = {text.format(", ".join(names))} : ({", ".join(types)}) -> tensor<{result}>
      return %y : tensor<{result}>
    }}""")
    code = succeed("compile", tmp_path / "m.mlir", "--emit", "vector")
    # Scalar code stores no vector, and half-empty registers hold fewer than 128 bits.
    stored = re.findall(r"(?:store|st[234]\b).*vector<(\d+)x[fi](\d+)>", code)
    assert max((int(lanes) * int(bits) for lanes, bits in stored), default=0) >= 128
    assembly = succeed("compile", tmp_path / "m.mlir", "--emit", "asm")
    assert any(store in assembly for store in ("stp\tq", "str\tq", "st3\t{ v"))
