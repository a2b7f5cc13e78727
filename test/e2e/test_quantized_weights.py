"""Weights that stay quantized beside float data, against LiteRT and ONNX Runtime."""

import itertools
import re

import ml_dtypes
import numpy as np
import onnx
import onnx_models
import pytest
from harness import difference, refuse, run_model, succeed
from onnx_models import run_onnxruntime
from tflite_builder import ABSENT, Graph, options, pack, run_litert

AARCH64 = "aarch64-linux-gnu"
BUILDS = {"reference": ["reference"], "host": ["host"]} | {
    cpu: [AARCH64, "--cpu", cpu] for cpu in ("generic", "cortex-a55", "neoverse-v2")
}
SAME, VALID, RELU = 0, 1, 1
rng = np.random.default_rng(0)


@pytest.fixture(autouse=True)
def same_numbers_in_any_order():
    rng.bit_generator.state = np.random.default_rng(0).bit_generator.state


@pytest.fixture(params=BUILDS)
def build(request):
    return BUILDS[request.param]


def floats(*shape):
    return rng.normal(size=shape).astype(np.float32)


def scales(*shape):
    return rng.uniform(0.01, 0.1, shape).astype(np.float32)


def integers(kind, *shape):
    dtype = getattr(ml_dtypes, kind, kind)
    limits = ml_dtypes.iinfo(dtype)
    return rng.integers(limits.min, limits.max + 1, shape).astype(dtype)


def samples(*shape):
    """The second has a symmetric range. Then come zeros, positive values and negative ones."""
    x = floats(*shape)
    for sample, factor in zip(x[2:], [0, 30, -0.01], strict=False):
        sample[...] = abs(sample) * factor
    for sample in x[1:2]:
        sample.flat[0], sample.flat[-1] = abs(sample).max(), -abs(sample).max()
    return x


def compare(path, inputs, expected, build, tolerance=0):
    results = run_model(path, inputs, len(expected), *build)
    faults = [difference(*pair, tolerance) for pair in zip(results, expected, strict=True)]
    assert {i: fault for i, fault in enumerate(faults) if fault} == {}


def constant_bytes(path, *flags):
    return int(re.search(r"constants +(\d+) bytes", succeed("check", path, *flags))[1])


# TFLite


class Layers(Graph):
    """Starting the tool costs more than a layer, so a model holds many unrelated ones."""

    def __init__(self):
        super().__init__()
        self.data, self.results = [], []

    def feed(self, x):
        if not isinstance(x, np.ndarray):
            return x
        self.data.append(x)
        index = self.input(x.dtype, x.shape, name=f"x{len(self.data) - 1}")
        self.tensors[index].shapeSignature = [-1, *x.shape[1:]]
        return index

    def weights(self, kind, shape, axis=None):
        """They have a scale for each index of `axis`, or one for all."""
        values = integers(kind, *shape).astype(np.int8).clip(-127)
        count = 1 if axis is None else shape[axis]
        return self.packed(values, kind, scale=scales(count), axis=axis or 0)

    def blocks(self, kind, shape, size):
        index = self.packed(integers(kind, *shape), kind)
        self.give_blocks(index, self.constant(scales(shape[0], shape[1] // size), "float16"), size)
        return index

    def add(self, name, operands, table=None, dtype="float32", **details):
        self.results.append(self.tensor(dtype, **details))
        self.op(name, operands, self.results[-1:], table)
        self.subgraph.outputs = self.results
        return self.results[-1]

    def bias(self, channels):
        return self.constant(floats(channels)) if channels else ABSENT

    def connect(self, x, weights, bias=0, **fields):
        operands = [self.feed(x), weights, self.bias(bias)]
        return self.add("FULLY_CONNECTED", operands, options("FullyConnected", **fields))

    def convolve(self, kind, x, weights, stride=1, **fields):
        name = {"Conv2D": "CONV_2D", "DepthwiseConv2D": "DEPTHWISE_CONV_2D"}[kind]
        bias = self.bias(self.tensors[weights].shape[0 if kind == "Conv2D" else 3])
        table = options(kind, strideH=stride, strideW=stride, **fields)
        return self.add(name, [self.feed(x), weights, bias], table)

    def look_up(self, indices, table):
        return self.add("EMBEDDING_LOOKUP", [self.feed(np.int32(indices)), table])

    def save(self, folder):
        (folder / "model.tflite").write_bytes(self.serialize())
        return folder / "model.tflite"

    def check(self, folder, build, tolerance=0, **how):
        expected = run_litert(self.serialize(), self.data, **how)
        compare(self.save(folder), self.data, expected, build, tolerance)


def fully_connected(g):
    for i, (kind, axis, asymmetric) in enumerate(
        itertools.product(["int8", "int4"], [None, 0], [False, True])
    ):
        rows, depth, columns = [(5, 37, 19), (1, 70, 33), (13, 64, 24)][i % 3]
        weights = g.weights(kind, [columns, depth], axis)
        g.connect(
            samples(rows, depth), weights, columns * (i % 3 > 0),
            asymmetricQuantizeInputs=asymmetric, fusedActivationFunction=RELU * (i == 2),
        )  # fmt: skip
    g.connect(samples(5, 2, 36), g.weights("int2", [31, 36], 0), keepNumDims=True)


def convolutions(g):
    x = g.feed(samples(5, 6, 7, 6))
    g.convolve("Conv2D", x, g.weights("int8", [9, 3, 3, 6]))
    g.convolve("Conv2D", x, g.weights("int8", [21, 3, 3, 6], 0), 2, fusedActivationFunction=RELU)
    g.convolve("Conv2D", x, g.weights("int4", [22, 3, 3, 6], 0), dilationWFactor=2)
    g.convolve("Conv2D", x, g.weights("int4", [5, 2, 3, 6]), 2, padding=VALID)
    g.convolve("Conv2D", x, g.weights("int8", [8, 3, 1, 3], 0))
    g.convolve("Conv2D", floats(1, 3, 5, 33), g.weights("int8", [35, 1, 1, 33], 0))


def depthwise_convolutions(g):
    x, kind = g.feed(samples(5, 6, 7, 19)), "DepthwiseConv2D"
    g.convolve(kind, x, g.weights("int8", [1, 3, 3, 19], 3), depthMultiplier=1)
    g.convolve(kind, x, g.weights("int8", [1, 3, 2, 38], 3), 2, depthMultiplier=2, padding=VALID)
    g.convolve(kind, x, g.weights("int8", [1, 3, 3, 19], 3), depthMultiplier=1, dilationHFactor=2)


def test_transposed_convolutions_agree_with_litert(build, tmp_path):
    """LiteRT scales each product and adds floats, where Lanewise adds integers."""
    g = Layers()
    x = g.feed(samples(5, 3, 4, 7) / 64)
    for stride, padding, size in [(2, SAME, [6, 8]), (1, VALID, [5, 6])]:
        shape, weights = g.constant([5, *size, 18], "int32"), g.weights("int8", [18, 3, 3, 7], 0)
        table = options("TransposeConv", strideH=stride, strideW=stride, padding=padding)
        g.add("TRANSPOSE_CONV", [shape, weights, x, g.bias(18)], table)
    g.check(tmp_path, build, 5e-6)


def batch_products(g):
    for adj_x, adj_y, asymmetric, batch, axis in [
        (0, 0, 0, [], 1),
        (0, 1, 1, [], None),
        (1, 0, 1, [5], None),
    ]:
        x = samples(5, 35, 3) if adj_x else samples(5, 3, 35)
        weights = g.weights("int8", batch + ([31, 35] if adj_y else [35, 31]), axis)
        table = options("BatchMatMul", adjX=adj_x, adjY=adj_y, asymmetricQuantizeInputs=asymmetric)
        g.add("BATCH_MATMUL", [g.feed(x), weights], table)


def embeddings(g):
    for kind, axis in itertools.product(["int8", "int4", "int2"], [None, 0]):
        g.look_up([49, 0, 7, 7], g.weights(kind, [50, 28], axis))
    g.look_up([3], g.weights("int8", [9, 5, 3], 0))


def integer_layers(g):
    x = integers("int8", 2, 5, 5, 9)
    g.data.append(x)
    x = g.input("int8", x.shape, scale=0.05, zero_point=3)
    for name, table, shape, axis in [
        ("CONV_2D", options("Conv2D", strideH=1, strideW=1), [15, 3, 3, 9], 0),
        ("DEPTHWISE_CONV_2D", options("DepthwiseConv2D", strideH=1, strideW=1), [1, 3, 3, 9], 3),
    ]:
        weights = g.weights("int4", shape, axis)
        steps = np.float32(0.05) * g.tensors[weights].quantization.scale
        bias = g.constant(integers("int8", shape[axis]), "int32", scale=steps)
        g.add(name, [x, weights, bias], table, "int8", scale=0.1)


def float_layers_first(g):
    x = g.convolve("Conv2D", floats(2, 6, 6, 5), g.constant(floats(17, 3, 3, 5)))
    x = g.convolve("DepthwiseConv2D", x, g.constant(floats(1, 3, 3, 17)), depthMultiplier=1)
    x = g.connect(x, g.constant(floats(23, 17)), 23, keepNumDims=True)
    g.convolve("Conv2D", x, g.weights("int8", [11, 3, 3, 23], 0))


@pytest.mark.parametrize(
    "fill",
    [
        fully_connected, convolutions, depthwise_convolutions,
        batch_products, embeddings, integer_layers, float_layers_first,
    ],
)  # fmt: skip
def test_layers_equal_litert(fill, build, tmp_path):
    fill(g := Layers())
    g.check(tmp_path, build)


def test_blocks_agree_with_litert(build, tmp_path):
    g = Layers()
    g.connect(samples(3, 96), g.blocks("int4", [19, 96], 32), 19)
    g.connect(floats(1, 64), g.blocks("int4", [33, 64], 32), asymmetricQuantizeInputs=True)
    g.look_up([39, 0, 5], g.blocks("int4", [40, 64], 32))
    # The reference kernels take no blocks.
    g.check(tmp_path, build, 2e-6, kernels="BUILTIN_WITHOUT_DEFAULT_DELEGATES")


def test_dequantize_of_few_bits(target, tmp_path):
    g = Layers()
    x = g.feed(floats(35, 31))
    for kind in ("int4", "uint4", "int2"):
        weights = g.packed(integers(kind, 35, 31), kind, scale=scales(35), zero_point=1)
        g.add("ADD", [x, g.add("DEQUANTIZE", [weights])], options("Add"))
    g.check(tmp_path, [target])


def test_rows_of_a_table_may_begin_inside_a_byte(target, tmp_path):
    """LiteRT reads every row from the start of a byte."""
    g, table, steps = Layers(), integers("int4", 99, 15), scales(99, 1)
    g.look_up([1, 2, 97], g.packed(table, "int4", scale=steps.ravel()))
    compare(g.save(tmp_path), g.data, [(np.float32(table) * steps)[[1, 2, 97]]], [target])


def test_layers_with_an_open_batch(target, tmp_path):
    g = Layers()
    x = g.convolve("Conv2D", samples(5, 4, 4, 7), g.weights("int8", [18, 3, 3, 7], 0))
    g.connect(x, g.weights("int4", [9, 288], 0), 9, asymmetricQuantizeInputs=True)
    g.check(tmp_path, [target, "--shape", "x0=?x4x4x7"])


LAYERS = {
    "int8": (1, lambda g, x: g.connect(x, g.weights("int8", [256, 256], 0))),
    "int4": (0.5, lambda g, x: g.connect(x, g.weights("int4", [256, 256], 0))),
    "blocks": (0.5 + 4 / 32, lambda g, x: g.connect(x, g.blocks("int4", [256, 256], 32))),
    "int8 table": (1, lambda g, x: g.look_up([0] * len(x), g.weights("int8", [256, 256], 0))),
    "int4 table": (0.5, lambda g, x: g.look_up([0] * len(x), g.weights("int4", [256, 256], 0))),
    "table of blocks": (
        0.5 + 4 / 32,
        lambda g, x: g.look_up([0] * len(x), g.blocks("int4", [256, 256], 32)),
    ),
}
SIZED = [(1, "host"), (16, "generic"), (1, "cortex-a55"), (16, "neoverse-v2")]


@pytest.mark.parametrize(("rows", "cpu"), SIZED)
@pytest.mark.parametrize("name", LAYERS)
def test_weights_stay_small(name, rows, cpu, tmp_path):
    width, fill = LAYERS[name]
    fill(g := Layers(), floats(rows, 256))
    assert constant_bytes(g.save(tmp_path), "--target", *BUILDS[cpu]) < 1.1 * width * 256 * 256


X = np.ones((2, 64), np.float32)
W = np.ones((64, 64), np.int8)


def with_blocks(**fields):
    def fill(g):
        weights = g.blocks("int4", [8, 64], 32)
        for name, value in fields.items():
            value = g.constant(value) if isinstance(value, np.ndarray) else value
            setattr(g.tensors[weights].quantization.details, name, value)
        g.connect(X, weights)

    return fill


def truncated(g):
    g.connect(X, g.weights("int4", [8, 64]))
    g.model.buffers[1].data = g.model.buffers[1].data[:-1]


def input_with_blocks(g):
    g.give_blocks(weights := g.input("int8", [8, 64]), g.constant(scales(8, 2)), 32)
    g.connect(X, weights)


@pytest.mark.parametrize(
    ("fill", "reason"),
    [
        (lambda g: g.look_up([0], g.constant(W)), "must be quantized, with 8 bits or fewer"),
        (lambda g: g.connect(X, g.constant(W, "int16", scale=1)), "with 8 bits or fewer"),
        (lambda g: g.connect(X, g.constant(W, scale=1, zero_point=3)), "must have zero point 0"),
        (lambda g: g.connect(X, g.weights("int8", W.shape, 1)), "each index of axis 0"),
        (lambda g: g.look_up([0], g.weights("int8", W.shape, 1)), "each index of axis 0"),
        (lambda g: g.connect(X, g.weights("int8", [1, 64]), 4), "bias needs one value for each"),
        (lambda g: g.connect(np.float16(X), g.weights("int8", W.shape)), "its data must be f32"),
        (lambda g: g.connect(X, g.input("int4", W.shape, scale=1)), "only in constants"),
        (truncated, "it needs 256 bytes, but the file holds 255"),
        (input_with_blocks, "only constants may have blocks"),
        (with_blocks(scales=-1), "its blocks need scales"),
        (with_blocks(scales=99), "its blocks need scales"),
        (with_blocks(blockSize=0), "a size along the last axis"),
        (with_blocks(blockShape=[2, 32]), "a size along the last axis"),
        (with_blocks(blockSize=2**31 - 1), "one scale for each block"),
        (with_blocks(scales=np.ones((8, 2), np.int8)), "its scales must be floats"),
        (with_blocks(zeroPoints=np.ones((8, 2), np.int32)), "its blocks must have zero point 0"),
    ],
)
def test_bad_tflite_weights(fill, reason, tmp_path):
    fill(g := Layers())
    assert reason in refuse("check", g.save(tmp_path))


# ONNX


def model(nodes, inputs, **constants):
    """Every tensor whose name is `y` and a number is an output."""
    outputs = ", ".join(sorted(set(re.findall(r"\by\d*\b", nodes))))
    built = onnx_models.build(nodes, inputs, constants, outputs, opset=25)
    built.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    return built


def agree(folder, build, tolerance, nodes, inputs, **constants):
    built = model(nodes, inputs, **constants)
    expected = run_onnxruntime(built, inputs)
    compare(onnx_models.save(built, folder), list(inputs.values()), expected, build, tolerance)


def n_bits(i, depth, columns, bits=4, size=32, zero_points=None, bias=False):
    """A MatMulNBits from `x{i}` to `y{i}`, and its constants."""
    blocks = -(-depth // size)
    constants = {
        f"w{i}": pack(integers(f"uint{bits}", columns, blocks, size), bits),
        f"s{i}": scales(columns, blocks) / np.float32(2**bits),
    }
    if zero_points:
        values = integers(f"uint{bits}", columns, blocks)
        constants[f"z{i}"] = pack(values, bits) if zero_points == "packed" else np.float32(values)
    if bias:
        constants[f"b{i}"] = floats(columns)
    rest = f", {f'z{i}' * bool(zero_points)}, , b{i}" if bias else f", z{i}" * bool(zero_points)
    sizes = f"K = {depth}, N = {columns}, bits = {bits}, block_size = {size}"
    return f"y{i} = com.microsoft.MatMulNBits <{sizes}> (x{i}, w{i}, s{i}{rest})\n", constants


def test_matmul_n_bits(build, tmp_path):
    nodes, inputs, constants = "", {}, {}
    for i, (rows, depth, *rest) in enumerate(
        [
            ([1], 96, 33),
            ([2, 7], 75, 19, 4, 16, "packed", True),
            ([], 40, 35, 4, 32, "float"),
            ([5], 100, 21, 2, 32, "packed"),
            ([1], 64, 20, 8, 32, None, True),
            ([9], 20, 3, 8, 128, "packed"),
        ]
    ):
        node, more = n_bits(i, depth, *rest)
        nodes, constants, inputs[f"x{i}"] = nodes + node, constants | more, floats(*rows, depth)
    agree(tmp_path, build, 2e-6, nodes, inputs, **constants)


@pytest.mark.parametrize("kind", ["int4", "uint4", "int2", "uint2", "uint8"])
def test_dequantize_linear(kind, target, tmp_path):
    nodes = """w0 = DequantizeLinear (w, s, z)
        w1 = DequantizeLinear <axis = 0> (w, s1, z1)
        w2 = DequantizeLinear <axis = 0, block_size = 16> (w, s2, z2)
        w3 = DequantizeLinear <axis = -1, block_size = 8> (w, s3)
        y0 = Add (x, w0) y1 = Add (x, w1) y2 = Add (x, w2) y3 = Add (x, w3)"""
    agree(
        tmp_path, [target], 0, nodes, {"x": floats(35, 31)}, w=integers(kind, 35, 31),
        s=scales(), s1=scales(35), s2=scales(3, 31), s3=scales(35, 4),
        z=integers(kind), z1=integers(kind, 35), z2=integers(kind, 3, 31),
    )  # fmt: skip


def test_products_with_dequantized_weights(build, tmp_path):
    nodes = """a = DequantizeLinear <axis = 0, block_size = 16> (w, s, z)
        b = DequantizeLinear (v, t)
        c = DequantizeLinear <axis = 0> (k, t)
        y0 = MatMul (row, a) y1 = MatMul (rows, a) y2 = MatMul (row, b) y3 = MatMul (rows, b)
        y4 = Conv <pads = [1, 1, 1, 1]> (image, c)"""
    inputs = {"row": floats(1, 53), "rows": floats(2, 9, 53), "image": floats(2, 5, 4, 6)}
    agree(
        tmp_path, build, 2e-6, nodes, inputs,
        w=integers("uint4", 53, 37), s=scales(4, 37), z=integers("uint4", 4, 37),
        v=integers("int8", 53, 37), t=scales(37) / 16, k=integers("int4", 37, 5, 3, 3),
    )  # fmt: skip


def test_gather_block_quantized(target, tmp_path):
    gather = "com.microsoft.GatherBlockQuantized"
    nodes = f"""y0 = {gather} <block_size = 16> (signed, i, s)
        y1 = {gather} <block_size = 16> (unsigned, i, s, z)
        y2 = {gather} <block_size = 16> (unsigned, i, s)
        y3 = {gather} <block_size = 16> (bytes, i, s)
        y4 = {gather} <block_size = 16> (bytes, i, s, packed)
        y5 = {gather} <block_size = 16, bits = 8> (bytes, i, halves)
        y6 = {gather} <block_size = 16, gather_axis = 1, quantize_axis = 0> (signed, i, t)"""
    agree(
        tmp_path, [target], 0, nodes, {"i": np.int64([[0, 29, -1], [4, -30, 4]])},
        signed=integers("int4", 30, 41), unsigned=integers("uint4", 30, 41),
        bytes=integers("uint8", 30, 24), s=scales(30, 3), t=scales(2, 41),
        halves=scales(30, 2).astype(np.float16),
        z=integers("uint4", 30, 3), packed=pack(integers("uint4", 30, 3), 4),
    )  # fmt: skip


@pytest.mark.parametrize("kind", ["uint8", "int8"])
def test_zero_points_given_at_run_time(kind, build, tmp_path):
    nodes = """y0 = MatMulInteger (a, w, z)
        y1 = MatMulInteger (a, w, z, zw)
        y2 = MatMulInteger (a, b, z, zb)
        y3 = ConvInteger <pads = [1, 0, 2, 1], strides = [2, 1]> (image, k, z)
        y4 = ConvInteger <group = 3, dilations = [1, 2], pads = [1, 1, 1, 1]> (image, g, z, zk)"""
    shapes = {"a": [2, 5, 37], "b": [37, 6], "image": [2, 6, 5, 7], "z": [], "zb": [6]}
    agree(
        tmp_path, build, 0, nodes, {name: integers(kind, *shape) for name, shape in shapes.items()},
        w=integers(kind, 37, 29), zw=integers(kind, 29),
        k=integers(kind, 20, 6, 3, 3), g=integers(kind, 9, 2, 3, 3), zk=integers(kind),
    )  # fmt: skip


@pytest.mark.parametrize(("kind", "width"), [("float", 4), ("int8", 1)])
@pytest.mark.parametrize(("rows", "cpu"), SIZED)
def test_tied_table_is_stored_once(kind, width, rows, cpu, tmp_path):
    nodes, shape = "e = Gather (table, i) y = MatMul (e, last)", (4099, 72)
    if kind == "float":
        table = floats(*shape) / 8
        constants = {"table": table, "last": table.T}
    else:
        nodes = "table = DequantizeLinear <axis = 0> (t, s) last = DequantizeLinear (l, s) " + nodes
        table = integers(kind, *shape)
        constants = {"t": table, "l": table.T, "s": scales(shape[0]) / 32}
    agree(tmp_path, BUILDS[cpu], 2e-6, nodes, {"i": rng.integers(0, shape[0], rows)}, **constants)
    stored = constant_bytes(tmp_path / "model.onnx", "--target", *BUILDS[cpu])
    assert stored < 1.2 * width * table.size


@pytest.mark.parametrize(("rows", "cpu"), SIZED)
def test_n_bits_stay_small(rows, cpu, tmp_path):
    """Each block of 32 has a float for its scale, and a byte for its zero point."""
    node, constants = n_bits(0, 256, 256, zero_points="packed")
    path = onnx_models.save(model(node, {"x0": floats(rows, 256)}, **constants), tmp_path)
    assert constant_bytes(path, "--target", *BUILDS[cpu]) < 1.1 * (0.5 + 5 / 32) * 256 * 256


def test_blocks_of_half_floats(target, tmp_path):
    """The weights and the sums are each rounded to f16, whose step at 1 is 0.001."""
    node, constants = n_bits(0, 64, 256)
    nodes = "e = DequantizeLinear <block_size = 32> (t, s0) y1 = Gather (e, i)" + node
    constants |= {"t": integers("int4", 256, 64), "s0": np.float16(constants["s0"])}
    inputs = {"x0": np.float16(floats(3, 64)), "i": np.int64([255, 2])}
    agree(tmp_path, [target], 1e-3, nodes, inputs, **constants)
    assert re.search(r"workspace +0 bytes", succeed("check", tmp_path / "model.onnx"))


def test_onnx_with_an_open_batch(target, tmp_path):
    node, constants = n_bits(0, 40, 33, size=16)
    nodes = node + "q = QuantizeLinear (x0, step, zero) y1 = MatMulInteger (q, w, zero)"
    constants |= {"step": 0.03, "w": integers("uint8", 40, 33)}
    built = model(nodes, "float[n, 40] x0, uint8 zero", **constants)
    inputs = {"x0": floats(5, 40), "zero": np.array(99, np.uint8)}
    expected, build = run_onnxruntime(built, inputs), [target, "--shape", "x0=?x40"]
    compare(onnx_models.save(built, tmp_path), list(inputs.values()), expected, build, 2e-6)


def test_few_bits_as_a_list_of_numbers(tmp_path):
    built = model("w = DequantizeLinear (q, s) y = Add (x, w)", {"x": floats(3)}, s=0.5)
    built.graph.initializer.add(name="q", data_type=22, dims=[3], int32_data=[0x78, 0x0F])
    path = onnx_models.save(built, tmp_path)
    compare(path, [np.zeros(3, np.float32)], [np.float32([-4, 3.5, -0.5])], ["reference"])
    built.graph.initializer[-1].int32_data.pop()
    path = onnx_models.save(built, tmp_path)
    assert "it holds 1 bytes, but its shape needs 2" in refuse("check", path)


N_BITS = "com.microsoft.MatMulNBits <K = 64, N = 4, block_size = 32> (x, w, s)"
GATHER = "com.microsoft.GatherBlockQuantized <block_size = 32> (q, i, s)"


@pytest.mark.parametrize(
    ("node", "old", "new", "reason"),
    [
        (N_BITS, "K = 64", "K = 63", "needs a valid 'K', 'N' and 'block_size'"),
        (N_BITS, "N = 4", "N = -4", "needs a valid 'K', 'N' and 'block_size'"),
        (N_BITS, "32", "0", "needs a valid 'K', 'N' and 'block_size'"),
        (N_BITS, "32", str(2**40), "its packed integers do not fit its sizes"),
        (N_BITS, "32", "32, bits = 8", "its packed integers do not fit its sizes"),
        (N_BITS, "32", "32, bits = 0", "attribute 'bits' is '0'"),
        (N_BITS, "32", "16", "a scale and a zero point for each block"),
        (N_BITS, "s)", "s, w)", "its packed integers do not fit its sizes"),
        (N_BITS, "s)", "s, z)", "its packed integers are not known at compile time"),
        (N_BITS, "s)", "s, , i)", "its blocks are out of order"),
        (GATHER, "32", "0", "its blocks must have a positive size"),
        (GATHER, "32", "16", "a scale and a zero point for each block"),
        (GATHER, "(q", "(w", "a scale and a zero point for each block"),
        (GATHER, "s)", "z)", "its scales must be floats"),
        ("DequantizeLinear <block_size = 32> (q, s)", "32", "8", "for each block"),
        ("Add (x, x)", "x)", "q)", "initializer 'q' has element type int4"),
    ],
)
def test_bad_onnx_weights(node, old, new, reason, tmp_path):
    built = model(
        f"y = {node.replace(old, new)}", "float[2, 64] x, int64[1] i, uint8[4, 2] z",
        w=integers("uint8", 4, 2, 16), q=integers("int4", 4, 64), s=scales(4, 2),
    )  # fmt: skip
    assert reason in refuse("check", onnx_models.save(built, tmp_path))
