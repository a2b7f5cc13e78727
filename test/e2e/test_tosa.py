"""TOSA files through `lanewise run`, against the specification's formulas in NumPy."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
import pytest
from harness import difference, run_model

i8, i16, i32, i64, f32 = np.int8, np.int16, np.int32, np.int64, np.float32
ELEMENTS = {"bool": "i1", "float32": "f32", "float16": "f16"}


@dataclass
class Value:
    name: str
    type: str
    array: np.ndarray

    @property
    def wide(self):
        return self.array.astype(i64 if self.array.dtype.kind == "i" else np.float64)


class Graph:
    """Writes a function in which each op comes with its expected result."""

    def __init__(self):
        self.rng = np.random.default_rng(13)
        self.lines, self.inputs, self.outputs = [], [], []

    def value(self, array, element=None):
        element = element or ELEMENTS.get(array.dtype.name, f"i{array.itemsize * 8}")
        sizes = "".join(f"{size}x" for size in array.shape)
        return Value(f"%v{len(self.lines) + len(self.inputs)}", f"tensor<{sizes}{element}>", array)

    def random(self, dtype, *shape, low=None, high=None):
        if dtype == f32:
            return self.rng.uniform(-4 if low is None else low, high or 4, shape).astype(f32)
        limits = np.iinfo(dtype)
        return self.rng.integers(
            limits.min if low is None else low, high or limits.max, shape, dtype, endpoint=True
        )

    def input(self, array, element=None):
        self.inputs.append(self.value(array, element))
        return self.inputs[-1]

    def const(self, values, dtype, element=None):
        value = self.value(np.atleast_1d(np.asarray(values).astype(dtype)), element)
        self.lines.append(
            f'{value.name} = "tosa.const"() <{{values = dense<{value.array.tolist()}> : '
            f"{value.type}}}> : () -> {value.type}"
        )
        return value

    def shape(self, *sizes):
        value = self.value(np.array(sizes))
        value.type = f"!tosa.shape<{len(sizes)}>"
        self.lines.append(
            f"{value.name} = tosa.const_shape {{values = dense<{list(sizes)}> : "
            f"tensor<{len(sizes)}xindex>}} : () -> {value.type}"
        )
        return value

    def op(self, name, operands, expected, dtype=None, attributes="", element=None, tolerance=0):
        value = self.value(expected.astype(dtype or operands[0].array.dtype), element)
        self.lines.append(
            f'{value.name} = "tosa.{name}"({", ".join(v.name for v in operands)}) '
            f"{{{attributes}}} : ({', '.join(v.type for v in operands)}) -> {value.type}"
        )
        if element != "i48":
            self.outputs.append((value, self.lines[-1], tolerance))
        return value

    def check(self, target, folder):
        arguments = ", ".join(f"{v.name}: {v.type}" for v in self.inputs)
        names = ", ".join(v.name for v, _, _ in self.outputs)
        types = ", ".join(v.type for v, _, _ in self.outputs)
        header, footer = (
            f"func.func @main({arguments}) -> ({types}) {{",
            f"return {names} : {types}",
        )
        path = folder / "model.mlir"
        path.write_text("\n".join([header, *self.lines, footer, "}"]))
        results = run_model(path, [v.array for v in self.inputs], len(self.outputs), target)
        for got, (want, line, tolerance) in zip(results, self.outputs, strict=True):
            assert difference(got, want.array, tolerance) is None, line


def saturate(x, dtype):
    return np.clip(x, np.iinfo(dtype).min, np.iinfo(dtype).max)


def apply_scale(x, multiplier, shift, double=False):
    half = 1 << (shift - 1)
    if double:
        half = half + np.where(shift > 31, np.where(x >= 0, 1 << 30, -(1 << 30)), 0)
    return (x * multiplier + half) >> shift


def rescale(g, x, dtype, multipliers, shifts, zeros=(0, 0), double=False, unsigned=(False, False)):
    multipliers, shifts = np.asarray(multipliers), np.asarray(shifts)
    wide = x.type.endswith("i48>")
    values = x.wide & ((1 << 8 * x.array.itemsize) - 1) if unsigned[0] else x.wide
    scaled = apply_scale(values - zeros[0], multipliers, shifts, double) + zeros[1]
    operands = [
        x,
        g.const(multipliers, i16 if wide else i32),
        g.const(shifts, i8),
        g.const(zeros[0], x.array.dtype, "i48" if wide else None),
        g.const(zeros[1], dtype),
    ]
    flags = (
        f"scale32 = {not wide}, per_channel = {multipliers.size > 1}, "
        f"input_unsigned = {unsigned[0]}, output_unsigned = {unsigned[1]}"
    ).lower()
    mode = f"rounding_mode = #tosa.rounding_mode<{'DOUBLE' if double else 'SINGLE'}_ROUND>"
    result = saturate(scaled, f"u{np.dtype(dtype).itemsize}" if unsigned[1] else dtype)
    return g.op("rescale", operands, result, dtype, f"{flags}, {mode}")


def rescales_and_tables(g):
    every_byte = g.input(np.arange(256).astype(i8).reshape(64, 4))
    shorts, sums = g.input(g.random(i16, 70)), g.input(g.random(i32, 99, 3, low=-900, high=900))
    for double in (False, True):
        rescale(g, every_byte, i8, 1518500250, 32, (-7, 11), double)
        rescale(g, sums, i8, [1 << 30, 2000000011, 1300000000], [32, 33, 30], (0, -128), double)
    rescale(g, every_byte, i32, 1 << 30, 10, (5, 0))
    rescale(g, every_byte, i8, 1 << 30, 30, (200, 0), unsigned=(True, False))
    rescale(g, every_byte, i8, 1 << 30, 29, (0, 130), unsigned=(False, True))
    rescale(g, shorts, i16, 1 << 30, 30, (32768, 0), unsigned=(True, False))
    rescale(g, shorts, i16, 1 << 30, 29, (0, 32768), unsigned=(False, True))

    table = g.const(g.random(i8, 256), i8)
    g.op("table", [every_byte, table], table.array[every_byte.wide + 128])
    table = g.const(g.random(i16, 513) // 2, i16)
    index, entries = (shorts.wide + 32768) >> 7, table.wide
    slope = entries[index + 1] - entries[index]
    g.op("table", [shorts, table], 128 * entries[index] + slope * (shorts.wide & 127), i32)


def integer_arithmetic(g):
    a, b = (g.input(g.random(i32, *s, low=-(10**6), high=10**6)) for s in ((3, 19), (1, 19)))
    bytes_, counts = g.input(g.random(i8, 3, 19)), g.input(g.random(i32, 3, 19, low=0, high=31))
    for name, function in {
        "add": np.add, "sub": np.subtract, "maximum": np.maximum, "minimum": np.minimum,
        "bitwise_and": np.bitwise_and, "bitwise_or": np.bitwise_or, "bitwise_xor": np.bitwise_xor,
        "intdiv": lambda x, y: np.trunc(x / y),
    }.items():  # fmt: skip
        g.op(name, [a, b], function(a.wide, b.wide))
    g.op("abs", [a], abs(a.wide))
    g.op("bitwise_not", [a], ~a.wide)
    g.op("mul", [a, b, g.const(0, i8)], a.wide * b.wide)
    g.op("mul", [a, b, g.const(12, i8)], (a.wide * b.wide + 2048) >> 12)
    g.op("mul", [bytes_, bytes_, g.const(0, i8)], bytes_.wide**2, i32)
    g.op("negate", [bytes_, g.const(-100, i8), g.const(-60, i8)], saturate(-160 - bytes_.wide, i8))
    g.op("clamp", [bytes_], np.clip(bytes_.wide, -5, 9), i8, "min_val = -5 : i8, max_val = 9 : i8")
    g.op("cast", [a], a.wide, i8)

    g.op("logical_left_shift", [a, counts], a.wide << counts.wide)
    shifted = g.op("logical_right_shift", [a, counts], (a.wide & 0xFFFFFFFF) >> counts.wide)
    g.op("clz", [shifted], 32 - np.frexp(shifted.wide & 0xFFFFFFFF)[1])
    last_bit = (2 * a.wide >> counts.wide) & 1
    g.op("arithmetic_right_shift", [a, counts], a.wide >> counts.wide, i32, "round = false")
    g.op(
        "arithmetic_right_shift",
        [a, counts],
        (a.wide >> counts.wide) + last_bit,
        i32,
        "round = true",
    )

    above = g.op("greater", [a, b], a.wide > b.wide, bool)
    large = g.op("greater_equal", [a, counts], a.wide >= counts.wide, bool)
    g.op("equal", [shifted, counts], shifted.wide == counts.wide, bool)
    for name in ("and", "or", "xor"):
        g.op(
            f"logical_{name}",
            [above, large],
            getattr(np, f"logical_{name}")(above.array, large.array),
        )
    g.op("logical_not", [above], ~above.array)
    g.op("select", [above, a, counts], np.where(above.array, a.wide, counts.wide), i32)
    g.op("reduce_all", [above], above.array.all(0, keepdims=True), bool, "axis = 0 : i32")
    g.op("reduce_any", [above], above.array.any(0, keepdims=True), bool, "axis = 0 : i32")


def float_functions(g):
    x, positive = g.input(g.random(f32, 2, 21)), g.input(g.random(f32, 2, 21, low=0.1))
    for name, operand, function in [
        ("ceil", x, np.ceil), ("floor", x, np.floor), ("exp", x, np.exp), ("tanh", x, np.tanh),
        ("erf", x, np.vectorize(math.erf)), ("sigmoid", x, lambda v: 1 / (1 + np.exp(-v))),
        ("log", positive, np.log), ("rsqrt", positive, lambda v: v**-0.5),
        ("reciprocal", x, np.reciprocal), ("identity", x, np.positive),
        ("sin", x, np.sin), ("cos", x, np.cos),
    ]:  # fmt: skip
        g.op(name, [operand], function(operand.wide), tolerance=1e-6)
    g.op("pow", [positive, x], positive.wide**x.wide, tolerance=1e-5)
    g.op("mul", [x, positive, g.const(0, i8)], x.array * positive.array)
    g.op("negate", [x, g.const(0, f32), g.const(0, f32)], -x.array)
    g.op("reduce_sum", [x], x.wide.sum(1, keepdims=True), f32, "axis = 1 : i32", tolerance=1e-5)
    g.op("reduce_product", [x], x.array.prod(0, keepdims=True), f32, "axis = 0 : i32")
    halves = g.input(np.arange(-300, 300, 7.5, dtype=f32))
    g.op("cast", [halves], saturate(np.rint(halves.array), i8), i8)
    g.op("cast", [x], x.array, np.float16)


def nan_modes(g):
    nan, inf = np.nan, np.inf
    x = g.input(f32([[1, nan, 3, -2], [nan, nan, nan, nan], [nan, -inf, nan, nan], [0, 5, 5, 1]]))
    y = g.input(x.array.T.copy())
    image = g.op("reshape", [x, g.shape(1, 4, 4, 1)], x.array.reshape(1, 4, 4, 1))
    pool = "kernel = array<i64: 1, 4>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>"
    for name, high, low, first in [
        ("PROPAGATE", np.maximum, np.minimum, [1, 0, 0, 1]),
        ("IGNORE", np.fmax, np.fmin, [2, 0, 1, 1]),
    ]:
        mode = f"nan_mode = #tosa.nan_mode<{name}>"
        rows, largest = f"axis = 1 : i32, {mode}", high.reduce(x.array, 1, keepdims=True)
        g.op("maximum", [x, y], high(x.array, y.array), f32, mode)
        g.op("minimum", [x, y], low(x.array, y.array), f32, mode)
        bounds = f"min_val = -1.0 : f32, max_val = 2.0 : f32, {mode}"
        g.op("clamp", [x], low(high(x.array, -1), 2), f32, bounds)
        g.op("reduce_max", [x], largest, f32, rows)
        g.op("reduce_min", [x], low.reduce(x.array, 1, keepdims=True), f32, rows)
        g.op("argmax", [x], np.array(first), i32, rows)
        g.op("max_pool2d", [image], largest.reshape(1, 4, 1, 1), f32, f"{pool}, {mode}")


def data_movement(g):
    quantized = "!quant.uniform<i8:f32, 0.5:3>"
    x, indices = g.input(g.random(i8, 2, 5, 7)), g.input(g.random(i32, 2, 3, low=0, high=4))
    typed = g.input(g.random(i8, 3, 18), quantized)
    g.op("reverse", [typed], typed.array[:, ::-1], i8, "axis = 1 : i32", element=quantized)
    g.op("concat", [x, x], np.concatenate([x.array] * 2, 1), i8, "axis = 1 : i32")
    padded = np.pad(x.array, [(0, 1), (2, 0), (1, 3)], constant_values=9)
    g.op("pad", [x, g.shape(0, 1, 2, 0, 1, 3), g.const(9, i8)], padded)
    g.op("slice", [x, g.shape(1, 0, 2), g.shape(1, 4, 3)], x.array[1:, :4, 2:5])
    g.op("tile", [x, g.shape(2, 1, 3)], np.tile(x.array, (2, 1, 3)))
    g.op("transpose", [x], x.array.transpose(2, 0, 1), i8, "perms = array<i32: 2, 0, 1>")
    g.op("gather", [x, indices], np.take_along_axis(x.array, indices.array[..., None], 1))
    rows, updates = g.input(np.array([[4, 0, 2], [1, 3, 0]], i32)), g.input(g.random(i8, 2, 3, 7))
    scattered = x.array.copy()
    np.put_along_axis(scattered, rows.array[..., None], updates.array, 1)
    g.op("scatter", [x, rows, updates], scattered)


def resize(x, scale, offset, border, nearest):
    (ny, dy, nx, dx), (_, height, width, _) = scale, x.shape
    rows = ((height - 1) * ny - offset[0] + border[0]) // dy + 1
    columns = ((width - 1) * nx - offset[1] + border[1]) // dx + 1
    result = np.zeros((x.shape[0], rows, columns, x.shape[3]), x.dtype)
    for row, column in np.ndindex(rows, columns):
        (iy, ry), (ix, rx) = divmod(row * dy + offset[0], ny), divmod(column * dx + offset[1], nx)
        ys, xs = (max(iy, 0), min(iy + 1, height - 1)), (max(ix, 0), min(ix + 1, width - 1))
        if nearest:
            result[:, row, column] = x[:, ys[2 * ry >= ny], xs[2 * rx >= nx]]
            continue
        for i, j in np.ndindex(2, 2):
            result[:, row, column] += x[:, ys[i], xs[j]] * (ny - ry, ry)[i] * (nx - rx, rx)[j]
    return result


def resizes(g):
    scale, offset, border = (4, 2, 6, 4), (-1, 1), (1, 1)
    for x in (g.input(g.random(i8, 1, 4, 5, 3)), g.input(g.random(f32, 1, 4, 5, 3))):
        operands = [x, g.shape(*scale), g.shape(*offset), g.shape(*border)]
        nearest = resize(x.wide, scale, offset, border, nearest=True)
        g.op("resize", operands, nearest, attributes="mode = #tosa.resize_mode<NEAREST_NEIGHBOR>")
        sums, mode = (
            resize(x.wide, scale, offset, border, False),
            "mode = #tosa.resize_mode<BILINEAR>",
        )
        if x.array.dtype == i8:
            g.op("resize", operands, sums, i32, mode)
        else:
            g.op("resize", operands, sums / 24, f32, mode, tolerance=1e-6)


PAD = "pad = array<i64: 1, 0, 2, 1>, stride = array<i64: 2, 1>"


def windows(x, size, fill=0, dilation=1):
    """The windows that `PAD` describes, as `[batch, row, column, channel, y, x]`."""
    padded = np.pad(x, [(0, 0), (1, 0), (2, 1), (0, 0)], constant_values=fill)
    span = (size[0], (size[1] - 1) * dilation + 1)
    return np.lib.stride_tricks.sliding_window_view(padded, span, (1, 2))[:, ::2, ..., ::dilation]


def pools(g):
    pool = f"kernel = array<i64: 2, 3>, {PAD}"
    for dtype, zeros in [(i8, (0, 0)), (i8, (-9, 30)), (i16, (0, 0)), (f32, (0, 0))]:
        x = g.input(g.random(dtype, 2, 7, 6, 5))
        g.op("max_pool2d", [x], windows(x.wide, (2, 3), -(2**20)).max((4, 5)), dtype, pool)
        sums = windows(x.wide - zeros[0], (2, 3)).sum((4, 5))
        counts = windows(np.ones(x.array.shape, i64), (2, 3)).sum((4, 5))
        operands = [x, g.const(zeros[0], dtype), g.const(zeros[1], dtype)]
        if dtype == f32:
            g.op(
                "avg_pool2d",
                operands,
                sums / counts,
                f32,
                f"{pool}, acc_type = f32",
                tolerance=1e-6,
            )
            continue
        k = np.ceil(np.log2(counts)).astype(i64)
        means = apply_scale(sums, (((1 << 30) + 1) << k) // counts, 30 + k) + zeros[1]
        g.op("avg_pool2d", operands, saturate(means, dtype), dtype, f"{pool}, acc_type = i32")


def contract(g, dtype, weight_type, result, zeros, accumulator):
    element, tolerance = "i48" if accumulator == "i48" else None, 1e-5 if dtype == f32 else 0
    x, bias = g.input(g.random(dtype, 2, 7, 6, 3)), g.const(np.arange(6) * 70, result, element)
    zero_points = [g.const(zeros[0], dtype), g.const(zeros[1], weight_type)]

    def op(name, weights, sums, attributes):
        operands, attributes = (
            [x, weights, bias, *zero_points],
            f"{attributes}, acc_type = {accumulator}",
        )
        value = g.op(name, operands, sums + bias.wide, result, attributes, element, tolerance)
        if element:
            rescale(g, value, i16, 23170, 24)

    taps, window = windows(x.wide - zeros[0], (2, 3), 0, 2), f"{PAD}, dilation = array<i64: 1, 2>"
    w = g.const(g.random(weight_type, 6, 2, 3, 3), weight_type)
    op("conv2d", w, np.einsum("nhwcyx,oyxc->nhwo", taps, w.wide - zeros[1]), window)
    d = g.const(g.random(weight_type, 2, 3, 3, 2), weight_type)
    sums = np.einsum("nhwcyx,yxcm->nhwcm", taps, d.wide - zeros[1])
    op("depthwise_conv2d", d, sums.reshape(*sums.shape[:3], 6), window)

    full = np.zeros((2, 14, 18, 6), x.wide.dtype)
    for row, column in itertools.product(range(2), range(3)):
        full[:, row::2, column::3] += (x.wide - zeros[0]) @ (w.wide[:, row, column] - zeros[1]).T
    sums = np.pad(full[:, 1:, :-2], [(0, 0), (0, 1), (2, 0), (0, 0)])
    op("transpose_conv2d", w, sums, "out_pad = array<i64: -1, 1, 2, -2>, stride = array<i64: 2, 3>")


def contractions(g):
    contract(g, i8, i8, i32, (-9, 2), "i32")
    contract(g, i16, i8, i64, (0, 0), "i48")
    contract(g, f32, f32, f32, (0, 0), "f32")
    a, b = g.input(g.random(i8, 2, 5, 19)), g.input(g.random(i8, 2, 19, 6))
    g.op("matmul", [a, b, g.const(4, i8), g.const(-3, i8)], (a.wide - 4) @ (b.wide + 3), i32)

    volume, w = g.input(g.random(i8, 1, 2, 3, 4, 5)), g.const(g.random(i8, 3, 2, 1, 1, 5), i8)
    sums = np.einsum("ndhwc,odc->nhwo", volume.wide, w.wide[:, :, 0, 0])[:, None] + 7
    window = (
        "pad = array<i64: 0, 0, 0, 0, 0, 0>, stride = array<i64: 1, 1, 1>, "
        "dilation = array<i64: 1, 1, 1>, acc_type = i32"
    )
    g.op("conv3d", [volume, w, g.const(7, i32), g.const(0, i8), g.const(0, i8)], sums, i32, window)


FAMILIES = [
    rescales_and_tables,
    integer_arithmetic,
    float_functions,
    nan_modes,
    data_movement,
    resizes,
    pools,
    contractions,
]


@pytest.mark.parametrize("family", FAMILIES)
def test_tosa(family, target, tmp_path):
    graph = Graph()
    family(graph)
    graph.check(target, tmp_path)
