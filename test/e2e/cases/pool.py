"""`lw.pool`."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import quantized
from graph import Graph, Quant, Value, case

LAYOUTS = ["channels_last", "channels_first"]
U8, I8, I16 = Quant("ui8", 0.1, 120), Quant("i8", 0.05, -7), Quant("i16", 0.001)


@dataclass
class Window:
    size: list[int]
    strides: list[int] | None = None
    dilations: list[int] | None = None
    pads: list[int] | None = None
    ceil: bool = False
    count_padding: bool = False

    def __str__(self) -> str:
        lists = {"window": self.size, "strides": self.strides}
        lists |= {"dilations": self.dilations, "pads": self.pads}
        words = [f"{name} = {values}" for name, values in lists.items() if values]
        words += ["rounding = ceil"] * self.ceil + ["count_padding"] * self.count_padding
        return " ".join(words)

    def cells(self, axis: int, length: int) -> Iterator[tuple[list[int], int]]:
        """For each window along an axis, its cells inside the input and how many count."""
        rank = len(self.size)
        stride, step = ((v or [1] * rank)[axis] for v in (self.strides, self.dilations))
        before, after = (self.pads or [0] * 2 * rank)[axis::rank]
        span = (self.size[axis] - 1) * step + 1
        room = length + before + after - span
        count = (room + (stride - 1) * self.ceil) // stride + 1
        count -= self.ceil and (count - 1) * stride >= length + before
        for start in range(-before, count * stride - before, stride):
            padded = range(start, min(start + span, length + after), step)
            inside = [cell for cell in padded if 0 <= cell < length]
            yield inside, len(padded if self.count_padding else inside)


def slide(data: np.ndarray, window: Window, reduce, zero: int = 0) -> np.ndarray:
    """Applies `reduce(cells, count)` to each window of channels-last `data`."""
    axes = [list(window.cells(i, n)) for i, n in enumerate(data.shape[1:-1])]
    batch, channels = data.shape[0], data.shape[-1]
    result = np.full((batch, *map(len, axes), channels), zero, data.dtype)
    for position in np.ndindex(*map(len, axes)):
        inside, counts = zip(
            *(axis[i] for axis, i in zip(axes, position, strict=True)), strict=True
        )
        if all(inside):
            cells = data[:, *np.ix_(*inside)].reshape(batch, -1, channels)
            result[:, *position] = reduce(cells, int(np.prod(counts)))
    return result


def pool_floats(kind: str, data: np.ndarray, window: Window) -> np.ndarray:
    def reduce(cells, count):
        if kind == "max":
            return cells.max(1)
        # Unlike `sum`, `cumsum` adds in order.
        mean = (cells * cells if kind == "l2" else cells).cumsum(1)[:, -1] / np.float32(count)
        return np.sqrt(mean) if kind == "l2" else mean

    return slide(data.astype(np.float32), window, reduce)


def pool_stored(kind: str, data: np.ndarray, window: Window, zero: int) -> np.ndarray:
    def reduce(cells, count):
        if kind == "max":
            return cells.max(1)
        return quantized.divide_away(cells.sum(1) + (count - cells.shape[1]) * zero, count)

    return slide(data.astype(np.int64), window, reduce, zero)


def pool(g: Graph, kind: str, x: Value, window: Window, layout=LAYOUTS[0], result=None) -> Value:
    result = result or x.element
    axis = 1 if layout == "channels_first" else -1
    data = np.moveaxis(x.data, axis, -1)
    if data.dtype.kind == "f":
        pooled = pool_floats(kind, data, window)
    elif kind == "l2" or result != x.element:
        real = np.moveaxis(quantized.dequantize(x), axis, -1)
        pooled = quantized.quantize(pool_floats(kind, real, window), result)
    else:
        pooled = pool_stored(kind, data, window, getattr(result, "zero_point", 0))
    text = f"lw.pool {kind} {{}} {window} layout = {layout}"
    return g.op(text, [x], result, np.moveaxis(pooled, -1, axis))


def pool_input(g: Graph, kind, element, shape, window, layout, result=None) -> None:
    """`shape` has its channels last, whatever the layout."""
    data = g.random(element, shape)
    x = g.input(element, np.moveaxis(data, -1, 1) if layout == "channels_first" else data)
    tolerance = 0 if kind == "max" else {"f32": 1e-5, "f16": 1e-3}.get(element, 0)
    g.output(pool(g, kind, x, window, layout, result), tolerance)


@case(*LAYOUTS)
def pool_every_type(g: Graph, layout):
    window = Window([3, 2], strides=[2, 1], pads=[1, 0, 1, 1])
    for element in ("f32", "f16", U8, I8, I16):
        for kind in ("max", "average", "l2"):
            pool_input(g, kind, element, (2, 7, 19, 5), window, layout)
    for kind in ("max", "average"):
        pool_input(g, kind, "i32", (1, 7, 9, 5), window, layout)
        pool_input(g, kind, I8, (1, 7, 9, 5), window, layout, result=Quant("i8", 0.03, 11))


@case(*LAYOUTS)
def pool_few_channels(g: Graph, layout):
    for inner in (1, 3, 27):
        shape = (1, 9, 21, inner) if layout == "channels_last" else (1, 21, inner, 2)
        pool_input(g, "max", I8, shape, Window([3, 3], [2, 2], pads=[1, 1, 1, 1]), layout)
        pool_input(g, "average", U8, shape, Window([3, 3], pads=[1, 1, 1, 1]), layout)
        pool_input(g, "average", "f32", shape, Window([2, 1], [2, 1]), layout)


@case(*[(kind, layout) for kind in ("max", "average") for layout in LAYOUTS])
def pool_windows(g: Graph, variant):
    kind, layout = variant
    counted = kind == "average"
    geometries = [
        ((1, 6, 6, 4), Window([1, 1])),
        ((1, 7, 20, 4), Window([1, 1], strides=[2, 3])),
        ((2, 41, 6), Window([4], strides=[3], pads=[2, 1], count_padding=counted)),
        ((1, 5, 6, 9, 4), Window([2, 3, 2], strides=[1, 2, 2], pads=[0, 1, 0, 1, 0, 1])),
        ((1, 11, 23, 8), Window([3, 2], dilations=[2, 3], pads=[2, 1, 0, 3])),
        (
            (1, 8, 18, 8),
            Window([3, 3], [2, 2], pads=[1, 0, 1, 0], ceil=True, count_padding=counted),
        ),
        ((1, 5, 5, 8), Window([2, 2], [3, 3], pads=[1, 1, 1, 1], ceil=True)),
        ((1, 3, 4, 8), Window([2, 2], pads=[2, 0, 0, 3])),
        ((1, 2, 3, 8), Window([5, 5], pads=[2, 2, 2, 2])),
    ]
    for i, (shape, window) in enumerate(geometries):
        pool_input(g, kind, ("f32", I8)[(i + counted) % 2], shape, window, layout)


@case(*LAYOUTS)
def pool_whole_image(g: Graph, layout):
    for kind in ("max", "average", "l2"):
        for element in ("f32", I8):
            pool_input(g, kind, element, (1, 13, 27, 10), Window([13, 27]), layout)
    # Sums of these overflow 16 bits, and then 32.
    for element, side, value in ((U8, 17, 255), (I16, 257, 32767), (I16, 257, -32768)):
        shape = (1, side, side, 3) if layout == "channels_last" else (1, 3, side, side)
        x = g.input(element, np.full(shape, value))
        g.output(pool(g, "average", x, Window([side, side]), layout))


@case(*LAYOUTS, long=True)
def pool_large(g: Graph, layout):
    pool_input(g, "max", U8, (1, 1080, 1920, 3), Window([5, 5], [4, 4], pads=[2] * 4), layout)
    pool_input(g, "average", U8, (1, 3120, 4160, 1), Window([3120, 4160]), layout)
