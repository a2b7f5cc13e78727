"""`lw.add` and `lw.clamp`."""

import numpy as np
import quantized
from graph import Graph, Quant, Value, case

# Arm Compute Library's shapes and its mixtures of plain integers.
SMALL_SHAPES = [(5, 5), (2, 13, 27), (3, 1, 64, 128)]
LARGE_SHAPES = [(1080, 1920), (3, 1, 652, 1245), (3120, 4160)]
INTEGERS = [
    ("ui8", "ui8", "ui8"),
    ("ui8", "ui8", "i16"),
    ("ui8", "i16", "i16"),
    ("i16", "ui8", "i16"),
    ("i16", "i16", "i16"),
    ("i32", "i32", "i32"),
]
FLOATS = [("f32",) * 3, ("f16",) * 3]
QUANTIZED = [
    (Quant("ui8", 5 / 255, 20), Quant("ui8", 0.031, 131), Quant("ui8", 0.047, 97)),
    (Quant("i8", 0.5, 20), Quant("i8", 0.37, -11), Quant("i8", 0.61, 5)),
    (Quant("i16", 1 / 32768), Quant("i16", 3.1e-5), Quant("i16", 5.3e-5)),
]
# The operands' types, the result's, and the overflow policy.
SIGNATURES = [(*types, policy) for types in INTEGERS for policy in ("saturate", "wrap")]
SIGNATURES += [(*types, "saturate") for types in FLOATS + QUANTIZED]
F32, I8 = (*FLOATS[0], "saturate"), (*QUANTIZED[1], "saturate")
WIDENING = ("ui8", "i16", "i16", "saturate")


def add(g: Graph, a: Value, b: Value, result, policy: str = "saturate", **more) -> Value:
    if isinstance(result, Quant):
        total = quantized.add(a, b, result)
    elif a.data.dtype.kind == "f":
        with np.errstate(all="ignore"):
            total = a.data + b.data
    else:
        total = a.data.astype(np.int64) + b.data
        total = quantized.saturate(total, result) if policy == "saturate" else total
    return g.op(f"lw.add {{}} overflow = {policy}", [a, b], result, total, **more)


def add_inputs(g: Graph, signature, left, right) -> None:
    a, b, *rest = signature
    g.output(add(g, g.input(a, left), g.input(b, right), *rest))


@case(*SMALL_SHAPES)
def add_every_type(g: Graph, shape):
    for signature in SIGNATURES:
        add_inputs(g, signature, shape, shape)


def add_large(g: Graph, variant):
    *shape, index = variant
    add_inputs(g, SIGNATURES[index], shape, shape)


case(*[(*s, i) for s in LARGE_SHAPES for i in range(len(SIGNATURES))], long=True)(add_large)


@case("f32", "i8", "widening")
def add_broadcasts(g: Graph, kind):
    shapes = [
        ((), ()),
        ((), (7, 5)),
        ((2, 13, 27), (1,)),
        ((9, 11, 3), (3,)),
        ((27,), (2, 5, 27)),
        ((3, 7, 40), (3, 7, 1)),
        ((19, 1), (1, 21)),
        ((1, 3, 6, 7), (1, 3, 1, 1)),
        ((2, 1, 3, 1, 4, 1), (1, 2, 1, 3, 1, 5)),
        ((0, 3), (3,)),
    ]
    for left, right in shapes:
        add_inputs(g, {"f32": F32, "i8": I8, "widening": WIDENING}[kind], left, right)


@case()
def add_tails(g: Graph):
    for length in (1, 2, 3, 7, 15, 17, 31, 33, 65, 127):
        for signature in (F32, ("ui8", "ui8", "i16", "wrap"), I8):
            add_inputs(g, signature, (length,), (length,))


@case()
def add_every_pair(g: Graph):
    left, right = np.indices((256, 256))
    for types in QUANTIZED[:2]:
        add_inputs(g, types, left, right)


@case("f32", "f16")
def add_special_floats(g: Graph, element):
    limits = np.finfo({"f32": np.float32, "f16": np.float16}[element])
    values = [0, 1, np.nan, np.inf, limits.max, limits.tiny, limits.smallest_subnormal]
    add_inputs(g, (element,) * 3, *np.meshgrid(*[values + [-v for v in values]] * 2))


@case(0, 1, 5, 16, 1003)
def add_open_length(g: Graph, length):
    for a, b, *rest in (F32, I8, WIDENING):
        operands = [g.input(element, (length,), open_axes=[0]) for element in (a, b)]
        g.output(add(g, *operands, *rest, open_axes=[0]))


@case()
def clamp_after_add(g: Graph):
    for a, b, result in FLOATS + QUANTIZED:
        total = add(g, g.input(a, (2, 13, 27)), g.input(b, (27,)), result)
        bounds = np.array([0, 0.75])
        low, high = quantized.quantize(bounds, result) if isinstance(result, Quant) else bounds
        clamped = np.clip(total.data, low, high)
        g.output(g.op("lw.clamp {} min = 0.0 max = 0.75", [total], result, clamped))
