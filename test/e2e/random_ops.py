"""A recipe for each TFLite op, with the types and ranks that LiteRT's reference kernels take."""

import math
from dataclasses import replace

import numpy as np
from random_model import Element, RandomModel, Recipe, Value
from random_search import require
from tflite_builder import options

RECIPES: list[Recipe] = []
BYTES = "q8 qu8"
QUANTIZED = f"{BYTES} q16"
REAL = f"float32 {QUANTIZED}"
NUMBERS = f"{REAL} int32 int64"
ANY = f"{NUMBERS} bool"
BOOL = Element("bool")
FLOAT = Element("float32")
SAME, VALID = 0, 1


def recipe(names: str, kinds: str, ranks=(0, 5), smooth=False, recipes=RECIPES):
    def register(add):
        for name in names.split():
            recipes.append(Recipe(name, add, kinds.split(), range(ranks[0], ranks[1] + 1), smooth))
        return add

    return register


def activation(m: RandomModel) -> dict:
    return {"fusedActivationFunction": m.choice([0, 0, 0, 1, 2, 3])}


def rescaled(m: RandomModel, x: Value, gain: float = 1) -> Element:
    return x.element if gain == 1 and m.chance(0.2) else m.element(x.kind, x.element.reach * gain)


def index_type(m: RandomModel) -> str:
    return m.choice(["int32", "int64"])


def covering(m: RandomModel, x: Value, other: Value) -> Element:
    return m.element(x.kind, max(x.element.reach, other.element.reach))


# Arithmetic


@recipe("ADD SUB", NUMBERS, smooth=True)
def additive(m, name, x):
    y = m.partner(x)
    result = covering(m, x, y)
    powers = x.kind == "q16" and all(math.log2(e.scale) % 1 == 0 for e in (x.element, y.element))
    if powers := powers and x.shape == y.shape:
        result = max(x.element, y.element, key=lambda element: element.scale)
    table = options(name.title(), potScaleInt16=powers, **activation(m))
    m.emit(name, [x, y] if m.chance() else [y, x], result, table)


@recipe("ADD SUB", "q16")
def additive_in_powers_of_two(m, name, x):
    fine, coarse = (Element("q16", 2.0 ** m.between(*ends)) for ends in [(-15, -12), (-12, -10)])
    m.emit("QUANTIZE", [x], fine)
    operands = [m.results[-1], m.operand(coarse, x.shape)]
    table = options(name.title(), potScaleInt16=True, **activation(m))
    m.emit(name, operands[:: m.choice([1, -1])], coarse, table)


@recipe("MUL", NUMBERS, smooth=True)
def multiply(m, name, x):
    y = m.partner(x)
    result = m.element(x.kind, x.element.reach * y.element.reach)
    m.emit(name, [x, y], result, options("Mul", **activation(m)))


@recipe("DIV", "float32 int32")
def divide(m, name, x):
    y = m.partner(x, x.element, lambda data: np.where(data == 0, 1, data))
    m.emit(name, [x, y], x.element, options("Div", **activation(m)))


@recipe("DIV", BYTES)
def divide_quantized(m, name, x):
    divisor, result = m.element(x.kind), rescaled(m, x)
    steps = np.maximum(abs(x.real), x.element.scale / 2) / (divisor.scale * result.scale)
    require(steps.min() >= 1)
    one = divisor.zero_point ^ 1

    def adjust(data):
        # For a quotient below one step LiteRT shifts by more than 31 bits, and gives anything.
        size = abs(data.astype(int) - divisor.zero_point)
        return np.where((size > 0) & (size <= steps), data, one)

    m.emit(name, [x, m.operand(divisor, x.shape, adjust)], result, options("Div", **activation(m)))


@recipe("FLOOR_DIV", "float32 int32 int16 int8")
@recipe("FLOOR_MOD", "int32 int64 int16 int8")
def divide_down(m, name, x):
    y = m.partner(x, x.element, lambda data: np.where(abs(data + 0.5) < 1, 3, data))
    m.emit(name, [x, y], x.element)


@recipe("MINIMUM MAXIMUM", NUMBERS, smooth=True)
@recipe("BITWISE_XOR", "int8 uint8 int16 int32", (0, 4))
@recipe("LOGICAL_AND LOGICAL_OR", "bool", (0, 4))
def of_one_type(m, name, x):
    m.emit(name, [x, m.partner(x, x.element)], x.element)


@recipe("SQUARED_DIFFERENCE", "float32 int32 q8", (0, 4))
def squared_difference(m, name, x):
    require(x.kind != "int32" or abs(x.data).max() < 2000)
    m.emit(name, [x, m.partner(x)], m.element(x.kind, 2 * x.element.reach**2))


@recipe("POW", "float32 int32", (0, 4))
def power(m, name, x):
    whole = x.kind == "int32" or (x.data <= 0).any()
    require(abs(x.data).max() <= 1000)
    y = m.partner(x, x.element, lambda data: abs(data).astype(int) % 3 if whole else data / 2)
    m.emit(name, [x, y], x.element, inexact=x.kind == "float32")


@recipe("ADD_N", "float32 int32", smooth=True)
def add_n(m, name, x):
    m.emit(name, [x, *(m.operand(x.element, x.shape) for _ in range(m.between(1, 4)))], x.element)


@recipe("EQUAL NOT_EQUAL", f"float32 int32 int64 bool {BYTES}", (0, 4))
@recipe("LESS LESS_EQUAL GREATER GREATER_EQUAL", f"float32 int32 int64 {BYTES}", (0, 4))
def compare(m, name, x):
    if m.chance():
        y = m.partner(x)
    else:
        y = m.operand(x.element, x.shape, lambda d: np.where(m.data(BOOL, x.shape), x.data, d))
    m.emit(name, [x, y], BOOL)


@recipe("SELECT SELECT_V2", ANY, (0, 4), smooth=True)
def select(m, name, x):
    require(x.data.size > 1)  # Or else LiteRT does not infer the result's shape.
    if name == "SELECT":
        shape, y = m.choice([x.shape, x.shape[:1]]), m.operand(x.element, x.shape)
    else:
        shape, y = [m.choice([1, size]) for size in x.shape], m.partner(x, x.element)
    m.emit(name, [m.operand(BOOL, shape), x, y], x.element)


@recipe("SELECT_V2", "bool", (0, 4))
def select_by(m, name, x):
    require(x.data.size > 1)
    element = m.element(m.choice(NUMBERS.split()))
    m.emit(name, [x, m.operand(element, x.shape), m.operand(element, [])], element)


# Functions of one operand


@recipe("FLOOR CEIL ROUND SQUARE", "float32")
@recipe("NEG ZEROS_LIKE", "float32 int32 int64", smooth=True)
@recipe("LOGICAL_NOT", "bool")
def unary(m, name, x):
    m.emit(name, [x], x.element)


@recipe("RELU RELU6", REAL, smooth=True)
@recipe("RELU_N1_TO_1 RELU_0_TO_1 HARD_SWISH", f"float32 {BYTES}", smooth=True)
@recipe("ABS", "float32 int32 q8 q16", smooth=True)
def rescaling(m, name, x):
    m.emit(name, [x], rescaled(m, x))


@recipe("LEAKY_RELU", REAL, smooth=True)
def leaky_relu(m, name, x):
    alpha = m.choice([0.2, 0.5, -0.5, m.rng.uniform(-2, 2)])
    m.emit(name, [x], rescaled(m, x), options("LeakyRelu", alpha=alpha))


@recipe("PRELU", f"float32 {BYTES}", (1, 4), smooth=True)
def prelu(m, name, x):
    slopes = m.operand(m.element(x.kind, 1), [m.choice([1, size]) for size in x.shape])
    m.emit(name, [x, slopes], rescaled(m, x))


@recipe("LOGISTIC TANH", REAL, smooth=True)
def squashing(m, name, x):
    result = {
        "float32": FLOAT,
        "q16": Element("q16", 2**-15),
        "q8": Element("q8", 1 / 256, -128) if name == "LOGISTIC" else Element("q8", 1 / 128),
        "qu8": Element("qu8", 1 / 256) if name == "LOGISTIC" else Element("qu8", 1 / 128, 128),
    }[x.kind]
    m.emit(name, [x], result, inexact=x.kind == "float32")


@recipe("SIN COS", "float32", smooth=True)
@recipe("EXP", "float32 q8 q16")
@recipe("ELU", "float32 q8", smooth=True)
@recipe("GELU", REAL, smooth=True)
def transcendental(m, name, x):
    require(name != "EXP" or x.element.reach < 8)
    table = options("Gelu", approximate=m.chance()) if name == "GELU" else None
    m.emit(name, [x], rescaled(m, x), table, inexact=x.kind == "float32")


@recipe("SQRT RSQRT LOG", "float32 q8 q16")
def of_positive(m, name, x):
    if (x.real <= 0).any():
        require(x.element.zero_point < 100)
        floor = m.constant(x.element, x.element.zero_point + m.between(1, 3))
        m.emit("MAXIMUM", [x, floor], x.element)
        x = m.results[-1]
    m.emit(name, [x], m.element(x.kind), inexact=x.kind == "float32" and name == "LOG")


# Conversions


def per_axis(m: RandomModel, kind: str, shape) -> Element:
    axis = m.between(0, len(shape) - 1)
    channels = [m.element(kind) for _ in range(shape[axis])]
    scales, zero_points = zip(*((e.scale, e.zero_point) for e in channels), strict=True)
    return Element(kind, np.array(scales), np.array(zero_points), axis)


@recipe("QUANTIZE", REAL)
def quantize(m, name, x):
    kinds = ["q8", "q16"] if x.kind == "q16" else QUANTIZED.split()
    m.emit(name, [x], m.element(m.choice(kinds), x.element.reach))


@recipe("DEQUANTIZE", QUANTIZED)
def dequantize(m, name, x):
    m.emit(name, [x], FLOAT)


@recipe("QUANTIZE", "float32", (1, 4))
def through_per_axis(m, name, x):
    m.emit(name, [x], per_axis(m, m.choice(BYTES.split()), x.shape))
    m.emit("DEQUANTIZE", [m.results.pop()], FLOAT)


@recipe("CAST", "float32 bool int8 uint8 int16 int32 int64")
def cast(m, name, x):
    kind = m.choice(["float32", "bool", "int8", "uint8", "int16", "int32", "int64"])
    if x.kind == "float32" and "int" in kind:  # Out of range, C leaves it undefined.
        require(np.iinfo(kind).min <= x.data.min() and x.data.max() <= np.iinfo(kind).max)
    m.emit(name, [x], Element(kind))


# Shapes


@recipe("RESHAPE", ANY, smooth=True)
def reshape(m, name, x):
    shape, rest = [], x.data.size
    for _ in range(m.between(0, 3)):
        shape.append(m.choice([d for d in range(1, rest + 1) if rest % d == 0]))
        rest //= shape[-1]
    shape.insert(m.between(0, len(shape)), m.choice([rest, -1]))
    if m.chance():
        m.emit(name, [x, m.integers(shape)], x.element)
    else:
        m.emit(name, [x], x.element, options("Reshape", newShape=shape))


@recipe("SQUEEZE", ANY, (1, 5), smooth=True)
def squeeze(m, name, x):
    axes = [i - m.choice([0, x.rank]) for i, n in enumerate(x.shape) if n == 1 and m.chance()]
    m.emit(name, [x], x.element, options("Squeeze", squeezeDims=axes))


@recipe("EXPAND_DIMS", ANY, (0, 4), smooth=True)
def expand_dims(m, name, x):
    m.emit(name, [x, m.integers(m.axis(x.rank + 1), index_type(m))], x.element)


@recipe("TRANSPOSE", ANY, (1, 5), smooth=True)
def transpose(m, name, x):
    m.emit(name, [x, m.integers(m.rng.permutation(x.rank))], x.element)


@recipe("PACK", NUMBERS, (0, 4), smooth=True)
def pack(m, name, x):
    parts = [m.operand(x.element, x.shape) for _ in range(m.between(0, 4))]
    parts.insert(m.between(0, len(parts)), x)
    m.emit(name, parts, x.element, options("Pack", valuesCount=len(parts), axis=m.axis(x.rank + 1)))


@recipe("CONCATENATION", ANY, (1, 5), smooth=True)
def concatenate(m, name, x):
    axis, parts = m.axis(x.rank), []
    # Whether the rescaling is a fused multiply-add depends on how LiteRT was built.
    rescales = x.kind == "qu8" and m.chance()
    for _ in range(m.between(0, 3)):
        shape = list(x.shape)
        shape[axis] = m.between(1, 9)
        parts.append(m.operand(rescaled(m, x) if rescales else x.element, shape))
    parts.insert(m.between(0, len(parts)), x)
    m.emit(name, parts, x.element, options("Concatenation", axis=axis), inexact=rescales)


@recipe("UNPACK", f"{REAL} int32 bool", (1, 5), smooth=True)
def unpack(m, name, x):
    axis = m.axis(x.rank)
    count = x.shape[axis]
    require(count <= 5)
    m.emit(name, [x], x.element, options("Unpack", num=count, axis=axis), count=count)


@recipe("SPLIT", f"{REAL} int32", (1, 4), smooth=True)
def split(m, name, x):
    axis = m.axis(x.rank)
    count = m.choice([n for n in range(1, 5) if x.shape[axis] % n == 0])
    m.emit(name, [m.integers(axis), x], x.element, options("Split", numSplits=count), count=count)


@recipe("SPLIT_V", NUMBERS, (1, 4), smooth=True)
def split_v(m, name, x):
    axis = m.axis(x.rank)
    sizes = np.diff(sorted({0, x.shape[axis], *(m.between(0, x.shape[axis]) for _ in range(3))}))
    if m.chance():
        sizes[m.axis(len(sizes))] = -1
    operands, count = [x, m.integers(sizes), m.integers(axis)], len(sizes)
    m.emit(name, operands, x.element, options("SplitV", numSplits=count), count=count)


@recipe("SLICE", ANY, (1, 5), smooth=True)
def slice_(m, name, x):
    starts = [m.between(0, size // 2) for size in x.shape]
    sizes = [m.choice([-1, m.between(1, n - s)]) for n, s in zip(x.shape, starts, strict=True)]
    dtype = index_type(m)
    m.emit(name, [x, m.integers(starts, dtype), m.integers(sizes, dtype)], x.element)


@recipe("STRIDED_SLICE", ANY, (1, 4), smooth=True)
def strided_slice(m, name, x):
    masks = dict.fromkeys(["beginMask", "endMask", "ellipsisMask", "newAxisMask"], 0)
    masks["shrinkAxisMask"] = 0
    entries = []

    def add(begin, end, stride, *set_masks):
        for mask in set_masks:
            masks[mask] |= 1 << len(entries)
        entries.append((begin, end, stride))

    for size in x.shape:
        if not masks["newAxisMask"] and m.chance(0.1):
            add(0, 0, 1, "newAxisMask")
        if not masks["ellipsisMask"] and m.chance(0.1):
            add(0, 0, 1, "ellipsisMask")
        elif m.chance(0.15):
            index = m.axis(size)
            add(index, index + 1, 1, "shrinkAxisMask")
        else:
            stride = m.choice([1, 1, 1, 2, 3, -1, -2])
            first, last = sorted(m.between(0, size - 1) for _ in range(2))
            begin, end = (first, last + 2) if stride > 0 else (last - size, first - size - 1)
            add(begin, end, stride, *(k for k in ("beginMask", "endMask") if m.chance(0.4)))
    operands = [x, *(m.integers(column) for column in zip(*entries, strict=True))]
    m.emit(name, operands, x.element, options("StridedSlice", **masks))


@recipe("REVERSE_V2", ANY, (1, 5), smooth=True)
def reverse(m, name, x):
    first = m.between(0, x.rank - 1)  # LiteRT takes only neighbouring axes.
    m.emit(name, [x, m.integers(range(first, m.between(first, x.rank - 1) + 1))], x.element)


@recipe("PAD PADV2", NUMBERS, (1, 5), smooth=True)
def pad(m, name, x):
    pairs = [[m.choice([0, 0, 1, 2, 3]) for _ in range(2)] for _ in x.shape]
    filler = [m.operand(x.element, [1])] if name == "PADV2" else []
    m.emit(name, [x, m.integers(pairs, index_type(m)), *filler], x.element)


@recipe("MIRROR_PAD", NUMBERS, (1, 4), smooth=True)
def mirror_pad(m, name, x):
    symmetric = m.between(0, 1)
    pairs = [[m.between(0, min(size - 1 + symmetric, 3)) for _ in range(2)] for size in x.shape]
    m.emit(name, [x, m.integers(pairs)], x.element, options("MirrorPad", mode=symmetric))


@recipe("TILE", f"float32 {BYTES} int32 int64 bool", (1, 4), smooth=True)
def tile(m, name, x):
    m.emit(name, [x, m.integers([m.between(1, 3) for _ in x.shape], index_type(m))], x.element)


@recipe("BROADCAST_TO", ANY, (0, 4), smooth=True)
def broadcast_to(m, name, x):
    shape = m.shape(1) + [size if size > 1 else m.between(1, 4) for size in x.shape]
    m.emit(name, [x, m.integers(shape, index_type(m))], x.element)


@recipe("FILL", "float32 int32 int64 bool", (0, 0), smooth=True)
def fill(m, name, x):
    m.emit(name, [m.integers(m.shape(m.between(1, 3))), x], x.element)


@recipe("SHAPE RANK", ANY, (1, 5))
def shape_of(m, name, x):
    m.emit(name, [x], Element("int32"), options("Shape", outType=2) if name == "SHAPE" else None)


@recipe("BROADCAST_ARGS", ANY, (1, 4))
def broadcast_args(m, name, x):
    m.emit(name, [m.integers(x.shape), m.integers([2] + [1] * x.rank)], Element("int32"))
    m.emit("BROADCAST_TO", [x, m.results.pop()], x.element)


@recipe("RANGE", "int32", (1, 4))
def range_(m, name, x):
    start, step = m.between(-9, 9), m.choice([1, 2, -1, -3])
    bounds = [start, start + step * x.shape[-1] - np.sign(step) * (abs(step) - 1), step]
    m.emit(name, [m.integers(bound) for bound in bounds], x.element)
    m.emit("ADD", [x, m.results.pop()], x.element)


@recipe("GATHER", ANY, (1, 4), smooth=True)
def gather(m, name, x):
    axis = m.axis(x.rank)
    batch = m.between(0, axis % x.rank) if m.chance(0.3) else 0
    shape = [*x.shape[:batch], *m.shape(m.between(0, 2))]
    indices = m.operand(Element(index_type(m)), shape, lambda data: data % x.shape[axis])
    m.emit(name, [x, indices], x.element, options("Gather", axis=axis, batchDims=batch))


@recipe("GATHER_ND", ANY, (1, 4), smooth=True)
def gather_nd(m, name, x):
    depth = m.between(1, x.rank)
    shape = [*m.shape(m.between(0, 2)), depth]
    indices = m.operand(Element(index_type(m)), shape, lambda data: data % x.shape[:depth])
    m.emit(name, [x, indices], x.element)


@recipe("EMBEDDING_LOOKUP", "float32 q8", (2, 3), smooth=True)
def embedding_lookup(m, name, x):
    rows = m.operand(Element("int32"), m.shape(1), lambda data: data % x.shape[0])
    m.emit(name, [rows, x], x.element)


@recipe("SPACE_TO_DEPTH DEPTH_TO_SPACE", f"float32 {BYTES} int32 int64", (4, 4), smooth=True)
def depth_and_space(m, name, x):
    _, height, width, depth = x.shape
    if name == "SPACE_TO_DEPTH":
        kind, fitting = "SpaceToDepth", [b for b in (2, 3, 4) if height % b == width % b == 0]
    else:
        kind, fitting = "DepthToSpace", [b for b in (2, 3, 4) if depth % b**2 == 0]
    require(fitting)
    m.emit(name, [x], x.element, options(kind, blockSize=m.choice(fitting)))


@recipe("SPACE_TO_BATCH_ND", NUMBERS, (3, 4), smooth=True)
def space_to_batch(m, name, x):
    block = [m.between(1, 3) for _ in x.shape[1:-1]]
    before = [m.between(0, 2) for _ in block]
    pairs = [[p, -(n + p) % b] for p, n, b in zip(before, x.shape[1:-1], block, strict=True)]
    m.emit(name, [x, m.integers(block), m.integers(pairs)], x.element)


@recipe("BATCH_TO_SPACE_ND", NUMBERS, (3, 4), smooth=True)
def batch_to_space(m, name, x):
    block = [m.between(1, 3) for _ in x.shape[1:-1]]
    require(x.shape[0] % math.prod(block) == 0)
    crops = [[m.between(0, (size - 1) // 2), m.between(0, size // 2)] for size in block]
    m.emit(name, [x, m.integers(block), m.integers(crops)], x.element)


@recipe("RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR", REAL, (4, 4), smooth=True)
def resize(m, name, x):
    bilinear = name == "RESIZE_BILINEAR"
    corners = m.chance(0.4)
    half_pixel = m.chance() and not (corners and bilinear)
    kind = "ResizeBilinear" if bilinear else "ResizeNearestNeighbor"
    table = options(kind, alignCorners=corners, halfPixelCenters=half_pixel)
    size = m.integers([m.choice([2 * n, m.between(1, 12)]) for n in x.shape[1:3]])
    # Whether these use fused multiply-adds depends on how LiteRT was built.
    m.emit(name, [x, size], x.element, table, inexact=bilinear and x.kind in ("float32", "qu8"))


# Reductions


# LiteRT reads signed storage as unsigned in SUM, so it is no oracle for q8 and q16.
@recipe("SUM", "float32 qu8 int32 int64", (1, 5), smooth=True)
@recipe("MEAN REDUCE_MIN REDUCE_MAX", NUMBERS, (1, 5), smooth=True)
@recipe("REDUCE_PROD", "float32", (1, 3))
@recipe("REDUCE_ANY REDUCE_ALL", "bool", (1, 5))
def reduce(m, name, x):
    axes = m.integers([m.axis(x.rank) for _ in range(m.between(1, 3))])
    sums = name in ("SUM", "MEAN", "REDUCE_PROD")
    result = rescaled(m, x, 4 if name == "SUM" else 1) if sums else x.element
    table = options("Reducer", keepDims=m.chance())
    m.emit(name, [x, axes], result, table, inexact=sums and x.kind == "float32")


@recipe("ARG_MIN ARG_MAX", f"float32 {BYTES} int32 bool", (1, 4))
def arg_reduce(m, name, x):
    kind, code = m.choice([("int32", 2), ("int64", 4)])
    table = options("ArgMin" if name == "ARG_MIN" else "ArgMax", outputType=code)
    m.emit(name, [x, m.integers([m.axis(x.rank)])], Element(kind), table)


@recipe("SOFTMAX", REAL, (1, 4), smooth=True)
def softmax(m, name, x):
    require(x.shape[-1] < 256)  # LiteRT aborts once a row's exponentials sum to 512.
    result = {
        "float32": FLOAT,
        "q8": m.choice([Element("q8", 1 / 256, -128), Element("q16", 2**-16, -32768)]),
        "qu8": Element("qu8", 1 / 256),
        "q16": Element("q16", 2**-15),
    }[x.kind]
    table = options("Softmax", beta=m.choice([1.0, m.factor(0.3, 3)]))
    m.emit(name, [x], result, table, inexact=x.kind == "float32")
    if result.zero_point == -32768:  # No other op takes such an int16 tensor.
        m.results[-1] = replace(m.results[-1], element=replace(result, kind="int16 output"))


@recipe("LOG_SOFTMAX", "float32", (1, 4), smooth=True)
def log_softmax(m, name, x):
    m.emit(name, [x], FLOAT, inexact=True)


@recipe("L2_NORMALIZATION", f"float32 {BYTES}", (1, 4))
def l2_normalization(m, name, x):
    result = Element(x.kind, 1 / 128, 128 * (x.kind == "qu8")) if x.element.quantized else FLOAT
    m.emit(name, [x], result, options("L2Norm"), inexact=x.kind == "float32")


# Windows and products


def window(m: RandomModel, x: Value, dilated: bool) -> tuple[list[int], dict]:
    """A window's size, and the options that slide it over `x`."""
    size = [m.choice([1, 2, 3, 3, 5, n]) for n in x.shape[1:3]]
    dilations = [m.choice([1, 1, 1, 2, 3]) if dilated else 1 for _ in size]
    fits = all((k - 1) * d < n for k, d, n in zip(size, dilations, x.shape[1:3], strict=True))
    fields = {
        "padding": VALID if fits and m.chance() else SAME,
        "strideH": m.choice([1, 1, 2, 3]),
        "strideW": m.choice([1, 1, 2, 3]),
        **activation(m),
    }
    if dilated:
        fields |= {"dilationHFactor": dilations[0], "dilationWFactor": dilations[1]}
    return size, fields


@recipe("MAX_POOL_2D AVERAGE_POOL_2D", REAL, (4, 4), smooth=True)
@recipe("L2_POOL_2D", "float32", (4, 4), smooth=True)
def pool(m, name, x):
    (height, width), fields = window(m, x, dilated=False)
    table = options("Pool2D", filterHeight=height, filterWidth=width, **fields)
    m.emit(name, [x], x.element, table, inexact=x.kind == "float32" and name != "MAX_POOL_2D")


def layer(m: RandomModel, x: Value, shape, axis: int, narrow_bias=False):
    """Weights whose `axis` is the result's channels, a bias, and the result's element type."""
    channels = shape[axis]
    gain = math.sqrt(channels / math.prod(shape))
    if x.kind == "float32":
        weights = m.constant(FLOAT, m.data(FLOAT, shape) * gain / 2)
        return weights, m.constant(FLOAT, m.data(FLOAT, [channels])), FLOAT
    element = m.element("qu8" if x.kind == "qu8" else "q8", gain)
    if x.kind != "qu8":
        spread = m.rng.uniform(0.5, 1.5, channels) if m.chance(0.7) else 1
        element = Element("q8", np.float32(element.scale * spread), 0, axis)
    data = m.data(element, shape)
    weights = m.constant(element, np.maximum(data, -127) if x.kind != "qu8" else data)
    wide = x.kind == "q16" and not narrow_bias
    bias = Element("int64" if wide else "int32", np.float32(x.element.scale) * element.scale)
    values = m.data(bias, [channels]) * (1000 if x.kind == "q16" else 8)
    return weights, m.constant(bias, values), rescaled(m, x)


@recipe("CONV_2D", REAL, (4, 4), smooth=True)
def conv(m, name, x):
    size, fields = window(m, x, dilated=True)
    groups = m.choice([g for g in (1, 1, 1, 2, 3) if x.shape[3] % g == 0])
    shape = [groups * m.between(1, 20 // groups), *size, x.shape[3] // groups]
    narrow = x.kind == "q16" and m.chance(0.3)
    weights, bias, result = layer(m, x, shape, 0, narrow)
    table = options("Conv2D", quantizedBiasType=2 * narrow, **fields)
    m.emit(name, [x, weights, bias], result, table, inexact=x.kind == "float32")


@recipe("DEPTHWISE_CONV_2D", REAL, (4, 4), smooth=True)
def depthwise_conv(m, name, x):
    size, fields = window(m, x, dilated=True)
    multiplier = m.choice([1, 1, 1, 2, 3, 8])
    weights, bias, result = layer(m, x, [1, *size, x.shape[3] * multiplier], 3)
    table = options("DepthwiseConv2D", depthMultiplier=multiplier, **fields)
    m.emit(name, [x, weights, bias], result, table, inexact=x.kind == "float32")


@recipe("TRANSPOSE_CONV", REAL, (4, 4), smooth=True)
def transposed_conv(m, name, x):
    size, strides = ([m.between(1, high) for _ in range(2)] for high in (4, 3))
    padding, channels = m.choice([SAME, VALID]), m.between(1, 10)
    image = [
        (n - 1) * stride
        + (m.between(1, stride) if padding == SAME else k + m.between(0, stride - 1))
        for n, k, stride in zip(x.shape[1:3], size, strides, strict=True)
    ]
    weights, bias, result = layer(m, x, [channels, *size, x.shape[3]], 0)
    fields = {"padding": padding, "strideH": strides[0], "strideW": strides[1], **activation(m)}
    operands = [m.integers([x.shape[0], *image, channels]), weights, x, bias][: m.between(3, 4)]
    m.emit(name, operands, result, options("TransposeConv", **fields), inexact=x.kind == "float32")


@recipe("FULLY_CONNECTED", REAL, (1, 4), smooth=True)
def fully_connected(m, name, x):
    keep_rank = m.chance()
    depth = x.shape[-1] if keep_rank else math.prod(x.shape[-m.between(1, 2) :])
    weights, bias, result = layer(m, x, [m.between(1, 24), depth], 0)
    table = options("FullyConnected", keepNumDims=keep_rank, **activation(m))
    operands = [x, weights, bias if m.chance(0.8) else None]
    m.emit(name, operands, result, table, inexact=x.kind == "float32")


@recipe("BATCH_MATMUL", "float32 q8 q16", (2, 4), smooth=True)
def batch_matmul(m, name, x):
    flip_lhs, flip_rhs = m.chance(0.3), m.chance()
    depth = x.shape[-2 if flip_lhs else -1]
    batch = [m.choice([1, size if size > 1 else 2]) for size in x.shape[m.between(0, 2) : -2]]
    matrix = [depth, m.between(1, 20)][:: -1 if flip_rhs else 1]
    y = m.operand(m.element(x.kind, depth**-0.5), batch + matrix)
    table = options("BatchMatMul", adjX=flip_lhs, adjY=flip_rhs)
    m.emit(name, [x, y], rescaled(m, x), table, inexact=x.kind == "float32")
