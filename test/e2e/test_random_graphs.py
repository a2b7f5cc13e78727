"""Random graphs whose ops fuse in many ways, on shapes around the vector widths.

Compiled code must equal the reference interpreter, and fusion must change no bit.
"""

import numpy as np
import pytest
from graph import Graph, Quant, dtype_of
from harness import difference, run_model

AARCH64 = "aarch64-linux-gnu"
BUILDS = [["host"], [AARCH64], *([AARCH64, "--cpu", cpu] for cpu in ("cortex-a55", "neoverse-n1"))]
EXTENTS = [1, 2, 3, 4, 5, 7, 8, 9, 12, 15, 16, 17, 24, 32, 33, 48, 50]
MAX_ELEMENTS = 40_000


class Grower:
    """Adds ops to a graph. Only their shapes are tracked; the interpreter gives the values."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.graph = Graph(self.rng)
        self.storage = self.pick(["f32", "i8", "i8", "ui8"])
        shape = [self.pick([1, 1, 2]), *(self.pick(EXTENTS[:n]) for n in (12, 15, 17))]
        self.values = [self.graph.input(self.element(), shape)]

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def between(self, low, high):
        return int(self.rng.integers(low, high, endpoint=True))

    def element(self, scale=0.05):
        if self.storage == "f32":
            return "f32"
        middle = 128 * (self.storage == "ui8")
        return Quant(self.storage, scale * self.rng.uniform(1, 2), middle + self.between(-9, 9))

    def op(self, text, operands, shape, element=None):
        return self.graph.op(text, operands, element or operands[0].element, np.zeros(shape))

    def partner(self, x, element=None):
        """An earlier value like `x` if there is one, and otherwise a new input."""
        alike = [v for v in self.values if v.data.shape == x.data.shape and v is not x]
        alike = [v for v in alike if element in (None, v.element)]
        return self.pick(alike) if alike else self.graph.input(x.element, x.data.shape)

    def binary(self, x):
        other = self.partner(x)
        if self.between(0, 1):
            other = self.graph.input(self.element(), [self.pick([1, n]) for n in x.data.shape])
        text = f"lw.{self.pick(['add', 'sub', 'mul'])} {{}}"
        return self.op(text, [x, other], x.data.shape, self.element(0.1))

    def clamp(self, x):
        return self.op("lw.clamp {} min = -1.0 max = 3.0", [x], x.data.shape)

    def transpose(self, x):
        order = self.rng.permutation(4).tolist()
        shape = [x.data.shape[axis] for axis in order]
        return self.op(f"lw.transpose {{}} permutation = {order}", [x], shape)

    def reshape(self, x):
        n, h, w, c = x.data.shape
        shape = self.pick([(1, n * h, w, c), (n, 1, h * w, c), (n, w, h, c), (n, h, 1, w * c)])
        return self.op("lw.reshape {}", [x], shape)

    def slice(self, x):
        strides = [self.pick([1, 1, 1, 2, 3, -1]) for _ in range(4)]
        cuts = [self.between(0, min(n - 1, 2)) for n in x.data.shape]
        axes = list(zip(x.data.shape, cuts, strides, strict=True))
        starts = [cut if stride > 0 else n - 1 - cut for n, cut, stride in axes]
        sizes = [len(range(cut, n, abs(stride))) for n, cut, stride in axes]
        text = f"lw.slice {{}} starts = {starts} sizes = {sizes} strides = {strides}"
        return self.op(text, [x], sizes)

    def pad(self, x):
        pads = [self.pick([0, 0, 1, 2]) for _ in range(8)]
        shape = np.add(x.data.shape, pads[:4]) + pads[4:]
        return self.op(f"lw.pad {{}} pads = {pads}", [x], shape)

    def concat(self, x):
        axis, shape = self.between(0, 3), list(x.data.shape)
        parts = [x, *(self.partner(x, x.element) for _ in range(self.between(1, 3)))]
        shape[axis] *= len(parts)
        if self.between(0, 1):
            return self.op(f"lw.concat {{}} axis = {axis}", parts, shape)
        stacked = np.insert(x.data.shape, axis + 1, len(parts))
        joined = self.op(f"lw.stack {{}} axis = {axis + 1}", parts, stacked)
        return self.op("lw.reshape {}", [joined], shape)

    def window(self, lengths):
        """A window's size, its other attributes, and the extents of the result."""
        size = [self.between(1, min(n + 1, self.pick([3, 3, 6]))) for n in lengths]
        strides = [self.pick([1, 1, 2, 3]) for _ in lengths]
        pads = [
            k // 2 if k > n else self.pick([0, k // 2]) for k, n in zip(size, lengths, strict=True)
        ]
        extents = (np.add(lengths, np.multiply(pads, 2)) - size) // strides + 1
        return size, f"strides = {strides} pads = {pads * 2}", extents.tolist()

    def pool(self, x):
        first = self.between(0, 2) == 0
        shape, spatial = list(x.data.shape), slice(1 + first, 3 + first)
        size, text, shape[spatial] = self.window(shape[spatial])
        text += " layout = channels_first" * first
        kind = self.pick(["max", "average"])
        return self.op(f"lw.pool {kind} {{}} window = {size} {text}", [x], shape)

    def reduce(self, x):
        axes = sorted(self.rng.choice(4, self.between(1, 2), replace=False).tolist())
        text = f"lw.reduce {self.pick(['mean', 'max'])} {{}} axes = {axes}"
        reduced = self.op(text, [x], np.delete(x.data.shape, axes))
        kept = [1 if axis in axes else n for axis, n in enumerate(x.data.shape)]
        return self.op("lw.reshape {}", [reduced], kept)

    def conv(self, x):
        n, *lengths, channels = x.data.shape
        size, text, extents = self.window(lengths)
        groups = self.pick([1, 1, channels])
        outputs = groups * self.pick(EXTENTS if groups == 1 else [1, 1, 2])
        shape = (outputs, *size, channels // groups)
        if np.prod(shape) > MAX_ELEMENTS:
            return self.clamp(x)
        spread = np.sqrt(np.prod(shape[1:]))
        element, data = self.element(0.005 / spread), self.graph.random(self.storage, shape)
        if self.storage == "f32":
            data = (data / 4 / spread).astype(dtype_of("f32"))
        elif self.storage == "i8":
            element = Quant("i8", element.scale)
        stored = f"tensor<{'x'.join(map(str, shape))}x{self.storage}>"
        constant = f'lw.constant dense<"0x{data.tobytes().hex()}"> : {stored}'
        weights = self.graph.line(constant + " -> $type" * (element != "f32"), element, data)
        text = f"lw.conv {{}} {text} groups = {groups}"
        return self.op(text, [x, weights], (n, *extents, outputs), self.element())

    def grow(self, count):
        kinds = [self.binary] * 3 + [self.clamp, self.transpose, self.reshape, self.slice, self.pad]
        kinds += [self.concat, self.reduce] + [self.pool, self.conv] * 2
        for _ in range(count):
            value = self.pick(kinds)(self.pick(self.values[-1:] * 3 + self.values[-3:]))
            if value.data.size <= MAX_ELEMENTS:
                self.values.append(value)
        for value in (self.values[-1], self.pick(self.values)):
            self.graph.output(value)
        return self.graph


@pytest.mark.parametrize(
    "seed", [*range(24), *(pytest.param(n, marks=pytest.mark.long) for n in range(24, 400))]
)
def test_random_graph(seed, tmp_path):
    graph = Grower(seed).grow(7)
    model, inputs = graph.write(tmp_path), [value.data for value in graph.inputs]

    def run(*build):
        return run_model(model, inputs, len(graph.outputs), *build)

    build = [*BUILDS[seed % len(BUILDS)], "--guard", "both"]
    results = zip(run("reference"), run(*build), run(*build, "--no-fusion"), strict=True)
    for want, fused, unfused in results:
        # Float sums are added in another order than the interpreter's.
        assert not difference(fused, want, 1e-3 if want.dtype.kind == "f" else 0), model
        assert not difference(fused, unfused), model


def test_splitting_a_product_keeps_its_order(tmp_path):
    graph = Graph()
    x, addend = graph.input("f32", (1, 64)), graph.input("f32", (4, 2))
    data = graph.random("f32", (8, 64))
    weights = graph.line(f'lw.constant dense<"0x{data.tobytes().hex()}"> : $type', "f32", data)
    product = graph.op("lw.matmul {} transpose_rhs", [x, weights], "f32", x.data @ data.T)
    size = graph.op("lw.abs {}", [addend], "f32", abs(addend.data))
    row = graph.op("lw.reshape {}", [size], "f32", size.data.reshape(1, 8))
    graph.output(graph.op("lw.add {}", [product, row], "f32", product.data + row.data), 1e-4)
    graph.check(tmp_path, "host")
    fused = np.load(tmp_path / "out0.npy")
    graph.check(tmp_path, "host", "--no-fusion")
    assert not difference(fused, np.load(tmp_path / "out0.npy"))
