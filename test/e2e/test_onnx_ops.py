"""What ONNX's node tests leave out, against ONNX Runtime: newer and older opsets, and QDQ."""

import re

import numpy as np
import onnx
import pytest
from harness import difference, run_model, succeed
from onnx.reference import ReferenceEvaluator
from onnx_models import build, run_onnxruntime, save

rng = np.random.default_rng(4)
i8, u8, i16, i32 = np.int8, np.uint8, np.int16, np.int32


def floats(*shape, dtype=np.float32):
    return np.asarray(rng.normal(size=shape), dtype)


def integers(dtype, *shape):
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def case(opset, nodes, inputs, tolerance=0, **constants):
    """Every tensor whose name is `y` and a number is an output."""
    outputs = ", ".join(sorted(set(re.findall(r"\by\d*\b", nodes))))
    return build(nodes, inputs, constants, outputs, opset), inputs, tolerance


def resizes(scale_or_size, modes, coordinates):
    return "\n".join(
        f'y{i}{j} = Resize <{mode}, coordinate_transformation_mode = "{coordinate}"> '
        f"(x, , {scale_or_size})"
        for i, mode in enumerate(modes)
        for j, coordinate in enumerate(coordinates)
    )


NEAREST = [f'nearest_mode = "{m}"' for m in ("floor", "round_prefer_floor", "round_prefer_ceil")]
COORDINATES = ["half_pixel", "asymmetric", "pytorch_half_pixel"]
IMAGE = {"x": floats(2, 4, 7, 9)}

CASES = {
    "attributes_of_opset_7": case(
        7,
        """y0 = Slice <starts = [1, -4], ends = [1000, -1], axes = [2, 3]> (x)
        y1 = Pad <pads = [0, 0, 1, 2, 0, 1, 0, 3], value = 1.5> (x)
        y2 = Clip <min = -0.5> (x)
        y3, y4 = Split <axis = 1, split = [1, 3]> (x)
        u = Unsqueeze <axes = [0, 3]> (x)
        y5 = Squeeze <axes = [3]> (u)
        y6 = Upsample <scales = [1.0, 1.0, 2.0, 3.0]> (x)
        y7 = Upsample <mode = "linear", scales = [1.0, 1.0, 2.0, 1.5]> (x)
        y8 = Softmax <axis = 2> (x)
        y9 = ReduceSum <axes = [1, 3]> (x)""",
        IMAGE,
        1e-6,
    ),
    "resize_of_opset_10": case(
        10, "y0 = Resize (x, down) y1 = Resize (x, up)", IMAGE,
        down=[1.0, 1, 0.6, 0.4], up=[1.0, 1, 1.7, 2.5],
    ),
    "inputs_of_opset_18": case(
        19,
        """y0 = ReduceMax <keepdims = 0> (x, axes)
        y1 = ReduceL2 (x, axes)
        y2 = ReduceLogSumExp (x)
        y3, y4, y5 = Split <axis = 2, num_outputs = 3> (x)
        y6 = Pad <mode = "wrap"> (x, pads, , axes)
        y7 = Pad <mode = "reflect"> (x, pads, , axes)""",
        IMAGE, 1e-6, axes=[-1, 1], pads=[3, 1, 2, 0],
    ),
    "slices_at_their_limits": case(
        13,
        """y0 = Slice (x, minus, lowest, last, minus)
        y1 = Slice (x, highest, lowest, last, back)
        y2 = Slice (x, lowest, highest, last, far)
        y3 = Slice (x, highest, highest, last)""",
        IMAGE, minus=[-1], back=[-4], last=[3], far=[1000], lowest=[-(2**63)], highest=[2**63 - 2],
    ),
    "activations": case(
        24,
        """wide = Mul (x, twenty)
        y0 = Gelu (x)
        y1 = Gelu <approximate = "tanh"> (x)
        y2 = Mish (wide)
        y3 = Softplus (wide)
        y4 = Swish <alpha = 1.5> (x)
        y5 = Celu <alpha = 2.0> (x)
        y6 = Pow (x, two)
        y7 = Clip (x, twenty, two)""",
        IMAGE, 2e-6, twenty=20.0, two=2.0,
    ),
    "half_floats": case(
        21,
        """y0 = Add (x, x)
        y1 = HardSwish (x)
        y2 = LayerNormalization (x, scale)
        y3 = MatMul (x, w)
        y4 = BatchNormalization (x, scale, scale, scale, variance)""",
        {"x": floats(5, 19, dtype=np.float16)}, 2e-3,
        scale=floats(19, dtype=np.float16), w=floats(19, 3, dtype=np.float16),
        variance=np.full(19, 2, np.float16),
    ),
    "integers_wrap": case(
        18,
        """y0 = Add (a, b)
        y1 = Mul (a, b)
        y2 = BitwiseXor (a, b)
        y3 = BitwiseNot (a)
        y4 = Cast <to = 3> (a)
        y5 = Mod (a, divisor)
        y6 = Mod <fmod = 1> (a, divisor)
        y7 = Div (a, divisor)""",
        {"a": integers(i32, 3, 19), "b": integers(i32, 19)}, divisor=i32([[7], [-7], [1]]),
    ),
    "normalizations": case(
        23,
        """y0 = GroupNormalization <num_groups = 2> (x, c, d)
        y1 = RMSNormalization (x, w)
        y2 = LpNormalization <axis = 1> (x)
        y3 = LpNormalization <p = 1> (x)
        y4 = LRN <size = 3, alpha = 0.5> (x)""",
        IMAGE, 1e-5, c=floats(4), d=floats(4), w=floats(9),
    ),
    "pools": case(
        19,
        """y0 = LpPool <kernel_shape = [2, 3], strides = [2, 1], pads = [1, 0, 0, 2]> (x)
        y1 = LpPool <kernel_shape = [2, 2], p = 1> (x)
        y2 = GlobalLpPool (x)
        y3 = AveragePool <kernel_shape = [2, 4], strides = [2, 2], auto_pad = "SAME_LOWER"> (x)
        y4, y5 = MaxPool <kernel_shape = [3, 2], dilations = [1, 2], strides = [2, 3],
                          pads = [1, 1, 1, 0], ceil_mode = 1> (x)""",
        IMAGE, 1e-6,
    ),
    "resize_by_scales": case(
        19,
        resizes("s", [*NEAREST, 'mode = "linear"'], [*COORDINATES, "half_pixel_symmetric"]),
        IMAGE, 1e-5, s=[1.0, 1, 2.3, 0.6],
    ),
    "resize_to_sizes": case(
        19,
        resizes(", s", ['mode = "linear"', 'mode = "cubic"'], [*COORDINATES, "align_corners"]),
        IMAGE, 1e-5, s=[2, 4, 13, 4],
    ),
    "resize_keeps_aspect": case(
        19,
        """y0 = Resize <axes = [3, 2], keep_aspect_ratio_policy = "not_larger"> (x, , , s)
        y1 = Resize <axes = [3, 2], keep_aspect_ratio_policy = "not_smaller"> (x, , , s)""",
        IMAGE, s=[18, 21],
    ),
    "convolutions": case(
        21,
        """y0 = Conv <group = 2, strides = [2, 1], dilations = [1, 2],
                      pads = [1, 0, 2, 1]> (x, w, b)
        y1 = Conv <group = 4, auto_pad = "SAME_LOWER", strides = [2, 2]> (x, depthwise)
        y2 = ConvTranspose <group = 2, strides = [2, 3], output_padding = [1, 0],
                            pads = [1, 0, 0, 2]> (x, t, b)
        y3 = ConvTranspose <auto_pad = "SAME_UPPER", strides = [2, 2]> (x, t)
        y4 = ConvTranspose <output_shape = [14, 18], strides = [2, 2]> (x, t)
        y5 = Conv <pads = [2, 0]> (signal, taps)""",
        {**IMAGE, "signal": floats(1, 3, 20)}, 1e-5,
        w=floats(6, 2, 3, 3), b=floats(6), depthwise=floats(8, 1, 2, 3), t=floats(4, 3, 3, 3),
        taps=floats(5, 3, 4),
    ),
    "products_with_vectors": case(
        21, "y0 = MatMul (x, v) y1 = MatMul (u, x) y2 = MatMul (v, v) y3 = MatMul (x, m)",
        IMAGE, 1e-5, v=floats(9), u=floats(7), m=floats(4, 9, 5),
    ),
    "quantize_per_axis_and_block": case(
        21,
        """y0 = QuantizeLinear <axis = 0> (x, s, z)
        y1 = DequantizeLinear <axis = -2> (y0, s, z)
        y2 = QuantizeLinear <block_size = 4> (x, blocks, block_zeros)
        y3 = DequantizeLinear <block_size = 4> (y2, blocks, block_zeros)
        y4 = QuantizeLinear <output_dtype = 5> (x, fine)""",
        {"x": np.arange(-33, 33, dtype=np.float32).reshape(6, 11) / 4},
        s=[0.5, 0.1, 0.25, 0.5, 0.01, 1], z=integers(i8, 6), fine=0.001,
        blocks=abs(floats(6, 3)), block_zeros=integers(u8, 6, 3),
    ),
    "qdq_addition_of_every_pair": case(
        21,
        """p = DequantizeLinear (a, sa, za)
        q = DequantizeLinear (b, sb, zb)
        sum = Add (p, q)
        y0 = QuantizeLinear (sum, s, z)
        product = Mul (p, q)
        y1 = QuantizeLinear (product, s, z)""",
        {"a": np.arange(256).astype(i8).reshape(256, 1), "b": np.arange(256).astype(i8)},
        sa=0.125, za=i8(-7), sb=0.0371, zb=i8(20), s=0.25, z=i8(3),
    ),
    "qdq_of_16_bits": case(
        21,
        """p = DequantizeLinear (a, s, za)
        q = DequantizeLinear (b, s)
        difference = Sub (p, q)
        y = QuantizeLinear (difference, so, za)""",
        {"a": integers(np.uint16, 300), "b": integers(i16, 300)},
        s=0.001, za=np.uint16(40000), so=0.002,
    ),
    "qdq_moves_and_pools": case(
        21,
        """p = DequantizeLinear (x, s, z)
        padded = Pad (p, pads)
        largest = MaxPool <kernel_shape = [2, 2]> (padded)
        turned = Transpose <perm = [0, 2, 3, 1]> (largest)
        y0 = QuantizeLinear (turned, s, z)
        y1 = QuantizeLinear (turned, other, z)
        mean = AveragePool <kernel_shape = [2, 2]> (p)
        y2 = QuantizeLinear (mean, s, z)
        low = Clip (p, bound)
        y3 = QuantizeLinear (low, s, z)""",
        {"x": integers(u8, 1, 3, 6, 7)},
        s=0.25, z=u8(101), other=0.3, pads=[0, 0, 1, 0, 0, 0, 0, 2], bound=0.625,
    ),
    "dynamic_quantization": case(
        21,
        """q, y0, zero = DynamicQuantizeLinear (x)
        y1 = MatMulInteger (q, m, zero, columns)
        y2 = ConvInteger <pads = [1, 1, 1, 1]> (q, w, zero, one)""",
        IMAGE, m=integers(u8, 9, 5), columns=integers(u8, 5), w=integers(u8, 3, 4, 3, 3), one=u8(1),
    ),
    "resize_aligns_corners_of_whole_sizes": case(
        19,
        resizes("s", [*NEAREST, 'mode = "linear"', 'mode = "cubic"'], ["align_corners"]),
        IMAGE, 1e-5, s=[1.0, 1, 1.5, 0.7],
    ),
    "inputs_that_are_not_read": case(
        13,
        """y0 = Resize (x, doubles, s)
        region = Constant <value = double[8] {0, 0, 0, 0, 1, 1, 1, 1}> ()
        y1 = Resize (x, region, s)
        y2 = Resize (x, roi, s)
        y3 = Dropout (x, ratio)""",
        {**IMAGE, "roi": floats(8), "ratio": np.array(0.5, np.float32)},
        doubles=np.zeros(0), s=[1.0, 1, 2, 2],
    ),
    "parameters_in_doubles": case(
        15,
        """three = Constant <value = double {3}> ()
        y0 = Pow (x, three)
        y1 = Dropout (x, half, no)""",
        IMAGE, 1e-6, half=np.array(0.5), no=False,
    ),
    "empty_axes_attribute": case(
        11, "y0 = Squeeze <axes: ints = []> (x) y1 = ReduceMax <axes: ints = []> (x)",
        {"x": floats(1, 3, 1, 2)},
    ),
    "lenient_attributes": case(
        19,
        """y0 = Squeeze (x, none)
        y1 = Squeeze (x, twice)
        y2 = ReduceMax (x, twice)
        y3 = Resize <axes: ints = []> (x, , s)
        y4 = MaxPool <kernel_shape = [2, 1], auto_pad = "SAME_UPPER", pads = [1, 0, 1, 0]> (x)
        y5 = MaxPool <kernel_shape = [2, 1], auto_pad = ""> (x)""",
        {"x": floats(1, 3, 4, 1)}, none=np.zeros(0, np.int64), twice=[0, -4], s=[1.0, 1, 2, 2],
    ),
    "crops_into_the_padding": case(
        19, "y0 = Pad (x, front, v) y1 = Pad (x, back) y2 = Pad (x, both, v)", {"x": floats(2, 3)},
        front=[0, -4, 1, 3], back=[5, 1, -3, 0], both=[-3, 6, 2, -5], v=1.5,
    ),
    "ranges_count_in_doubles": case(
        19,
        """y0 = Range (zero, one, hundredth)
        y1 = Range (tenth, limit, tenth)
        y2 = Range (tiny, one, quarter)
        y3 = Range (one, zero, down)""",
        {}, 1e-5, zero=0.0, one=1.0, hundredth=0.01, tenth=0.1, limit=0.4, tiny=-1e-8,
        quarter=0.25, down=-0.02,
    ),
    "half_floats_overflow_only_at_the_end": case(
        21,
        """y0 = Gemm <transB = 1, alpha = 0.001> (x, x)
        y1 = Gemm <beta = -3.0> (x, w, c)
        y2 = Gemm (x, v, rows)
        y3 = Sum (c, c, c, rows)
        y4 = LeakyRelu <alpha = 1e-8> (rows)""",
        {"x": np.float16([[300, 400], [250, 450]]), "c": np.float16([30000]),
         "rows": np.float16([[-60000], [-50000]])},
        1e-3, w=np.float16([[150], [150]]), v=np.float16([[100], [150]]),
    ),
    "scales_that_are_not_positive": case(
        21,
        """y0 = DequantizeLinear <axis = 0> (q, dead, z)
        y1 = DequantizeLinear <axis = 0> (q, mixed, z)
        y2 = DequantizeLinear (q, zero)
        y3 = DequantizeLinear (q, negative)
        y4 = QuantizeLinear (x, negative, one)
        y5 = QuantizeLinear (x, zero, one)
        y6 = DequantizeLinear <axis = 0> (z, mixed)
        y7 = DequantizeLinear <block_size = 5> (q, blocks)
        p = DequantizeLinear (q, negative)
        y8 = ReduceMax (p)""",
        {"q": integers(i8, 3, 5), "x": floats(19)}, z=i8([3, -4, 5]), one=i8(1), zero=0.0,
        dead=[0.5, 0, 0.1], mixed=[-0.5, 0, 0.1], negative=-0.03, blocks=[[0.0], [-1], [2]],
    ),
    "shape_arithmetic": case(
        21,
        """shape = Shape (x)
        batch = Gather (shape, zero)
        front = Unsqueeze (batch, zeros)
        depth = Shape <start = 1, end = 2> (x)
        half = Div (depth, two)
        to = Concat <axis = 0> (front, half, rest)
        y = Reshape (x, to)""",
        IMAGE, zero=0, zeros=[0], two=2, rest=[-1],
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_agrees_with_onnxruntime(name, target, tmp_path):
    model, inputs, tolerance = CASES[name]
    expected = run_onnxruntime(model, inputs)
    results = run_model(save(model, tmp_path), list(inputs.values()), len(expected), target)
    for output, got, want in zip(model.graph.output, results, expected, strict=True):
        allowed = tolerance if want.dtype.kind == "f" else 0
        assert difference(got, want, allowed) is None, output.name


def emit_lw(model, folder):
    return succeed("compile", save(model, folder), "--emit", "lw", "-o", "-")


def test_shape_arithmetic_folds_away(tmp_path):
    text = emit_lw(CASES["shape_arithmetic"][0], tmp_path)
    assert re.findall(r"= (lw\.\w+)", text) == ["lw.reshape"]


def test_moving_a_qdq_tensor_needs_no_floats(tmp_path):
    model = onnx.ModelProto()
    model.CopyFrom(CASES["qdq_moves_and_pools"][0])
    del model.graph.output[1:3]
    assert "quantize" not in emit_lw(model, tmp_path)


def quantized_layer(weight_shape):
    x_scale, w_scale = np.float32(0.031), rng.uniform(1e-3, 4e-3, 6).astype(np.float32)
    return {
        "xs": x_scale, "xz": u8(120),
        "w": integers(i8, *weight_shape) // 2, "ws": w_scale, "wz": np.zeros(6, i8),
        "b": integers(i16, 6).astype(i32), "bs": x_scale * w_scale,
        "s": 0.043, "z": u8(99), "low": 0.0, "high": 3.0,
    }  # fmt: skip


DEQUANTIZE_LAYER = """input = DequantizeLinear (x, xs, xz)
    weights = DequantizeLinear <axis = 0> (w, ws, wz)
    bias = DequantizeLinear <axis = 0> (b, bs)
    """
WINDOW = "<pads = [1, 1, 1, 1], strides = [2, 1]>"


def test_qdq_convolution_is_qlinearconv(target, tmp_path):
    inputs, constants = {"x": integers(u8, 2, 5, 9, 11)}, quantized_layer((6, 5, 3, 3))
    group = f"""{DEQUANTIZE_LAYER} sum = Conv {WINDOW} (input, weights, bias)
        y = QuantizeLinear (sum, s, z)
        again = Conv {WINDOW} (input, weights, bias)
        clipped = Clip (again, low, high)
        y1 = QuantizeLinear (clipped, s, z)"""
    whole = f"""y = QLinearConv {WINDOW} (x, xs, xz, w, ws, wz, s, z, b)
        bottom = QuantizeLinear (low, s, z)
        top = QuantizeLinear (high, s, z)
        y1 = Clip (y, bottom, top)"""
    expected = run_onnxruntime(build(whole, inputs, constants, "y, y1"), inputs)
    for nodes in (group, whole):
        model = build(nodes, inputs, constants, "y, y1")
        results = run_model(save(model, tmp_path), [inputs["x"]], 2, target)
        for got, want in zip(results, expected, strict=True):
            assert difference(got, want) is None
    assert "quantize" not in emit_lw(build(group, inputs, constants, "y, y1"), tmp_path)


@pytest.mark.parametrize(
    "product",
    [
        "y = Gemm <transB = 1> (input, weights, bias)",
        "real = Add (bias, low) y = Gemm <transB = 1> (input, weights, real)",
        "turned = Transpose (weights) sum = MatMul (input, turned) y = Add (sum, bias)",
    ],
)
def test_qdq_product_with_a_float_result_sums_integers(product, target, tmp_path):
    inputs = {"x": integers(u8, 3, 40)}
    model = build(DEQUANTIZE_LAYER + product, inputs, quantized_layer((6, 40)))
    [got] = run_model(save(model, tmp_path), [inputs["x"]], 1, target)
    assert difference(got, run_onnxruntime(model, inputs)[0], 1e-5) is None
    assert re.search(r"lw\.matmul .* -> tensor<3x6xi32>", emit_lw(model, tmp_path))


def agree(model, inputs, target, folder, tolerance=0):
    [got] = run_model(save(model, folder), list(inputs.values()), 1, target)
    assert difference(got, run_onnxruntime(model, inputs)[0], tolerance) is None


PRODUCTS = {
    "Conv": ((1, 5, 4, 6), (6, 5, 3, 3), "Conv <pads = [1, 1, 1, 1]> (input, weights, bias)"),
    "depthwise": ((1, 6, 4, 5), (6, 1, 3, 3), "Conv <group = 6> (input, weights, bias)"),
    "ConvTranspose": ((1, 5, 3, 4), (6, 5, 2, 2), "ConvTranspose (input, turned, bias)"),
    "Gemm": ((7, 40), (6, 40), "Gemm <transB = 1> (input, weights, bias)"),
}


def layer_with(product, channels, ending):
    """A QDQ layer in which `channels` maps a channel to its weights' scale and its stored bias."""
    input_shape, weight_shape, node = PRODUCTS[product]
    constants = quantized_layer(weight_shape)
    for channel, (scale, bias) in channels.items():
        constants["ws"][channel], constants["b"][channel] = scale, bias
    constants["bs"] = constants["xs"] * constants["ws"]
    turn = "turned = Transpose <perm = [1, 0, 2, 3]> (weights)" * ("turned" in node)
    inputs = {"x": integers(u8, *input_shape)}
    return build(f"{DEQUANTIZE_LAYER} {turn} sum = {node} {ending}", inputs, constants), inputs


@pytest.mark.parametrize("ending", ["y = QuantizeLinear (sum, s, z)", "y = Identity (sum)"])
@pytest.mark.parametrize("product", PRODUCTS)
def test_dead_and_nearly_dead_channels(product, ending, target, tmp_path):
    channels = {0: (2e-8, 2**31 - 1), 1: (0, 77), 3: (3e-8, -(2**31)), 4: (1e-8, 2**31 - 900)}
    model, inputs = layer_with(product, channels, ending)
    agree(model, inputs, target, tmp_path, 1e-5 * ("Identity" in ending))
    assert re.search(r"lw\.(conv|matmul).* : \(tensor<\w+x!quant", emit_lw(model, tmp_path))


def test_only_a_sum_that_could_overflow_is_widened(tmp_path):
    def lower(bias):
        model, _ = layer_with("Conv", {0: (2e-8, bias)}, "y = QuantizeLinear (sum, s, z)")
        return succeed("compile", save(model, tmp_path), "--emit", "linalg")

    assert not re.search("[if]64", lower(2**31 - 10**6))
    assert "f64" in lower(2**31 - 1000) and "i64" not in lower(2**31 - 1000)


@pytest.mark.parametrize("ending", ["y = QuantizeLinear (sum, s, z)", "y = Identity (sum)"])
@pytest.mark.parametrize("weight", [127, 1])
def test_a_product_too_deep_for_32_bits(weight, ending, target, tmp_path):
    depth = 70_000
    nodes = (
        f"a = DequantizeLinear (x, xs) b = DequantizeLinear (w, xs) sum = MatMul (a, b) {ending}"
    )
    constants = {"xs": 2.0**-8, "w": np.full((depth, 2), [weight, -weight], i8), "z": i8(0)}
    inputs = {"x": np.full((1, depth), 255, u8)}
    model = build(nodes, inputs, constants | {"s": 4.0 * weight})
    [got] = run_model(save(model, tmp_path), [inputs["x"]], 1, target)
    real = np.float32([[1, -1]]) * np.float32(depth * 255 * weight / 2**16)
    assert difference(got, real if "Identity" in ending else i8([[68, -68]])) is None
    lowered = succeed("compile", tmp_path / "model.onnx", "--emit", "linalg")
    assert ("i64" in lowered) == (weight == 127)


@pytest.mark.parametrize("scale", [0, -3e-3])
@pytest.mark.parametrize("op", ["QLinearConv", "QLinearMatMul"])
def test_qlinear_scale_that_is_not_positive(op, scale, target, tmp_path):
    is_conv = op == "QLinearConv"
    constants = quantized_layer((6, 5, 3, 3) if is_conv else (9, 6))
    constants["ws"][2] = scale
    inputs = {"x": integers(u8, 2, 5, 4, 9)}
    nodes = f"y = {op} (x, xs, xz, w, ws, wz, s, z{', b' * is_conv})"
    agree(build(nodes, inputs, constants), inputs, target, tmp_path)


@pytest.mark.parametrize(
    ("attributes", "shapes"),
    [
        ("", [(2, 3, 4), (4, 5), (5,)]),
        ("<transA = 1, transB = 1>", [(2, 1, 4, 3), (5, 4), (2, 1, 3, 1)]),
        ("<transA = 1, alpha = 0.5, beta = 2.0>", [(4,), (4, 5), (5,)]),
        ("<transB = 1>", [(4,), (5, 4), ()]),
        ("", [(2, 3, 4), (4, 5), (1, 1, 5)]),
    ],
)
def test_gemm_of_any_rank(attributes, shapes, target, tmp_path):
    """ONNX Runtime does not have opset 29 yet."""
    x, w, c = (floats(*shape) for shape in shapes)
    model = build(f"y = Gemm {attributes} (x, w, c)", {"x": x}, {"w": w, "c": c}, opset=29)
    [got] = run_model(save(model, tmp_path), [x], 1, target)
    assert difference(got, ReferenceEvaluator(model).run(None, {"x": x})[0], 1e-6) is None
