"""Every quantized op on seeded types, compiled against the reference interpreter.

The two share no arithmetic, and test_litert.py holds the interpreter to LiteRT.
"""

from dataclasses import dataclass

import numpy as np
import pytest
from cases.contraction import constant
from graph import Graph, Quant, Value, dtype_of
from harness import run_model

FUNCTIONS = ["reciprocal", "sqrt", "rsqrt", "floor", "ceil", "round", "exp", "log", "erf", "sin"]
FUNCTIONS += ["cos", "sigmoid", "tanh", "elu", "gelu", "hard_swish", "abs", "neg", "requantize"]
SCALINGS = ["fixed_point", "fixed_point_f32", "fixed_point_wide", "fixed_point_wide_f32"]
SCALINGS += ["float64", "float32"]


@dataclass(frozen=True)
class PerAxis:
    storage: str
    axis: int
    channels: tuple[Quant, ...]

    def __str__(self) -> str:
        pairs = ", ".join(f"{np.float32(c.scale):.17e}:{c.zero_point}" for c in self.channels)
        return f"!quant.uniform<{self.storage.replace('ui', 'u')}:f32:{self.axis}, {{{pairs}}}>"


@dataclass
class Model:
    g: Graph
    storage: str
    # Scales lie within this many octaves of one that spans about 10.
    octaves: float

    def type(self, storage: str | None = None, span: float = 10) -> Quant:
        storage = storage or self.storage
        limits = np.iinfo(dtype_of(storage))
        scale = span * 2 ** (self.g.rng.uniform(-self.octaves, self.octaves) - limits.bits)
        symmetric = storage in ("i16", "i32")
        return Quant(
            storage, scale, 0 if symmetric else int(self.g.rng.integers(limits.min, limits.max))
        )

    def per_axis(self, storage: str, axis: int, count: int, span: float = 10) -> PerAxis:
        return PerAxis(storage, axis, tuple(self.type(storage, span) for _ in range(count)))

    def input(self, *shape: int) -> Value:
        return self.g.input(self.type(), shape)

    def add(self, text: str, operands: list[Value], result=None, shape=None) -> None:
        """The result is of a new type, and by default of the operands' broadcast shape."""
        shape = shape or np.broadcast_shapes(*(v.data.shape for v in operands))
        self.g.output(self.g.op(f"lw.{text}", operands, result or self.type(), np.zeros(shape)))


def unary(m: Model):
    x = m.g.input(m.type(), np.arange(256) if "8" in m.storage else (999,))
    for name in FUNCTIONS:
        m.add(name + " {}", [x])
    for text in (
        "gelu {} approximate",
        "clamp {} min = -1.0 max = 3.0",
        "leaky_relu {} alpha = 0.2",
        "leaky_relu {} alpha = 0x7FC00000",  # NaN
    ):
        m.add(text, [x])
    m.add("leaky_relu {} alpha = -0.5 negate_last", [x], x.element)
    m.add("clamp {} min = 0.0", [x], x.element)
    m.add("tanh {}", [x], m.type("i16" if "8" in m.storage else "i8", span=2))
    if m.storage == "i16":
        unsigned = m.g.input(Quant("ui16", 2e-4, 20000), (999,))
        m.add("tanh {}", [unsigned], Quant("ui16", 4e-5, 30000))
        m.add("erf {}", [x], Quant("i16", 2e-5, -20000))
        for source in (x, m.g.input(Quant("i16", 2**-12), (999,))):
            m.add("sigmoid {}", [source], Quant("i16", 2**-15))
            m.add("tanh {}", [source], Quant("i16", 2**-15))
        # Only signed storage takes LiteRT's table.
        m.add("sigmoid {}", [m.g.input(Quant("ui16", 1e-4), (999,))], Quant("i16", 2**-15))
        m.add("tanh {}", [x], Quant("ui16", 2**-15))


def binary(m: Model):
    x, y = m.input(64, 1), m.input(67)
    for name in ("add", "sub", "prelu"):
        m.add(name + " {}", [x, y], m.type(span=30))
    for name in ("mul", "squared_difference"):
        m.add(name + " {}", [x, y], m.type(span=100))
    m.add("compare le {}", [x, y], "i1")
    m.add("add {}", [x, m.g.input(m.type("i8"), (67,))], m.type("i16"))
    for name in ("min", "max"):
        m.add(name + " {}", [x, m.g.input(x.element, (67,))], x.element)
    if "8" in m.storage:
        m.add("div {}", [x, m.g.input(y.element, np.arange(256))])
    else:
        fine, coarse = Quant("i16", 2**-14), Quant("i16", 2**-11)
        for name in ("add", "sub"):
            operands = [m.g.input(fine, (99,)), m.g.input(coarse, (99,))]
            m.add(name + " {} power_of_two", operands, coarse)


def conversions(m: Model):
    x, channels = m.input(5, 19), m.per_axis(m.storage, 0, 5)
    halves = np.arange(-45, 46) * np.float32(x.element.scale) / 2
    reals = m.g.input("f32", np.append(halves, [np.nan, np.inf, -np.inf, 1e20]).reshape(5, 19))
    for rounding in ("ties_away", "ties_to_even", "toward_zero"):
        m.add(f"quantize {{}} rounding = {rounding}", [reals], x.element)
    m.add("quantize {}", [m.g.input("f16", (5, 19))], channels)
    m.add("quantize {}", [reals], m.type("i32"))
    by_axis = m.g.input(m.per_axis(m.storage, 1, 19), (5, 19))
    for source in (x, by_axis, m.g.input(m.type("i32"), (21,))):
        m.add("dequantize {}", [source], "f32")
        m.add("requantize {}", [source], m.type("i8"))
    m.add("dequantize {}", [x], "f16")
    m.add("requantize {}", [x], channels)
    m.add("requantize {}", [x], m.type("i32"))
    m.add("concat {} axis = 0", [x, m.input(2, 19)], shape=(7, 19))
    m.add("stack {} axis = 0", [x, m.input(5, 19)], shape=(2, 5, 19))


def reductions(m: Model):
    x = m.input(3, 7, 7, 19)
    m.add("reduce mean {} axes = [1, 2]", [x], shape=(3, 19))
    m.add("reduce sum {} axes = [3]", [x], m.type(span=200), (3, 7, 7))
    m.add("reduce min {} axes = [0]", [x], x.element, (7, 7, 19))
    m.add("arg_reduce max {} axis = 3", [x], "i32", (3, 7, 7))
    if m.storage != "ui16":
        m.add("softmax {} axis = -1", [x])
        m.add("softmax {} axis = 1 beta = 0.3", [x], m.type("i16"))
        m.add("softmax {} axis = 0", [m.g.input(m.type(span=0.1), (5000,))], m.type("i16"))
        for flag in ("", "align_corners", "half_pixel"):
            m.add(f"resize bilinear {{}} {flag}", [x], x.element, (3, 4, 16, 19))
    if "8" in m.storage:
        m.add("l2_normalize {} axis = -1", [x])
        m.add("l2_normalize {} axis = -1", [m.input(40, 1)])


def contractions(m: Model):
    x, rows = m.input(1, 5, 6, 8), m.input(3, 21)
    for i, scaling in enumerate(SCALINGS):
        bias = m.g.rng.integers(-9000, 9000, 8, np.int64 if "wide" in scaling else np.int32)
        bias, result = constant(m.g, f"i{8 * bias.itemsize}", bias), m.type(span=50)
        element = m.per_axis("i8", 0, 8, span=2) if i % 2 == 0 else m.type("ui8", span=2)
        depth = (8, 1, 2)[i % 3]
        weights = constant(m.g, element, m.g.random(element, (8, 3, 2, depth)))
        text = f"conv {{}} pads = [1, 0, 1, 1] groups = {8 // depth} scaling = {scaling}"
        m.add(text, [x, weights, bias], result, (1, 5, 6, 8))
        weights = constant(m.g, element, m.g.random(element, (8, 21)))
        m.add(
            f"matmul {{}} transpose_rhs scaling = {scaling}", [rows, weights, bias], result, (3, 8)
        )


FAMILIES = [unary, binary, conversions, reductions, contractions]
QUICK = [("i8", 1, 0), ("ui8", 2, 1), ("i16", 2, 2)]
LONG = [(s, o, 3 + o) for s in ("i8", "ui8", "i16", "ui16") for o in (3, 8, 20)]


@pytest.mark.parametrize(
    ("storage", "octaves", "seed"),
    QUICK + [pytest.param(*variant, marks=pytest.mark.long) for variant in LONG],
)
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("target", ["host", "aarch64-linux-gnu"])
def test_compiled_equals_reference(family, storage, octaves, seed, target, tmp_path):
    g = Graph(np.random.default_rng(seed))
    family(Model(g, storage, octaves))
    inputs = [value.data for value in g.inputs]
    expected = run_model(g.write(tmp_path), inputs, len(g.outputs), "reference")
    for (value, _), data in zip(g.outputs, expected, strict=True):
        value.data = data
    g.check(tmp_path, target)
