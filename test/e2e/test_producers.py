"""What torch-mlir, JAX and upstream's lowerings write, against upstream's tools and NumPy."""

import re

import numpy as np
import pytest
import upstream
from graph import Graph
from harness import ROOT, difference, refuse, run_model, succeed
from onnx_models import run_onnxruntime, save
from quantized_network import IreeLinalg, Network, TorchLinalg, Tosa, tensor, windows, write_qdq

AARCH64 = "aarch64-linux-gnu"


def draw(rng, kind: str, batch: int) -> np.ndarray:
    """Small whole numbers, so that ties are common and sums exact."""
    *sizes, element = kind[len("tensor<") : -1].split("x")
    dtype = f"{element[0]}{int(element[1:]) // 8}"
    return rng.integers(-4, 5, [batch if n == "?" else int(n) for n in sizes]).astype(dtype)


@pytest.mark.parametrize(
    ("name", "seed", "nans"),
    [
        ("reductions", 0, False),
        ("reductions", 1, True),
        ("control", 0, False),
        ("control", 2, False),
        ("tensors", 0, False),
        ("open_batch", 1, False),
        ("open_batch", 5, True),
        ("layers", 0, False),
        ("bodies", 0, False),
        ("bodies", 1, False),
        ("bodies", 6, False),
    ],
)
def test_against_upstream(name, seed, nans, tmp_path):
    """The seed is also the size of an open batch."""
    text = upstream.optimize((ROOT / f"test/e2e/Inputs/linalg/{name}.mlir").read_text())
    arguments, results = re.search(r"@main\((.*)\) -> \((.*)\)", text).groups()
    arguments, results = (re.findall("tensor<.*?>", kinds) for kinds in (arguments, results))
    rng = np.random.default_rng(seed)
    inputs = [draw(rng, kind, seed) for kind in arguments]
    if nans:
        inputs[0].flat[::29] = np.nan
    (tmp_path / "model.mlir").write_text(text)
    flags = ["--guard", "both", *["--shape", "arg0=?x24"] * ("?" in arguments[0])]
    got = run_model(tmp_path / "model.mlir", inputs, len(results), AARCH64, *flags)
    ports = [list(zip(*pair, strict=True)) for pair in [(inputs, arguments), (got, results)]]
    lowered = upstream.optimize(text, "convert-elementwise-to-linalg")
    for index, want in enumerate(upstream.run(lowered, *ports)):
        assert difference(got[index], want) is None, index


def test_layers_on_widened_bytes(tmp_path):
    text = (ROOT / "test/e2e/Inputs/linalg/widened.mlir").read_text()
    model = tmp_path / "model.mlir"
    model.write_text(upstream.optimize(text, "convert-elementwise-to-linalg"))
    shapes = [(1, 5, 5, 8), (3, 3, 8, 4), (5, 8), (8, 6)]
    inputs = [Graph().random("i8", shape) for shape in shapes]
    sums, product = run_model(model, inputs, 2, AARCH64)
    x, w, a, b = (array.astype("i4") for array in [inputs[0].view("u1"), *inputs[1:]])
    cells = windows(x.transpose(0, 3, 1, 2) - 130, 3, 1, pad=1)
    assert difference(sums, np.einsum("nchwij,ijco->nhwo", cells, w)) is None
    assert difference(product, a @ b) is None
    kernels = succeed("compile", model, "--cpu", "cortex-a55", "--emit", "kernels")
    assert len(re.findall('lwk.tile = "[su]dot"', kernels)) == 2


def test_scales_of_a_layer_with_channels_last(tmp_path):
    """There are as many rows as channels, so that the scales would fit either axis."""
    text, rng = TorchLinalg(), np.random.default_rng(0)
    x, w = (rng.integers(-9, 9, shape).astype("i1") for shape in [(1, 5, 5, 3), (2, 2, 3, 4)])
    scales, zero = np.float32([1, 2, 4, 8]), text.scalar(0, "i64")
    stored = ("%x", tensor(x.shape, "i8"))
    real = text.dequantize([stored], x.shape, text.scalar(0.5), zero)
    weights = text.dequantize([text.constant(w), text.constant(scales)], w.shape, zero=zero, axis=3)
    y = text.named("conv_2d_nhwc_hwcf", [real, weights], text.blank((1, 4, 4, 4), fill="0.0"))
    (tmp_path / "model.mlir").write_text(text.finish(stored, y))
    (got,) = run_model(tmp_path / "model.mlir", [x], 1, AARCH64)
    cells = windows(x.transpose(0, 3, 1, 2) * np.float32(0.5), 2, 1)
    assert difference(got, np.einsum("nchwij,ijco->nhwo", cells, w * scales)) is None


def test_pack_unpack_and_softmax(tmp_path):
    g = Graph()
    x = g.input("f32", (7, 18))
    tiles = np.pad(x.data, [(0, 1), (0, 2)], constant_values=9).reshape(2, 4, 4, 5)
    tiles = tiles.transpose(2, 0, 1, 3)
    layout = "outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [4, 5]"
    g.lines.append("%nine = arith.constant 9.0 : f32")
    blank = g.line("tensor.empty() : $type", "f32", tiles)
    text = f"{x.name} padding_value(%nine : f32) {layout} into {blank.name} : {x.type} -> $type"
    g.output(g.line(f"linalg.pack {text}", "f32", tiles))
    packed = g.input("f32", tiles)
    text = f"{packed.name} {layout} into {x.name} : {packed.type} -> $type"
    g.output(g.line(f"linalg.unpack {text}", "f32", x.data))
    for axis in (0, 1):
        powers = np.exp(x.data.astype("f8") - x.data.max(axis, keepdims=True))
        text = f"linalg.softmax dimension({axis}) ins({x.name} : $type) outs({x.name} : $type)"
        g.output(g.line(f"{text} -> $type", "f32", powers / powers.sum(axis, keepdims=True)), 1e-6)
    g.check(tmp_path, AARCH64, "--guard", "both")


@pytest.mark.parametrize(
    ("op", "element", "message"),
    [
        ("linalg.softmax dimension(0) ins(%x : !t) outs(%x : !t) -> !t", "i32", "is not supported"),
        ("math.exp %x : !t", "f64", "'math.exp' op is not supported on f64"),
    ],
)
def test_functions_of_other_elements_are_refused(op, element, message, tmp_path):
    into, back = ("extf", "truncf") if element == "f64" else ("fptosi", "sitofp")
    (tmp_path / "model.mlir").write_text(f"""!t = tensor<4x{element}>
      func.func @main(%in: tensor<4xf32>) -> tensor<4xf32> {{
        %x = arith.{into} %in : tensor<4xf32> to !t
        %y = {op}
        %out = arith.{back} %y : !t to tensor<4xf32>
        return %out : tensor<4xf32> }}""")
    assert message in refuse("check", tmp_path / "model.mlir")


@pytest.mark.parametrize("assertion", ['cf.assert %inside, "index out of range"', ""])
def test_an_index_from_the_data_is_clamped(assertion, tmp_path):
    g = Graph()
    table, rows = g.input("f32", (5, 9)), g.input("i64", np.array([3, -1, 5, 2**40, 0, -(2**62)]))
    expected = table.data[np.clip(rows.data, 0, 4)]
    blank = g.line("tensor.empty() : $type", "f32", expected)
    text = f"""linalg.generic {{iterator_types = ["parallel", "parallel"],
        indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>]}}
        ins({rows.name} : {rows.type}) outs({blank.name} : $type) {{
    ^bb0(%in: i64, %out: f32):
      %row = arith.index_cast %in : i64 to index
      %column = linalg.index 1 : index
      %rows = arith.constant 5 : index
      %inside = arith.cmpi ult, %row, %rows : index
      {assertion}
      %element = tensor.extract {table.name}[%row, %column] : {table.type}
      linalg.yield %element : f32 }} -> $type"""
    g.output(g.line(text, "f32", expected))
    g.check(tmp_path, AARCH64, "--guard", "both")


@pytest.mark.parametrize("index", [-(10**10), 2, 10**10])
def test_a_scalar_from_the_data_is_clamped(index, tmp_path):
    g = Graph()
    x, part, at = g.input("f32", (8,)), g.input("f32", (3,)), g.input("i64", np.array(index))
    g.lines.append(f"%number = tensor.extract {at.name}[] : {at.type}")
    g.lines.append("%at = arith.index_cast %number : i64 to index")
    g.lines.append(f"%element = tensor.extract {x.name}[%at] : {x.type}")
    start, element = np.clip(index, 0, 5), x.data[np.clip(index, 0, 7)]
    g.output(g.line("tensor.splat %element : $type", "f32", [element] * 2))
    body = f"^bb0(%i: index): %y = tensor.extract {x.name}[%at] : {x.type} tensor.yield %y : f32"
    g.output(g.line(f"tensor.generate {{ {body} }} : $type", "f32", [element] * 2))
    text = f"tensor.extract_slice {x.name}[%at] [3] [1] : {x.type} to $type"
    g.output(g.line(text, "f32", x.data[start : start + 3]))
    text = f"tensor.insert_slice {part.name} into {x.name}[%at] [3] [1] : {part.type} into $type"
    g.output(g.line(text, "f32", [*x.data[:start], *part.data, *x.data[start + 3 :]]))
    g.check(tmp_path, AARCH64, "--guard", "both")


@pytest.fixture(scope="module")
def network():
    layers = Network(2, 3, 12, 12).conv(8, 3, pad=1).pool("max").depthwise(3, pad=1)
    return layers.conv(6, 1, relu=False).linear(10)


def assert_integer_layers(model) -> None:
    kernels = succeed("compile", model, "--cpu", "cortex-a55", "--emit", "kernels", "-o", "-")
    assert kernels.count('lwk.tile = "sdot"') == 4


@pytest.mark.parametrize("producer", [TorchLinalg, IreeLinalg])
def test_a_quantized_network_in_linalg(producer, network, tmp_path):
    model = tmp_path / "model.mlir"
    model.write_text(producer().write(network))
    (got,) = run_model(model, [network.input], 1, AARCH64)
    assert difference(got, network.last.real) is None
    assert_integer_layers(model)


def test_a_quantized_network_as_qdq(network, tmp_path):
    model = write_qdq(network)
    (got,) = run_model(save(model, tmp_path), [network.input], 1, AARCH64)
    assert difference(got, run_onnxruntime(model, {"x": network.input})[0]) is None


def test_a_quantized_network_from_upstreams_lowering(network, tmp_path):
    """The reference interpreter reads the TOSA, and the compiler only upstream's linalg."""
    model = tmp_path / "model.mlir"
    model.write_text(Tosa().write(network))
    (want,) = run_model(model, [network.first.stored], 1, "reference")
    passes = "func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor)"
    fusion = ["canonicalize", "linalg-fuse-elementwise-ops"]
    model.write_text(upstream.optimize(model.read_text(), passes, *fusion))
    (got,) = run_model(model, [network.first.stored], 1, AARCH64)
    assert difference(got, want) is None
    assert_integer_layers(model)


@pytest.mark.parametrize(
    ("op", "advised"),
    [
        ("tosa.clamp %x min_val(0.0 : f32) max_val(6.0 : f32) : (!t) -> !t", True),
        ("tosa.const values(dense<0.0> : !t) : () -> !t", True),
        ("tosa.abs %missing : (!t) -> !t", False),
        ("lw.clamp %x min_val(0.0) : (!t) -> !t", False),
    ],
)
def test_text_of_a_later_mlir_gets_advice(op, advised, tmp_path):
    text = f"!t = tensor<2xf32>\nfunc.func @main(%x: !t) -> !t {{\n%y = {op}\nreturn %y : !t\n}}"
    (tmp_path / "model.mlir").write_text(text)
    assert ("--mlir-print-op-generic" in refuse("check", tmp_path / "model.mlir")) == advised
