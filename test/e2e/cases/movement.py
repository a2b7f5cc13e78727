"""The ops that move data, against NumPy."""

import numpy as np
from graph import Graph, Quant, Value, case

ELEMENTS = ["f32", Quant("i8", 0.05, -7), "f16", "i64", "i1"]


def constant(g: Graph, element: str, values) -> Value:
    return g.line(f"lw.constant dense<{np.asarray(values).tolist()}> : $type", element, values)


def take(g: Graph, x: Value, *ranges: slice) -> Value:
    picks = [range(n)[part] for n, part in zip(x.data.shape, ranges, strict=True)]
    starts, strides = [p.start for p in picks], [p.step for p in picks]
    text = f"lw.slice {{}} starts = {starts} sizes = {list(map(len, picks))} strides = {strides}"
    return g.op(text, [x], x.element, x.data[ranges])


def pad(g: Graph, x: Value, pads: list[int], mode="constant", value: Value | None = None) -> Value:
    pairs = np.array(pads).reshape(2, -1).T
    ends = zip(x.data.shape, np.minimum(pairs, 0), strict=True)
    cropped = x.data[tuple(slice(-begin, n + end) for n, (begin, end) in ends)]
    filler = value.data if value else getattr(x.element, "zero_point", 0)
    options = {"constant_values": filler} if mode == "constant" else {}
    expected = np.pad(cropped, np.maximum(pairs, 0), mode, **options)
    operands = [x, value] if value else [x]
    return g.op(f"lw.pad {{}} pads = {pads} mode = {mode}", operands, x.element, expected)


@case(0, 1, 2, 3, 4)
def rearrange(g: Graph, variant):
    element = ELEMENTS[variant]
    x = g.input(element, (4, 6, 19))
    for shape in ((24, 19), (19, 3, 8), (1, 456, 1)):
        g.output(g.op("lw.reshape {}", [x], element, x.data.reshape(shape)))
    for order in ([2, 0, 1], [1, 0, 2], [0, 2, 1]):
        g.output(
            g.op(f"lw.transpose {{}} permutation = {order}", [x], element, x.data.transpose(order))
        )
    g.output(take(g, x, np.s_[1:3], np.s_[::2], np.s_[2:]))
    g.output(take(g, x, np.s_[::-1], np.s_[:4], np.s_[17::-3]))
    g.output(take(g, x, np.s_[:], np.s_[:], np.s_[::-1]))
    g.output(take(g, x, np.s_[2:2], np.s_[:], np.s_[:]))
    column = g.input(element, (6, 1))
    g.output(g.op("lw.broadcast {}", [column], element, np.broadcast_to(column.data, (2, 6, 19))))
    for axis, shapes in ((-1, [(4, 6, 3), (4, 6, 0)]), (1, [(4, 1, 19)]), (0, [(2, 6, 19)])):
        parts = [x, *(g.input(element, shape) for shape in shapes), x]
        joined = np.concatenate([part.data for part in parts], axis)
        g.output(g.op(f"lw.concat {{}} axis = {axis}", parts, element, joined))


@case(0, 1)
def pads(g: Graph, variant):
    element = ELEMENTS[variant]
    x = g.input(element, (2, 4, 19))
    for mode in ("constant", "reflect", "symmetric", "edge", "wrap"):
        g.output(pad(g, x, [0, 2, 3, 1, 11, 1], mode))
    g.output(pad(g, x, [0, -1, 2, 0, 2, -4]))
    g.output(pad(g, x, [-1, 1, -2, 2, 0, 0], "reflect"))
    g.output(pad(g, x, [1, -1, 2, 0, 3, 1], value=g.input(element, ())))
    g.output(pad(g, g.input(element, (0, 5)), [1, 0, 2, 1]))
    y = g.input("i16", (3, 20))
    g.output(pad(g, y, [1, 2, 3, 4], value=constant(g, "i16", -9)))


def resolve(indices: np.ndarray, size: int) -> np.ndarray:
    wide = indices.astype(np.int64)
    return np.clip(np.where(wide < 0, wide + size, wide), 0, size - 1)


@case(0, 1)
def gathers(g: Graph, variant):
    element = ELEMENTS[variant]
    x = g.input(element, (3, 7, 18))

    def gather(indices: Value, axis: int):
        expected = x.data.take(resolve(indices.data, x.data.shape[axis]), axis)
        g.output(g.op(f"lw.gather {{}} axis = {axis}", [x, indices], element, expected))

    gather(g.input("i32", g.rng.integers(-9, 9, (2, 5))), 1)
    gather(g.input("i64", g.rng.integers(-20, 20, 21)), -1)
    gather(g.input("i64", (9,)), 0)
    gather(g.input("ui8", ()), 1)
    for indices in (-2, [5, 3, 1], [0, 4, 1, 1], np.arange(21) // 3):
        gather(constant(g, "i32", indices), 1)

    rows = g.input("i32", g.rng.integers(-9, 9, (3, 4)))
    expected = [x.data[i][resolve(rows.data[i], 7)] for i in range(3)]
    g.output(g.op("lw.gather {} axis = 1 batch_dims = 1", [x, rows], element, expected))
    pairs = g.input("i32", g.rng.integers(-8, 8, (3, 5, 2)))
    first, second = np.moveaxis(pairs.data, -1, 0)
    expected = x.data[resolve(first, 3), resolve(second, 7)]
    g.output(g.op("lw.gather_nd {}", [x, pairs], element, expected))
    expected = x.data[np.arange(3)[:, None], resolve(first, 7), resolve(second, 18)]
    g.output(g.op("lw.gather_nd {} batch_dims = 1", [x, pairs], element, expected))


@case("", "align_corners", "half_pixel")
def resize(g: Graph, flag):
    x = g.input("f32", (2, 5, 4, 6))
    for sizes in ((10, 8), (3, 11)):
        nearest, bilinear = x.data, x.data
        for axis, size in enumerate(sizes, 1):
            n, corners, half = x.data.shape[axis], flag == "align_corners", flag == "half_pixel"
            centres = (np.arange(size) + half / 2) * (n - corners) / (size - corners)
            nearest = nearest.take((centres + corners / 2).astype(int), axis)
            bilinear = np.apply_along_axis(
                lambda row, at=centres - half / 2: np.interp(at, range(len(row)), row),
                axis,
                bilinear,
            )
        g.output(g.op(f"lw.resize nearest {{}} {flag}", [x], "f32", nearest))
        g.output(g.op(f"lw.resize bilinear {{}} {flag}", [x], "f32", bilinear), 1e-5)


@case()
def open_batch(g: Graph):
    x, open_axes = g.input("f32", (3, 4, 10), [0]), {"open_axes": [0]}

    def check(text, operands, expected, tolerance=0):
        g.output(g.op(f"lw.{text}", operands, "f32", expected, **open_axes), tolerance)

    check("reshape {}", [x], x.data.reshape(3, 8, 5))
    check("transpose {} permutation = [0, 2, 1]", [x], x.data.transpose(0, 2, 1))
    check("concat {} axis = 1", [x, x], np.concatenate([x.data] * 2, 1))
    check("slice {} starts = [0, 1, 0] sizes = [-1, 2, 10]", [x], x.data[:, 1:3])
    for mode in ("constant", "edge"):
        expected = np.pad(x.data, [(0, 0), (1, 0), (0, 2)], mode)
        check(f"pad {{}} pads = [0, 1, 0, 0, 0, 2] mode = {mode}", [x], expected)
    check("gather {} axis = 1", [x, constant(g, "i32", [3, 0, 1])], x.data[:, [3, 0, 1]])
    check("reduce max {} axes = [1]", [x], x.data.max(1))
    none = g.input("f32", (3, 0), [0])
    none = g.op("lw.neg {}", [none], "f32", none.data, **open_axes)
    check("reduce sum {} axes = [1]", [none], np.zeros(3))
    weights = g.input("f32", (10, 5))
    check("matmul {}", [x, weights], x.data @ weights.data, 1e-4)
