"""Corners of TFLite that random models do not reach, against LiteRT's reference kernels."""

import numpy as np
import pytest
from harness import difference, refuse, run_model, succeed
from tflite_builder import ABSENT, Graph, misalign_zero_points, options, run_litert

rng = np.random.default_rng(11)
SLIDE = {"strideH": 1, "strideW": 1}
LAYERS = ["CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED"]


def integers(dtype, *shape):
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def save(g: Graph, folder):
    (folder / "model.tflite").write_bytes(g.serialize())
    return folder / "model.tflite"


@pytest.fixture
def run(target, tmp_path):
    def run_one(g: Graph, *inputs, flags=("--match", "litert-2")):
        return run_model(save(g, tmp_path), inputs, 1, target, *flags)[0]

    return run_one


@pytest.fixture
def agree(run):
    def check(g: Graph, *inputs):
        assert difference(run(g, *inputs), run_litert(g.serialize(), inputs)[0]) is None

    return check


def one_op(name, inputs, result, table=None) -> Graph:
    """Each input is an array or an array with its quantization, and the result a type likewise."""

    def split(item):
        return item if isinstance(item, tuple) else (item, {})

    g = Graph()
    operands = [g.input(x.dtype, x.shape, **details) for x, details in map(split, inputs)]
    g.op(name, operands, [g.tensor(split(result)[0], **split(result)[1])], table)
    return g


def layer(name, x, weights, bias, scales=(None,) * 3, weight_zero=0) -> Graph:
    """`x` has one channel, `weights` are one for each channel, and `scales` go x, w, result."""
    g, channels = Graph(), len(weights)
    is_depthwise = name == "DEPTHWISE_CONV_2D"
    shape = [1, 1, 1, channels] if is_depthwise else [channels, 1, 1, 1]
    shape = shape[:2] if name == "FULLY_CONNECTED" else shape
    details = {"scale": scales[1], "zero_point": weight_zero, "axis": 3 * is_depthwise}
    step = scales[0] and np.float32(scales[0]) * np.float32(scales[1])
    operands = [
        g.input(x.dtype, x.shape, scale=scales[0]),
        g.constant(weights.reshape(shape), **details),
        ABSENT if bias is None else g.constant(bias, scale=step),
    ]
    if name == "TRANSPOSE_CONV":
        operands = [g.constant([*x.shape[:3], channels], "int32"), *operands[1::-1], operands[2]]
    table = {
        "CONV_2D": options("Conv2D", **SLIDE),
        "DEPTHWISE_CONV_2D": options("DepthwiseConv2D", depthMultiplier=channels, **SLIDE),
        "TRANSPOSE_CONV": options("TransposeConv", **SLIDE),
        "FULLY_CONNECTED": options("FullyConnected"),
    }[name]
    g.op(name, operands, [g.tensor(x.dtype, scale=scales[2])], table)
    return g


# Files that LiteRT takes


@pytest.mark.parametrize("dtype", ["int8", "int16"])
@pytest.mark.parametrize("name", LAYERS)
def test_channel_of_scale_zero(name, dtype, agree):
    x, bias = (
        integers(dtype, 1, 3, 5, 1),
        np.array([500, 9000, -70], f"int{32 << (dtype == 'int16')}"),
    )
    agree(layer(name, x, np.int8([90, -100, 3]), bias, (0.1, [0.01, 0, 0.02], 0.2)), x)


def test_tensors_of_scale_zero(agree):
    x, dead, live = integers("uint8", 1, 3, 5, 1), {"scale": 0}, {"scale": 0.1, "zero_point": 9}
    agree(layer("FULLY_CONNECTED", x, np.uint8([90, 3]), np.int32([5, 9]), (0.1, 0, 0.2)), x)
    agree(one_op("MUL", [(x, dead), (x, live)], ("uint8", live), options("Mul")), x, x)
    agree(one_op("CAST", [(x, dead)], "float32"), x)


@pytest.mark.parametrize("scale", [0, -0.1, [0.5, 0, -0.25]])
def test_dequantize_by_scales_that_are_not_positive(scale, agree, tmp_path):
    x = integers("int8", 2, 3, 4)
    g = one_op("DEQUANTIZE", [(x, {"scale": scale, "zero_point": 3, "axis": 1})], "float32")
    agree(g, x)
    assert "(%arg0: tensor<2x3x4xi8>" in succeed("compile", save(g, tmp_path), "--emit", "lw")


@pytest.mark.parametrize("name", ["DEPTHWISE_CONV_2D", "FULLY_CONNECTED"])
def test_dynamic_range_channel_of_scale_zero(name, run):
    x = np.full((1, 1, 1, 1), 2, np.float32)
    g = layer(name, x, np.int8([8, 100]), None, (None, [0.5, 0], None))
    assert run(g, x).ravel().tolist() == [8, 0]


@pytest.mark.parametrize("shape", [(1, 3), (3, 1), (1, 1, 1, 3)])
@pytest.mark.parametrize("name", ["CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED"])
def test_bias_of_any_rank(name, shape, agree):
    x, weights, bias = integers("int8", 1, 2, 2, 1), np.int8([9, -5, 3]), np.int32([50, 7, -900])
    agree(layer(name, x, weights, bias.reshape(shape), (0.1, 0.1, 0.2)), x)
    x, weights, bias = (np.float32(array) for array in (x, weights, bias))
    agree(layer(name, x, weights, bias.reshape(shape)), x)


@pytest.mark.parametrize("dtype", ["uint16", "uint32"])
def test_wide_unsigned_integers(dtype, agree):
    x, y, reals = integers(dtype, 19), integers(dtype, 19), np.float32([-1.5, 2.7, 7e4, 3e9])
    for other in ("float32", "int8", "int32", "int64", "bool"):
        agree(one_op("CAST", [x], other), x)
    for source in (reals, integers("int32", 19)):
        agree(one_op("CAST", [source], dtype), source)
    for name in ["BITWISE_XOR"] + ["MUL"] * (dtype == "uint32"):
        agree(one_op(name, [x, y], dtype), x, y)


@pytest.mark.parametrize(
    ("dtype", "scale", "zero_point", "activation"),
    [("int8", 2**-7, 0, 0), ("uint8", 2**-7, 128, 0), ("int8", 0.1, -9, 3)],
)
def test_mul_from_16_bits_to_8(dtype, scale, zero_point, activation, agree):
    x = np.append(integers("int16", 2000), np.int16([-32768, 128, -128, 384, -384]))
    y = np.append(integers("int16", 2000), np.int16([-32768, 32767, 32767, -32768, -32768]))
    operands = [(x, {"scale": 2**-15}), (y, {"scale": 2**-12})]
    result = (dtype, {"scale": scale, "zero_point": zero_point})
    agree(one_op("MUL", operands, result, options("Mul", fusedActivationFunction=activation)), x, y)


def test_batch_matmul_of_plain_integers(agree):
    x, y = integers("int8", 3, 5), integers("int8", 5, 4)
    agree(one_op("BATCH_MATMUL", [x, y], "int32", options("BatchMatMul")), x, y)


def test_zero_points_need_no_alignment(target, tmp_path):
    x = integers(np.int8, 20)
    g = one_op("DEQUANTIZE", [(x, {"scale": 0.5, "zero_point": -7})], "float32")
    model = misalign_zero_points(g.serialize())
    (tmp_path / "model.tflite").write_bytes(model)
    result = run_model(tmp_path / "model.tflite", [x], 1, target)[0]
    assert difference(result, run_litert(model, [x])[0]) is None


# Results


def test_floor_div_floors_the_exact_quotient(agree):
    y = np.float32(rng.uniform(0.01, 3, 500) * rng.choice([-1, 1], 500))
    x = y * np.float32(rng.integers(-50, 50, 500))
    x, y = np.append(x, np.float32([1, -1e-30, 5e7])), np.append(y, np.float32([0.1, 1e30, 7]))
    agree(one_op("FLOOR_DIV", [x, y], "float32"), x, y)


@pytest.mark.parametrize(
    ("shape", "to"),
    [((0, 3), [0, -1]), ((2, 0, 3), [-1, 0]), ((0, 6), [2, -1, 0]), ((0, 3), [-1, 3])],
)
def test_reshape_of_an_empty_tensor(shape, to, agree):
    g = Graph()
    g.op("RESHAPE", [g.input("float32", shape), g.constant(to, "int32")], [g.tensor()])
    agree(g, np.zeros(shape, np.float32))


@pytest.mark.parametrize("name", ["CONV_2D", "FULLY_CONNECTED"])
def test_sums_wrap_as_in_litert(name, agree):
    x, bias = np.int8([1, -1]).reshape(1, 1, 2, 1), np.int32([2**31 - 1, -(2**31)])
    agree(layer(name, x, np.int8([5, 5]), bias, (0.1, 1e-8, 0.1)), x)


# Each of these is x's, the weights' and the result's. Their product rounds otherwise in f32.
SCALES_OF_BYTES = (0.017549999, 0.010837678, 0.034762204)
SCALES_OF_HALF_WORDS = (0.015476709, 0.01089411, 14.069143)


@pytest.mark.parametrize(
    ("name", "dtype", "bias"),
    [
        *((name, "uint8", "int32") for name in LAYERS),
        ("BATCH_MATMUL", "int8", None),
        ("BATCH_MATMUL", "int16", None),
        ("FULLY_CONNECTED", "int16", "int64"),
        ("FULLY_CONNECTED", "int16", "int32"),
    ],
)
def test_litert_2_multiplies_scales_in_f64(name, dtype, bias, agree, run):
    scales = SCALES_OF_HALF_WORDS if dtype == "int16" else SCALES_OF_BYTES
    values = integers(dtype, 256) if dtype == "int16" else np.arange(256).astype(dtype)
    x = values.reshape(1, 16, 16, 1)
    if name == "BATCH_MATMUL":
        g = Graph()
        operands = [g.input(dtype, x.shape, scale=scales[0])]
        operands += [g.constant(values[None], scale=scales[1])]
        g.op(name, operands, [g.tensor(dtype, scale=scales[2])], options("BatchMatMul"))
    else:
        g = layer(name, x, values, np.zeros(256, bias), scales)
    agree(g, x)
    assert difference(run(g, x, flags=()), run(g, x)) is not None


def test_litert_2_takes_the_ratios_of_prelu_in_f64(agree, run):
    x = np.arange(-32768, 32768).astype("int16")
    g = Graph()
    operands = [g.input("int16", x.shape, scale=2.137e-4), g.constant(np.int8([37]), scale=0.00713)]
    g.op("PRELU", operands, [g.tensor("int16", scale=1.771e-4)])
    agree(g, x)
    assert difference(run(g, x, flags=()), run(g, x)) is not None


@pytest.mark.parametrize("bias", ["int32", "int64"])
def test_16_bit_weights_round_alike_under_both_matches(bias, run):
    x = integers("int16", 1, 9, 9, 1)
    g = layer("FULLY_CONNECTED", x, integers("int16", 20), np.ones(20, bias), (0.5, 0.01, 170))
    assert difference(run(g, x, flags=()), run_litert(g.serialize(), [x])[0]) is None
    assert difference(run(g, x, flags=()), run(g, x)) is None


def test_verify_names_the_match_of_saved_outputs(tmp_path):
    x = np.arange(256).astype("int8").reshape(1, 16, 16, 1)
    g = layer("FULLY_CONNECTED", x, np.int8([1]), None, (1, 1, 4))
    [older] = run_model(save(g, tmp_path), [x], 1, "reference")
    [newer] = run_litert(g.serialize(), [x])

    def verify(saved, *flags):
        np.save(tmp_path / "y.npy", saved)
        words = ["model.tflite", "--target", "host", "-i", "in0.npy", "--expect", "y.npy"]
        return refuse("verify", *words, *flags, cwd=tmp_path)

    assert "those of LiteRT 2: the model gives them with --match litert-2" in verify(newer)
    assert "gives them with --match tflite-2.19" in verify(older, "--match", "litert-2")
    assert "gives them with" not in verify(newer + 1)


# Where LiteRT is wrong, as docs/numerics.md lists


@pytest.fixture
def overrule(run):
    """Lanewise gives the real result, and LiteRT another."""

    def check(g: Graph, inputs, real, litert):
        assert run(g, *inputs).ravel().tolist() == real
        assert run_litert(g.serialize(), inputs)[0].ravel().tolist() == litert != real

    return check


def test_16_bit_comparisons_heed_scales(overrule):
    x, y = np.int16([10, 10]), np.int16([8, 4])
    g = one_op("LESS", [(x, {"scale": 0.1}), (y, {"scale": 0.2})], "bool")
    overrule(g, [x, y], real=[True, False], litert=[False, False])


def test_8_bit_comparisons_take_scales_above_1(overrule):
    x, y = np.int8([10, 10]), np.int8([8, 4])
    g = one_op("EQUAL", [(x, {"scale": 3}), (y, {"scale": 3})], "bool")
    overrule(g, [x, y], real=[False, False], litert=[True, True])


@pytest.mark.parametrize("name", ["DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED"])
def test_zero_points_of_int8_weights_count(name, overrule):
    x = np.full((1, 1, 1, 1), 2, np.int8)
    g = layer(name, x, np.int8([10, 20]), np.int32([0, 0]), (1, [1, 1], 1), weight_zero=3)
    overrule(g, [x], real=[14, 34], litert=[20, 40])


def test_batch_matmul_to_int32_heeds_zero_points(overrule):
    x, y = np.int8([[1, 2]]), np.int8([[10], [20]])
    operands = [(x, {"scale": 1, "zero_point": 1}), (y, {"scale": 1, "zero_point": 2})]
    g = one_op("BATCH_MATMUL", operands, ("int32", {"scale": 1}), options("BatchMatMul"))
    overrule(g, [x, y], real=[18], litert=[50])
