"""The elementwise ops on plain types, against NumPy and Python's exact integers."""

import math
import operator

import numpy as np
from graph import Graph, Value, case, dtype_of

INTEGERS = ["i8", "ui8", "i16", "ui16", "i32", "ui32", "i64"]
SPECIAL = [0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -2.5, 3.0, -3.0, np.inf, -np.inf, np.nan, 6e4]
COMPARISONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
erf, erfc = np.vectorize(math.erf), np.vectorize(math.erfc)

TRANSCENDENTALS = {
    "exp {}": np.exp,
    "log {}": np.log,
    "erf {}": erf,
    "sin {}": np.sin,
    "cos {}": np.cos,
    "tanh {}": np.tanh,
    "sigmoid {}": lambda x: 1 / (1 + np.exp(-x)),
    "elu {} alpha = 0.5": lambda x: np.where(x < 0, 0.5 * np.expm1(x), x),
    "gelu {}": lambda x: x * erfc(-x / math.sqrt(2)) / 2,
    "gelu {} approximate": lambda x: (
        x / (1 + np.exp(-2 * math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
    ),
}


def floats(g: Graph, element: str) -> tuple[Value, Value]:
    """Every pair of special values, and random ones."""
    grids = np.meshgrid(SPECIAL, SPECIAL)
    x, y = (g.input(element, np.append(grid, g.random(element, [41]))) for grid in grids)
    return x, y


def integers(g: Graph, *elements: str) -> list[Value]:
    """Every pair of small and extreme values, and random ones."""
    edges = []
    for element in elements:
        limits = np.iinfo(dtype_of(element))
        values = [limits.min, limits.min + 1, limits.max, limits.bits, limits.bits - 1]
        edges.append(np.array([*values, 0, 1, 2, 7, -1, -2, -7]).astype(limits.dtype))
    return [
        g.input(element, np.append(grid, g.random(element, [41])))
        for element, grid in zip(elements, np.meshgrid(*edges), strict=True)
    ]


def exactly(g: Graph, text: str, operands, result: str, function, saturate=False) -> None:
    limits = np.iinfo(dtype_of(result))
    values = np.frompyfunc(function, len(operands), 1)(*(v.data.astype(object) for v in operands))
    if saturate:
        values = np.clip(values, limits.min, limits.max)
    wrapped = (values - limits.min) % 2**limits.bits + limits.min
    g.output(g.op(f"lw.{text}", operands, result, wrapped))


@case("f32", "f16")
@np.errstate(all="ignore")
def float_arithmetic(g: Graph, element):
    x, y = floats(g, element)
    a, b, number = x.data, y.data, dtype_of(element).type
    binary = {
        "sub": a - b,
        "mul": a * b,
        "div": a / b,
        "floor_div": np.floor(np.float64(a) / b).astype(a.dtype),
        "min": np.minimum(a, b),
        "max": np.maximum(a, b),
        "squared_difference": (a - b) * (a - b),
        "prelu": np.where(a >= 0, a, a * b),
    }
    for name, expected in binary.items():
        g.output(g.op(f"lw.{name} {{}}", [x, y], element, expected))
    unary = {
        "abs {}": abs(a),
        "neg {}": -a,
        "reciprocal {}": 1 / a,
        "sqrt {}": np.sqrt(a),
        "rsqrt {}": 1 / np.sqrt(a),
        "floor {}": np.floor(a),
        "ceil {}": np.ceil(a),
        "round {}": np.rint(a),
        "clamp {} min = -0.3 max = 2.7": np.clip(a, number(-0.3), number(2.7)),
        "clamp {} min = 0.0": np.maximum(a, 0),
        "leaky_relu {} alpha = 0.1": np.where(a > 0, a, a * number(0.1)),
        "hard_swish {}": a * np.clip(a + 3, 0, 6) / 6,
    }
    for text, expected in unary.items():
        g.output(g.op(f"lw.{text}", [x], element, expected))
    for name, compare in COMPARISONS.items():
        g.output(g.op(f"lw.compare {name} {{}}", [x, y], "i1", compare(a, b)))


@case("f32", "f16")
@np.errstate(all="ignore")
def float_transcendentals(g: Graph, element):
    x, y = floats(g, element)
    tolerance = {"f32": 2e-6, "f16": 1e-3}[element]
    a, b = x.data.astype(np.float64), y.data.astype(np.float64)
    for text, function in TRANSCENDENTALS.items():
        g.output(g.op(f"lw.{text}", [x], element, function(a)), tolerance)
    g.output(g.op("lw.pow {}", [x, y], element, a**b), tolerance * 4)
    for power in (2.0, 3.0, 0.5, -0.5):
        exponent = g.line(f"lw.constant dense<{power}> : $type", element, power)
        expected = np.power(a, np.full_like(a, power))
        g.output(g.op("lw.pow {}", [x, exponent], element, expected), tolerance * 4)


def divide(a: int, b: int) -> int:
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1) if b else 0


@case(*INTEGERS)
def integer_arithmetic(g: Graph, element):
    x, y = integers(g, element, element)
    bits = 8 * x.data.itemsize

    def count(b):
        return min(b % 2**bits, 2 * bits)

    binary = {
        "sub {} overflow = wrap": operator.sub,
        "mul {} overflow = wrap": operator.mul,
        "div {}": divide,
        "floor_div {}": lambda a, b: a // b if b else 0,
        "pow {}": lambda a, b: pow(a, abs(b), 2**bits) if b >= 0 or abs(a) == 1 else 0,
        "min {}": min,
        "max {}": max,
        "squared_difference {}": lambda a, b: (a - b) ** 2,
        "prelu {}": lambda a, b: a if a >= 0 else a * b,
        "and {}": operator.and_,
        "or {}": operator.or_,
        "xor {}": operator.xor,
        "shift_left {}": lambda a, b: a << count(b),
        "shift_right {}": lambda a, b: a >> count(b),
        "shift_right {} round": lambda a, b: (a + (1 << count(b) >> 1)) >> count(b),
    }
    for text, function in binary.items():
        exactly(g, text, [x, y], element, function)
    exactly(g, "sub {}", [x, y], element, operator.sub, saturate=True)
    exactly(g, "mul {}", [x, y], element, operator.mul, saturate=True)
    for text, function in {"abs": abs, "neg": operator.neg, "not": operator.invert}.items():
        exactly(g, text + " {}", [x], element, function)
    exactly(g, "clamp {} min = 1.5 max = 100.9", [x], element, lambda a: min(max(a, 2), 100))
    seven = g.line("lw.constant dense<7> : $type", element, 7)
    exactly(g, "floor_div {}", [x, seven], element, operator.floordiv)
    for name in ("lt", "ge"):
        g.output(g.op(f"lw.compare {name} {{}}", [x, y], "i1", COMPARISONS[name](x.data, y.data)))


@case()
def integers_of_mixed_types(g: Graph):
    triples = ["ui8 ui8 i16", "ui8 i8 ui8", "i16 ui8 i8", "i8 i8 ui32", "ui32 i32 i32"]
    for triple in [*triples, "i64 i8 i16", "ui16 ui16 i32", "ui8 ui8 ui16"]:
        *operands, result = triple.split()
        x, y = integers(g, *operands)
        for name in ("sub", "mul"):
            function = getattr(operator, name)
            exactly(g, name + " {}", [x, y], result, function, saturate=True)
            exactly(g, name + " {} overflow = wrap", [x, y], result, function)


@case()
def logic(g: Graph):
    x, y = g.input("i1", (3, 1, 21)), g.input("i1", (5, 21))
    for name in ("and", "or", "xor"):
        expected = getattr(np, f"logical_{name}")(x.data, y.data)
        g.output(g.op(f"lw.{name} {{}}", [x, y], "i1", expected))
    g.output(g.op("lw.not {}", [x], "i1", ~x.data))
    g.output(g.op("lw.compare lt {}", [x, y], "i1", x.data < y.data))
    for element in ("f32", "i8", "i64"):
        a, b = g.input(element, (5, 1)), g.input(element, (3, 5, 21))
        g.output(g.op("lw.select {}", [x, a, b], element, np.where(x.data, a.data, b.data)))


@case("i8", "ui8", "ui16", "i32", "ui32", "i64")
@np.errstate(all="ignore")
def cast_from_integers(g: Graph, element):
    (x,) = integers(g, element)
    for result in INTEGERS:
        exactly(g, "cast {}", [x], result, int, saturate=True)
    exactly(g, "cast {} overflow = wrap", [x], "i16", int)
    for result in ("f32", "f16", "i1"):
        g.output(g.op("lw.cast {}", [x], result, x.data))


@case()
@np.errstate(all="ignore")
def cast_from_floats(g: Graph):
    ends = [s * 2.0**n + d for n in (7, 8, 15, 31, 32, 63) for s in (1, -1) for d in (-0.5, 0)]
    x = g.input("f32", np.array([*SPECIAL, 0.49999997, 1e30, -1e30, *ends]))
    roundings = {
        "toward_zero": math.trunc,
        "ties_to_even": round,
        "ties_away": lambda a: math.trunc(a + math.copysign(0.5, a)),
    }
    for name, rounding in roundings.items():

        def convert(a, rounding=rounding):
            return 0 if math.isnan(a) else rounding(min(max(a, -1e30), 1e30))

        for result in ("ui8", "i32", "ui32", "i64"):
            exactly(g, f"cast {{}} rounding = {name}", [x], result, convert, saturate=True)
    half, flag = g.op("lw.cast {}", [x], "f16", x.data), g.op("lw.cast {}", [x], "i1", x.data)
    for value in (half, flag):
        g.output(value)
        g.output(g.op("lw.cast {}", [value], "f32", value.data))


@case()
def rescale_and_table(g: Graph):
    multipliers = [2**30, 1518500250, 2**31 - 1]
    variants = [
        ("i32", "i8", [31, 36, 40], 0, -5, True),
        ("i32", "i8", [56, 57, 62], 0, 3, True),
        ("i8", "i32", [20, 31, 33], -7, 0, False),
        ("ui8", "i16", [25], 128, 0, False),
        ("i32", "i32", [28], 5, 9, False),
    ]
    for element, result, shifts, z_in, z_out, twice in variants:
        x = g.input(element, g.random(element, (23, 3)) >> g.rng.integers(0, 24, (23, 1)))
        m, n = np.array(multipliers[: len(shifts)], object), np.array(shifts, object)
        v = x.data.astype(object) - z_in
        nudge = np.where(v < 0, -(2**30), 2**30) * (n > 31) * twice
        limits = np.iinfo(dtype_of(result))
        expected = np.clip(((v * m + 2 ** (n - 1) + nudge) >> n) + z_out, limits.min, limits.max)
        text = f"lw.rescale {{}} multipliers = {list(m)} shifts = {shifts} input_zero_point = "
        text += f"{z_in} output_zero_point = {z_out}" + " double_round" * twice
        g.output(g.op(text, [x], result, expected))

    for element, entry in (("i8", "i8"), ("ui8", "i16"), ("i8", "i64")):
        x, table = g.input(element, (45,)), g.input(entry, (256,))
        fixed = g.line(f"lw.constant dense<{table.data.tolist()}> : $type", entry, table.data)
        expected = table.data[x.data.astype(int) - np.iinfo(x.data.dtype).min]
        for source in (table, fixed):
            g.output(g.op("lw.table {}", [x, source], entry, expected))
    x, table = g.input("i16", (45,)), g.input("i16", (513,))
    index, fraction = divmod(x.data.astype(int) + 32768, 128)
    entries = table.data.astype(int)
    expected = 128 * entries[index] + (entries[index + 1] - entries[index]) * fraction
    g.output(g.op("lw.table {}", [x, table], "i32", expected))
    g.output(g.op("lw.bitcast {}", [x], "ui16", x.data))


@case()
def zero_point(g: Graph):
    """Symmetric ranges land on a tie, and the empty one on NaN."""
    ends = np.abs(np.append([0, 1, 0.1, 254, 1e-30, 1e30], g.random("f32", [31])))
    low, high = g.input("f32", -ends[:, None]), g.input("f32", ends)
    with np.errstate(invalid="ignore"):
        step = np.float64(high.data - low.data) / 255
        a, b = low.data / step, high.data / step
    real = np.nan_to_num(np.where(128 + abs(a) < 127 + abs(b), -128 - a, 127 - b))
    expected = np.trunc(real + np.copysign(0.5, real)).clip(-128, 127)
    g.output(g.op("lw.zero_point {}", [low, high], "i8", expected))
