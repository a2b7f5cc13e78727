"""`lw.stack`."""

import numpy as np
import quantized
from graph import Graph, Quant, case

ELEMENTS = ["f32", "f16", "i1", "i8", "ui8", "i16", "i32", "i64", Quant("ui8", 0.5, 3)]


def stack(g: Graph, element, shape, count: int, axis: int) -> None:
    inputs = [g.input(element, shape) for _ in range(count)]
    stacked = np.stack([value.data for value in inputs], axis)
    g.output(g.op(f"lw.stack {{}} axis = {axis}", inputs, element, stacked))


@case((5, 5), (2, 13, 27), (3, 1, 64, 128))
def stack_every_type(g: Graph, shape):
    for element in ELEMENTS:
        stack(g, element, shape, 2, 0)
        stack(g, element, shape, 3, -1)


@case("f32", "ui8")
def stack_every_axis(g: Graph, element):
    for shape in [(), (0, 2), (4, 5, 1), (3, 7, 3), (2, 3, 27)]:
        for axis in range(len(shape) + 1):
            stack(g, element, shape, 2, axis - (len(shape) + 1) * (axis % 2))


@case()
def stack_any_count(g: Graph):
    for count in (1, 2, 4, 5, 8, 17):
        for element in ("i8", "i16", "f32"):
            stack(g, element, (37,), count, 1)
    stack(g, "f32", (5,), 100, 0)


@case()
def stack_changes_scale(g: Graph):
    result = Quant("i8", 0.07, -4)
    for axis in (0, 2):
        inputs = [g.input(t, (5, 27)) for t in (Quant("i8", 0.05, 9), result, Quant("i8", 0.11))]
        planes = [quantized.quantize(quantized.dequantize(value), result) for value in inputs]
        g.output(g.op(f"lw.stack {{}} axis = {axis}", inputs, result, np.stack(planes, axis)))


@case((1080, 1920), (3120, 4160), long=True)
def stack_large(g: Graph, shape):
    stack(g, "ui8", shape, 3, -1)
    stack(g, "f32", shape, 2, 1)
