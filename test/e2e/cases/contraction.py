"""Convolutions and matrix products, against their definitions in NumPy."""

from dataclasses import dataclass

import numpy as np
import quantized
from graph import Graph, Quant, Value, case, dtype_of

TYPES = {
    "f32": ("f32", "f32", "f32", "f32"),
    "f16": ("f16", "f16", "f16", "f16"),
    "i8": (Quant("i8", 0.05, -7), Quant("i8", 0.01), "i32", Quant("i8", 0.3, 4)),
    "u8_to_i32": (Quant("ui8", 1, 120), Quant("ui8", 1, 131), "i32", "i32"),
}


@dataclass
class Layer:
    """Shapes have their channels last."""

    input: tuple[int, ...]
    weights: tuple[int, ...]
    strides: list[int]
    dilations: list[int]
    pads: list[int]
    groups: int = 1


CONVOLUTIONS = [
    Layer((2, 6, 9, 5), (11, 3, 2, 5), [1, 2], [2, 1], [2, 0, 1, 1]),
    Layer((1, 4, 5, 16), (8, 1, 1, 16), [1, 1], [1, 1], [0, 0, 0, 0]),
    Layer((1, 7, 7, 20), (20, 3, 3, 1), [2, 2], [1, 1], [1, 1, 1, 1], groups=20),
    Layer((1, 5, 6, 3), (12, 2, 2, 1), [1, 1], [1, 1], [0, 1, 0, 0], groups=3),
    Layer((1, 13, 6), (4, 3, 3), [3], [1], [4, 0], groups=2),
    Layer((1, 3, 4, 3, 2), (5, 2, 2, 2, 2), [1, 2, 1], [1, 1, 1], [0, 1, 0, 1, 0, 0]),
]
TRANSPOSED = [
    Layer((1, 3, 4, 5), (6, 2, 2, 5), [2, 2], [1, 1], [0, 0, 0, 0]),
    Layer((2, 3, 4, 3), (5, 3, 4, 3), [2, 2], [1, 1], [1, 1, -1, 2]),
    Layer((1, 5, 4), (6, 3, 2), [4], [2], [-2, 1], groups=2),
    Layer((1, 4, 3), (3, 4, 1), [3], [2], [0, 0], groups=3),
    Layer((1, 6, 2), (3, 3, 2), [1], [1], [1, 0]),
]


def real(value: Value) -> np.ndarray:
    """Floats hold the sums of these small integers exactly."""
    return value.data.astype(np.float64) - getattr(value.element, "zero_point", 0)


def convolve(x: np.ndarray, weights: np.ndarray, layer: Layer, transposed: bool) -> np.ndarray:
    n, k = np.array(x.shape[1:-1]), np.array(weights.shape[1:-1])
    begin, end = np.reshape(layer.pads, (2, -1))
    span = (k - 1) * layer.dilations + 1
    if transposed:
        sizes = (n - 1) * layer.strides + span - begin - end
    else:
        sizes = (n + begin + end - span) // layer.strides + 1
    result = np.zeros((len(x), *sizes, len(weights)))
    for coarse in np.ndindex(*(n if transposed else sizes)):
        for tap in np.ndindex(*k):
            fine = np.multiply(coarse, layer.strides) + np.multiply(tap, layer.dilations) - begin
            if ((fine >= 0) & (fine < (sizes if transposed else n))).all():
                source, target = (coarse, fine) if transposed else (fine, coarse)
                cells = x[:, *source].reshape(len(x), layer.groups, -1)
                taps = weights[:, *tap].reshape(layer.groups, -1, weights.shape[-1])
                result[:, *target] += np.einsum("ngi,goi->ngo", cells, taps).reshape(len(x), -1)
    return result


def constant(g: Graph, element, data: np.ndarray) -> Value:
    stored = f"tensor<{''.join(f'{n}x' for n in data.shape)}{getattr(element, 'storage', element)}>"
    return g.line(
        f'lw.constant dense<"0x{data.tobytes().hex()}"> : {stored} -> $type', element, data
    )


def make_bias(g: Graph, element: str, count: int) -> Value:
    return constant(
        g,
        element,
        g.rng.normal(0, 4000 if element == "i32" else 4, count).astype(dtype_of(element)),
    )


def finish(g: Graph, text: str, operands: list[Value], result, sums: np.ndarray) -> None:
    if isinstance(result, Quant):
        x, weights = (quantized.scale_of(v.element) for v in operands[:2])
        steps = quantized.rescale(sums.astype(np.int64), x * weights / quantized.scale_of(result))
        sums = quantized.saturate(steps + result.zero_point, result)
    g.output(g.op(text, operands, result, sums), {"f32": 2e-4, "f16": 1e-3}.get(result, 0))


def add_layer(g: Graph, op: str, layer: Layer, types: str, layout: str, with_bias: bool) -> None:
    element, weight_element, bias_element, result = TYPES[types]
    axis = 1 if layout == "channels_first" else -1
    x = g.input(element, np.moveaxis(g.random(element, layer.input), -1, axis))
    weights = constant(
        g, weight_element, np.moveaxis(g.random(weight_element, layer.weights), -1, axis)
    )
    operands = [x, weights]
    sums = convolve(*(np.moveaxis(real(v), axis, -1) for v in operands), layer, op != "conv")
    if with_bias:
        operands.append(make_bias(g, bias_element, layer.weights[0]))
        sums += operands[2].data
    text = f"lw.{op} {{}} strides = {layer.strides} dilations = {layer.dilations} "
    text += f"pads = {layer.pads} groups = {layer.groups} layout = {layout}"
    finish(g, text, operands, result, np.moveaxis(sums, -1, axis))


@case(*TYPES)
def conv(g: Graph, types):
    for i, layer in enumerate(CONVOLUTIONS):
        add_layer(
            g, "conv", layer, types, "channels_first" if i % 4 == 3 else "channels_last", i != 1
        )


@case("f32", "i8")
def conv_transpose(g: Graph, types):
    for i, layer in enumerate(TRANSPOSED):
        layout = "channels_first" if i == 2 else "channels_last"
        add_layer(g, "conv_transpose", layer, types, layout, i != 3)


@case(*TYPES)
def matmul(g: Graph, types):
    element, weight_element, bias_element, result = TYPES[types]
    x, weights = (
        g.input(element, (3, 37)),
        constant(g, weight_element, g.random(weight_element, (10, 37))),
    )
    bias = make_bias(g, bias_element, 10)
    finish(
        g,
        "lw.matmul {} transpose_rhs",
        [x, weights, bias],
        result,
        real(x) @ real(weights).T + bias.data,
    )
    for left, right in (((2, 1, 5, 7), (3, 7, 9)), ((2, 0), (0, 3))):
        a, b = g.input(element, left), g.input(weight_element, right)
        finish(g, "lw.matmul {}", [a, b], result, real(a) @ real(b))


@case()
def channels_first_network(g: Graph):
    """Each op that the turn to channels-last passes through."""
    layer = Layer((2, 5, 6, 3), (4, 1, 1, 3), [1, 1], [1, 1], [0, 0, 0, 0])
    x = g.input("f32", (2, 3, 5, 6))
    weights = constant(g, "f32", g.random("f32", (4, 3, 1, 1)) / 16)
    sums = convolve(*(np.moveaxis(real(v), 1, -1) for v in (x, weights)), layer, False)
    y = g.op("lw.conv {} layout = channels_first", [x, weights], "f32", np.moveaxis(sums, -1, 1))

    def then(text, expected, *more):
        return g.op(f"lw.{text}", [y, *more], "f32", expected)

    gain, index = g.input("f32", (4, 1, 1)), constant(g, "i32", np.array([4, 0, 1], np.int32))
    y = then("mul {}", y.data * gain.data, gain)
    y = then(
        "pad {} pads = [0, 1, 2, 0, 0, 0, 0, 1]", np.pad(y.data, [(0, 0), (1, 0), (2, 0), (0, 1)])
    )
    y = then(
        "slice {} starts = [0, 1, 0, 6] sizes = [2, 3, 7, 4] strides = [1, 1, 1, -2]",
        y.data[:, 1:4, :, ::-2],
    )
    y = then("concat {} axis = 1", np.concatenate([y.data] * 2, 1), y)
    y = then("gather {} axis = 2", y.data[:, :, index.data], index)
    y = then(
        "pool max {} window = [2, 1] layout = channels_first",
        np.maximum(y.data[:, :, 1:], y.data[:, :, :-1]),
    )
    g.output(then("reduce sum {} axes = [2]", y.data.sum(2)), 1e-4)
    g.output(then("reduce max {} axes = [1]", y.data.max(1)), 1e-4)
    g.output(
        then("softmax {} axis = 1", np.exp(y.data) / np.exp(y.data).sum(1, keepdims=True)), 1e-4
    )


@case("conv", "conv_transpose")
def padding_meets_an_infinite_weight(g: Graph, op):
    x = g.input("f32", np.ones((1, 3, 1), np.float32))
    weights = g.input("f32", np.array([[[np.inf], [1]]], np.float32))
    pads = " pads = [1, 1]" * (op == "conv")
    row = [np.nan, np.inf, np.inf, np.inf][:: 1 if op == "conv" else -1]
    g.output(g.op(f"lw.{op} {{}}{pads}", [x, weights], "f32", np.reshape(row, (1, 4, 1))))


@case("i8", "ui8")
def zero_points_of_rows_and_columns(g: Graph, element: str):
    def centered(shape, zero_shape, open_axes=()):
        x, zero = g.input(element, shape, open_axes), g.input(element, zero_shape, open_axes)
        expected = x.data.astype(int) - zero.data
        return g.op("lw.sub {}", [x, zero], "i16", expected, open_axes=open_axes)

    x, bias = centered([3, 5, 19], [3, 5, 1], [0]), g.input("i32", [7])
    for w, flag in [
        (g.input("i8", [19, 7]), ""),
        (centered([19, 7], [7]), ""),
        (centered([7, 19], []), "transpose_rhs"),
        (centered([7, 19], [7, 1]), "transpose_rhs"),
    ]:
        sums = x.data.astype(int) @ (w.data.T if flag else w.data) + bias.data
        g.output(g.op(f"lw.matmul {{}} {flag}", [x, w, bias], "i32", sums, open_axes=[0]))
