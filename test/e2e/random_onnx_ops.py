"""For each ONNX op, how to draw its attributes and further operands."""

import math

import numpy as np
from onnx import helper
from random_onnx_model import RandomGraph, Recipe, Value
from random_search import require

FLOATS = "float32 float16"
BYTES = "int8 uint8"
INTEGERS = "int8 uint8 int16 uint16 int32 uint32 int64"
NUMBERS = f"{FLOATS} {INTEGERS}"
ANY = f"{NUMBERS} bool"
RECIPES: list[Recipe] = []


def recipe(names: str, kinds: str, ranks: tuple[int, int] = (0, 5)):
    def register(add):
        for name in names.split():
            RECIPES.append(Recipe(name, add, kinds.split(), range(ranks[0], ranks[1] + 1)))
        return add

    return register


def maybe(g: RandomGraph, value, since: int = 0):
    """`value`, or None to leave a parameter at its default."""
    return value if g.opset >= since and g.chance(0.6) else None


def some(g: RandomGraph, count: int, low: int, high: int) -> list[int]:
    return [g.between(low, high) for _ in range(count)]


def some_axes(g: RandomGraph, rank: int) -> list[int]:
    axes = g.rng.permutation(rank)[: g.between(1, rank)]
    return [int(axis) - rank * (g.opset >= 11 and g.chance(0.3)) for axis in axes]


def type_code(kind: str) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(kind))


# Elementwise ops


@recipe("Ceil Floor Round IsInf IsNaN", FLOATS)
@recipe("Abs Neg Relu Sign", NUMBERS)
@recipe("Not", "bool")
@recipe("BitwiseNot", INTEGERS)
@recipe("Identity", ANY)
@recipe("Dropout", "float32")
def exact_function(g, name, x):
    g.emit(name, x, exact=True)


@recipe("Atan Asinh Sinh Cosh", "float32")
@recipe("Cos Sin Erf Exp Tanh Sigmoid HardSwish Mish Softplus Softsign", FLOATS)
def function(g, name, x):
    g.emit(name, x)


@recipe("Log Sqrt Reciprocal", FLOATS)
def function_of_positives(g, name, x):
    g.emit(name, positive(g, x))


@recipe("Acos Asin Atanh Tan Acosh", "float32")
def function_of_a_range(g, name, x):
    bounds = (1.1, 9.0) if name == "Acosh" else (-0.9, 0.9)
    g.emit(name, g.emit("Clip", x, min=bounds[0], max=bounds[1], exact=True))


def positive(g: RandomGraph, x: Value) -> Value:
    return g.emit("Add", g.emit("Abs", x, exact=True), np.asarray(0.25, x.kind), exact=True)


@recipe("Celu Elu LeakyRelu ThresholdedRelu Swish Selu HardSigmoid Shrink", FLOATS)
def activation(g, name, x):
    keys = {"Selu": "alpha gamma", "HardSigmoid": "alpha beta", "Shrink": "bias lambd"}
    g.emit(name, x, **{key: maybe(g, g.factor(0.1, 2)) for key in keys.get(name, "alpha").split()})


@recipe("Gelu", FLOATS)
def gelu(g, name, x):
    g.emit(name, x, approximate=maybe(g, "tanh"))


@recipe("Clip", NUMBERS)
def clip(g, name, x):
    low, high = (np.asarray(bound) for bound in np.sort(g.data(x.kind, [2])))
    g.emit(name, x, min=maybe(g, low), max=maybe(g, high), exact=True)


@recipe("Add Sub Mul", NUMBERS)
@recipe("And Or Xor", "bool")
@recipe("BitwiseAnd BitwiseOr BitwiseXor", INTEGERS)
def binary(g, name, x):
    g.emit(name, *[x, g.partner(x)][:: g.choice([1, -1])], exact=True)


@recipe("Equal Greater GreaterOrEqual Less LessOrEqual", NUMBERS)
def compare(g, name, x):
    y = g.partner(x)
    require(not x.error or not y.error)
    g.emit(name, x, y)


@recipe("Div", NUMBERS)
@recipe("Mod", NUMBERS)
def divide(g, name, x):
    y = g.partner(x, lambda data: np.where(abs(data + 0.25) < 1, 3, data))
    require(name == "Div" or not (x.error or y.error))
    fmod = 1 if x.is_float else maybe(g, 1)
    g.emit(name, x, y, fmod=fmod if name == "Mod" else None, exact=True)


@recipe("BitShift", "uint8 uint32")
def shift(g, name, x):
    g.emit(name, x, g.partner(x, lambda data: data % 8), direction=g.choice(["LEFT", "RIGHT"]))


@recipe("Pow", FLOATS)
def power(g, name, x):
    if g.chance():
        g.emit(name, x, np.asarray(g.between(0, 3), g.choice([x.kind, "int64"])))
    else:
        g.emit(name, positive(g, x), g.partner(x, lambda data: data / 2))


@recipe("PRelu", f"{FLOATS} int32", (1, 5))
def prelu(g, name, x):
    g.emit(name, x, g.partner(x, grows=False), exact=True)


@recipe("Min Max", NUMBERS)
@recipe("Sum Mean", FLOATS)
def variadic(g, name, x):
    others = [g.partner(x) for _ in range(g.between(0, 3))]
    g.emit(name, x, *others, exact=name in ("Min", "Max"))


@recipe("Where", NUMBERS)
def where(g, name, x):
    g.emit(name, g.partner(Value("", g.data("bool", x.shape))), x, g.partner(x), exact=True)


@recipe("Cast CastLike", ANY)
def cast(g, name, x):
    kind = g.choice(ANY.split())
    if x.is_float and "int" in kind:  # What does not fit is undefined.
        limits = np.iinfo(kind)
        require(limits.min <= float(x.data.min()) - x.error and x.peak + 1 < limits.max)
    require(kind != "bool" or not x.error or abs(x.data).min() > x.error)
    if name == "Cast":
        g.emit(name, x, to=type_code(kind), exact=True)
    else:
        g.emit(name, x, g.data(kind, [1]), exact=True)


# Shapes and indices


@recipe("Reshape", ANY)
def reshape(g, name, x):
    shape = [*g.rng.permutation(x.shape), 1]
    at = g.between(0, len(shape) - 1)
    shape[at : at + 2] = [math.prod(shape[at : at + 2])]
    shape = [0 if x.shape[i : i + 1] == [n] and g.chance(0.3) else n for i, n in enumerate(shape)]
    if g.chance():
        shape[g.axis(len(shape))] = -1
    g.emit(name, x, np.int64(shape), exact=True)


@recipe("Shape Size ConstantOfShape", ANY, (1, 5))
def shape_arithmetic(g, name, x):
    if name == "ConstantOfShape":
        value = helper.make_tensor("", type_code(x.kind), [1], g.data(x.kind, [1]))
        g.emit(name, g.emit("Shape", x), value=value, exact=True)
    elif name == "Shape":
        g.emit(name, x, start=maybe(g, g.between(-6, 2), 15), end=maybe(g, g.between(-2, 6), 15))
    else:
        g.emit(name, x)


@recipe("Range", "float32 int32 int64")
def count(g, name, x):
    start, step = g.data(x.kind, []), g.choice([-3, -0.7, -0.1, 0.01, 0.3, 1, 2])
    bounds = np.asarray([start, start + step * g.between(1, 12), step], x.kind)
    g.emit(name, *bounds)


@recipe("Constant", ANY)
def constant(g, name, x):
    data = g.data(x.kind, x.shape)
    value = helper.make_tensor("", type_code(x.kind), x.shape, data.ravel())
    g.emit(name, value=value, exact=True)


@recipe("Flatten", ANY, (1, 5))
def flatten(g, name, x):
    g.emit(name, x, axis=maybe(g, g.between(-x.rank, x.rank)), exact=True)


@recipe("Squeeze", ANY, (1, 5))
def squeeze(g, name, x):
    axes = [axis for axis in some_axes(g, x.rank) if x.shape[axis] == 1]
    g.emit(name, x, axes=axes or None, exact=True)


@recipe("Unsqueeze", ANY, (0, 4))
def unsqueeze(g, name, x):
    added = g.between(1, 2)
    axes = g.rng.permutation(x.rank + added)[:added] - (x.rank + added) * g.chance()
    g.emit(name, x, axes=axes, exact=True)


@recipe("Transpose", ANY, (1, 5))
def transpose(g, name, x):
    g.emit(name, x, perm=maybe(g, g.rng.permutation(x.rank)), exact=True)


@recipe("DepthToSpace SpaceToDepth", "float32", (4, 4))
def blocks(g, name, x):
    size = g.between(1, 3)
    repeats = [1, size * size, 1, 1] if name == "DepthToSpace" else [1, 1, size, size]
    x = g.emit("Mul", (x := g.emit("Tile", x, repeats, exact=True)), g.data(x.kind, x.shape))
    g.emit(name, x, blocksize=size, mode=maybe(g, "CRD", 11) if name[0] == "D" else None)


@recipe("Concat", ANY, (1, 5))
def concat(g, name, x):
    axis, parts = g.axis(x.rank), [x]
    for _ in range(g.between(0, 3)):
        shape = x.shape
        shape[axis] = g.between(1, 5)
        part = x if g.chance(0.2) else g.operand(g.data(x.kind, shape))
        parts.insert(g.between(0, len(parts)), part)
    g.emit(name, *parts, axis=axis, exact=True)


@recipe("Split", ANY, (1, 5))
def split(g, name, x):
    axis, count = g.axis(x.rank), g.between(1, 3)
    sizes = np.diff([0, *sorted(some(g, count - 1, 0, x.shape[axis])), x.shape[axis]])
    how = {"split": sizes} if g.chance() else {"num_outputs": count} if g.opset >= 18 else {}
    g.emit(name, x, axis=axis, count=count, exact=True, **how)


@recipe("Expand", ANY, (0, 4))
def expand(g, name, x):
    shape = [g.choice([1, size if size > 1 else 3]) for size in [1, *x.shape]]
    g.emit(name, x, shape[g.between(0, x.rank) :], exact=True)


@recipe("Tile", ANY, (1, 4))
def tile(g, name, x):
    g.emit(name, x, some(g, x.rank, 1, 3), exact=True)


@recipe("Pad", NUMBERS, (1, 5))
def pad(g, name, x):
    mode = g.choice(["constant", "constant", "edge", "reflect", "wrap"][: 4 + (g.opset >= 19)])
    axes = maybe(g, some_axes(g, x.rank), 18)
    sizes = [x.shape[axis] for axis in axes or range(x.rank)]
    pads = [g.between(0, 3 if mode != "reflect" else min(3, size - 1)) for size in sizes * 2]
    if g.chance(0.3):
        pads[g.axis(len(pads))] = -g.between(1, 4)
    fill = {"value" if g.opset < 11 else "constant_value": maybe(g, g.data(x.kind, []))}
    g.emit(name, x, pads=pads, mode=mode, axes=axes, exact=True, **fill)


@recipe("Slice", ANY, (1, 5))
def take_slice(g, name, x):
    axes = some_axes(g, x.rank)
    steps = maybe(g, [g.choice([-3, -2, -1, 1, 2, 3]) for _ in axes], 10)
    starts, ends = [], []
    for axis, step in zip(axes, steps or [1] * len(axes), strict=True):
        size = x.shape[axis]
        starts.append(g.between(-size - 1, size - 1))
        far = 1000 if step > 0 else -1000
        ends.append(far if g.chance(0.7) else g.between(-size - 1, size + 1))
    g.emit(name, x, starts=starts, ends=ends, axes=axes, steps=steps, exact=True)


def indices(g: RandomGraph, size, shape, kinds=("int32", "int64")) -> Value:
    lowest = -np.asarray(size) if g.opset >= 11 else 0
    return g.operand(np.asarray(g.rng.integers(lowest, size, shape), g.choice(kinds)))


@recipe("Gather", ANY, (1, 4))
def gather(g, name, x):
    axis = g.axis(x.rank)
    g.emit(name, x, indices(g, x.shape[axis], g.shape(g.between(0, 2))), axis=axis, exact=True)


@recipe("GatherElements", ANY, (1, 4))
def gather_elements(g, name, x):
    axis, shape = g.axis(x.rank), [g.between(1, size) for size in x.shape]
    shape[axis] = g.between(1, 9)
    g.emit(name, x, indices(g, x.shape[axis], shape), axis=axis, exact=True)


@recipe("GatherND", ANY, (1, 4))
def gather_nd(g, name, x):
    batch = g.between(0, x.rank - 1) if g.opset >= 12 else 0
    sizes = x.shape[batch : g.between(batch + 1, x.rank)]
    shape = [*x.shape[:batch], *g.shape(g.between(0, 1)), len(sizes)]
    g.emit(name, x, indices(g, sizes, shape, ["int64"]), batch_dims=batch or None, exact=True)


@recipe("Trilu", ANY, (2, 4))
def trilu(g, name, x):
    g.emit(name, x, k=maybe(g, g.between(-4, 4)), upper=maybe(g, 0), exact=True)


@recipe("Resize", "float32 uint8", (4, 4))
@recipe("Resize", "float32", (4, 4))
def resize(g, name, x):
    mode = g.choice(["nearest", "nearest", "linear", "cubic"]) if x.is_float else "nearest"
    coordinates = ["half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners"]
    coordinates += ["align_corners", "tf_crop_and_resize"]
    coordinate = g.choice(coordinates + ["half_pixel_symmetric"] * (g.opset >= 19))
    how = {"roi": np.float32([]), "scales": np.float32([])} if g.opset < 13 else {}
    if g.chance():
        factors = [g.choice([0.5, 0.6, 0.75, 1.3, 1.5, 2, 2.5, 3]) for _ in range(2)]
        how["scales"] = np.float32([1, 1, *factors])
    else:
        how["sizes"] = [*x.shape[:2], *some(g, 2, 1, 17)]
    if coordinate == "tf_crop_and_resize":
        # ONNX Runtime may ignore the region along an axis that keeps its size.
        sizes = how["sizes"] if "sizes" in how else np.floor(how["scales"] * x.shape)
        require(all(np.not_equal(sizes, x.shape)[2:]))
        how["roi"] = np.float32(
            [0, 0, *g.rng.uniform(-0.2, 0.4, 2), 1, 1, *g.rng.uniform(0.6, 1.2, 2)]
        )
        how["extrapolation_value"] = maybe(g, 7.0)
    if mode == "nearest":
        how["nearest_mode"] = maybe(g, g.choice(["floor", "ceil", "round_prefer_ceil"]))
    if mode == "cubic":
        how |= {"cubic_coeff_a": maybe(g, -0.5), "exclude_outside": maybe(g, 1)}
    exact = mode == "nearest"
    g.emit(name, x, mode=mode, coordinate_transformation_mode=coordinate, exact=exact, **how)


@recipe("Upsample", "float32", (4, 4))
def upsample(g, name, x):
    scales = np.float32([1, 1, *(g.choice([1, 1.5, 2, 3]) for _ in range(2))])
    g.emit(name, x, scales=scales, mode=maybe(g, "linear"))


# Reductions, pools and normalizations


@recipe("ReduceL2 ReduceLogSum ReduceLogSumExp ReduceProd", FLOATS, (1, 5))
@recipe("ReduceL1 ReduceMean ReduceSum ReduceSumSquare", f"{FLOATS} int32 int64", (1, 5))
@recipe("ReduceMax ReduceMin", NUMBERS, (1, 5))
def reduce(g, name, x):
    x = positive(g, x) if name == "ReduceLogSum" else x
    axes, exact = maybe(g, some_axes(g, x.rank)), name in ("ReduceMax", "ReduceMin")
    g.emit(name, x, axes=axes, keepdims=maybe(g, 0), exact=exact)


@recipe("ArgMax ArgMin", NUMBERS, (1, 5))
def arg_reduce(g, name, x):
    require(not x.error)
    g.emit(name, x, axis=g.axis(x.rank), keepdims=maybe(g, 0), select_last_index=maybe(g, 1, 12))


@recipe("Softmax LogSoftmax Hardmax", FLOATS, (1, 5))
def softmax(g, name, x):
    require(name != "Hardmax" or not x.error)
    g.emit(name, x, axis=maybe(g, g.axis(x.rank)), exact=name == "Hardmax")


@recipe("GlobalAveragePool GlobalMaxPool GlobalLpPool", FLOATS, (3, 5))
def global_pool(g, name, x):
    g.emit(name, x, p=maybe(g, g.between(1, 4)) if "Lp" in name else None, exact="Max" in name)


def window(g: RandomGraph, x: Value, dilates: bool = True) -> dict:
    rank = x.rank - 2
    sizes = [g.between(1, min(size + 1, 4)) for size in x.shape[2:]]
    drawn = {"kernel_shape": sizes, "strides": maybe(g, some(g, rank, 1, 3))}
    if g.chance(0.25):
        # Where the stride is beyond the window, ONNX Runtime pads by less than nothing.
        require(all(np.array(drawn["strides"] or 1) <= sizes))
        drawn["auto_pad"] = g.choice(["SAME_UPPER", "SAME_LOWER", "VALID"])
    else:
        drawn["pads"] = maybe(g, [g.between(0, size - 1) for size in sizes * 2])
        drawn["dilations"] = some(g, rank, 1, 2) if dilates and g.chance(0.3) else None
    spans = (np.array(sizes) - 1) * (drawn.get("dilations") or 1) + 1
    padding = np.reshape(drawn.get("pads") or [0] * 2 * rank, (2, -1)).sum(0)
    require("SAME" in drawn.get("auto_pad", "") or all(spans <= x.shape[2:] + padding))
    return drawn


@recipe("AveragePool LpPool", FLOATS, (3, 5))
@recipe("MaxPool", f"{FLOATS} {BYTES}", (3, 5))
def pool(g, name, x):
    modern = g.opset >= {"MaxPool": 10, "AveragePool": 19, "LpPool": 18}[name]
    drawn = window(g, x, modern)
    if "auto_pad" not in drawn and (modern or name == "AveragePool"):
        drawn["ceil_mode"] = maybe(g, 1, 10)
    # A dilated window can miss the input, and then has no defined value.
    require(not drawn.get("dilations") or min(x.shape[2:]) > 1)
    if name == "AveragePool":
        g.emit(name, x, count_include_pad=maybe(g, 1), **drawn)
    elif name == "LpPool":
        g.emit(name, x, p=maybe(g, g.between(1, 4)), **drawn)
    elif x.error or g.chance(0.8):
        g.emit(name, x, exact=True, **drawn)
    else:
        g.emit(name, x, count=2, storage_order=maybe(g, 1), exact=True, **drawn)


@recipe("BatchNormalization", FLOATS, (2, 5))
@recipe("InstanceNormalization GroupNormalization", FLOATS, (3, 5))
def normalize_channels(g, name, x):
    channels = x.shape[1]
    operands, groups = [*g.data(x.kind, [2, channels])], None
    if name == "BatchNormalization":
        operands += [g.data(x.kind, [channels]), abs(g.data(x.kind, [channels])) + 1]
    elif name == "GroupNormalization":
        groups = g.choice([n for n in range(1, channels + 1) if channels % n == 0])
    g.emit(name, x, *operands, epsilon=g.factor(0.01, 1), num_groups=groups)


@recipe("LayerNormalization RMSNormalization", FLOATS, (1, 5))
def normalize_rows(g, name, x):
    axis = g.axis(x.rank)
    operands = g.data(x.kind, [1 + (name[0] == "L" and g.chance()), *x.shape[axis:]])
    g.emit(name, x, *operands, axis=axis, epsilon=g.factor(0.01, 1))


@recipe("LpNormalization", "float32", (1, 5))
def normalize_length(g, name, x):
    g.emit(name, x, axis=g.axis(x.rank), p=maybe(g, 1))


@recipe("MeanVarianceNormalization", "float32", (4, 4))
def normalize_variance(g, name, x):
    axes = maybe(g, sorted(axis % 4 for axis in some_axes(g, 4)))
    require(x.data.std(tuple(axes or (0, 2, 3))).min() > 0.3)
    g.emit(name, x, axes=axes)


@recipe("LRN", "float32", (4, 4))
def normalize_locally(g, name, x):
    drawn = {key: maybe(g, g.factor(0.3, 1.5)) for key in ("alpha", "beta", "bias")}
    g.emit(name, x, size=g.choice([1, 3, 5]), **drawn)


# Quantizing


@recipe("QuantizeLinear", "float32", (1, 4))
@recipe("DequantizeLinear", f"{BYTES} int16 uint16 int32", (1, 4))
def convert(g, name, x):
    kind = g.choice(["int8", "uint8", "int16", "uint16"]) if x.is_float else x.kind
    axis, block, shape = maybe(g, g.axis(x.rank), 13), None, []
    if axis is not None:
        block, shape = maybe(g, g.between(2, 4), 21), [x.shape[axis]]
    if block:
        shape = x.shape
        shape[axis] = -(-shape[axis] // block)
    signs = [1, -1] + [0] * (not x.is_float) if g.chance(0.3) else [1]
    scales = np.asarray(g.rng.uniform(0.005, 0.05, shape) * g.rng.choice(signs, shape), np.float32)
    zero_points = None if kind == "int32" else maybe(g, g.data(kind, shape))
    g.emit(name, x, g.operand(scales, 0.2) if not g.quantized else scales, zero_points,
           axis=axis, block_size=block, exact=True)  # fmt: skip


@recipe("DynamicQuantizeLinear", "float32", (1, 4))
def quantize_dynamically(g, name, x):
    require(not x.error and x.peak > 0)
    g.emit(name, x, count=3, exact=True)


# Convolutions and products


def layer(g: RandomGraph, x: Value, shape, axis: int, channels: int, depth: int) -> list[Value]:
    """Weights with the result's channels along `axis`, and a bias. Each sum has `depth` terms."""
    real = np.asarray(g.data(x.kind, shape) / depth**0.5, x.kind)
    bias = g.data(x.kind, [channels])
    if not x.grid or g.chance(0.1):
        return [g.operand(real, 0.2), g.constant(bias)]

    per_channel = axis < len(shape) and shape[axis] == channels and g.chance(0.6)
    scales = np.float32(g.rng.uniform(0.01, 0.03, [channels] if per_channel else []) / depth**0.5)
    if per_channel and g.chance(0.4):
        # A dead channel has scale 0, and a nearly dead one a bias at the end of its range.
        scales[g.axis(channels)] = g.choice([0, 2**-31 / x.grid[0]])
    kind = g.choice(["int8", "int8", "uint8"])
    middle = 128 * (kind == "uint8") + g.rng.integers(-9, 9, scales.shape) * g.chance(0.3)
    stored, steps = g.constant(g.data(kind, shape)), np.float32(scales * x.grid[0])
    weights = g.emit(
        "DequantizeLinear", stored, scales, np.asarray(middle, kind), axis=axis, exact=True
    )
    if g.chance(0.2):
        return [weights, g.constant(bias)]
    whole = (bias / np.where(steps, np.float64(steps), np.inf)).clip(-(2**31), 2**31 - 1)
    return [weights, g.emit("DequantizeLinear", np.int32(whole), steps, axis=0, exact=True)]


def filters(g: RandomGraph, x: Value) -> tuple[int, int]:
    """A count of groups, and one of the result's channels."""
    groups = g.choice([1, 1, *(n for n in range(2, x.shape[1] + 1) if x.shape[1] % n == 0)])
    return groups, groups * g.choice([1, 1, 2, 3] if groups > 1 else [1, 3, 4, 8, 16, 19])


@recipe("Conv", FLOATS, (3, 5))
@recipe("Conv", "float32", (4, 4))
def conv(g, name, x):
    (groups, channels), drawn = filters(g, x), window(g, x)
    shape = [channels, x.shape[1] // groups, *drawn["kernel_shape"]]
    weights, bias = layer(g, x, shape, 0, channels, math.prod(shape[1:]))
    g.emit(name, x, weights, bias if g.chance(0.8) else None, group=groups, **drawn)


@recipe("ConvTranspose", "float32", (3, 5))
def conv_transpose(g, name, x):
    (groups, channels), rank = filters(g, x), x.rank - 2
    sizes, strides = some(g, rank, 1, 4), some(g, rank, 1, 3)
    drawn = {"output_padding": maybe(g, [g.between(0, stride - 1) for stride in strides])}
    if g.chance(0.2):
        require(all(np.array(strides) <= sizes))
        drawn = {"auto_pad": g.choice(["SAME_UPPER", "SAME_LOWER", "VALID"])}
    else:
        drawn["pads"] = maybe(g, some(g, 2 * rank, 0, 2))
        drawn["dilations"] = maybe(g, some(g, rank, 1, 2))
    shape = [x.shape[1], channels // groups, *sizes]
    weights, bias = layer(g, x, shape, 1, channels, x.shape[1] * math.prod(sizes))
    g.emit(
        name, x, weights, bias if g.chance(0.8) else None, group=groups, strides=strides, **drawn
    )


@recipe("Gemm", FLOATS, (2, 2))
def gemm(g, name, x):
    turns_lhs, turns_rhs, columns = g.chance(0.3), g.chance(), g.between(1, 20)
    rows, depth = x.shape[:: -1 if turns_lhs else 1]
    shape = [columns, depth] if turns_rhs else [depth, columns]
    weights, bias = layer(g, x, shape, int(not turns_rhs), columns, depth)
    if g.chance(0.3):
        bias = g.operand(g.data(x.kind, [g.choice([1, rows]), g.choice([1, columns])]))
    factors = {key: g.factor(0.1, 2) for key in ("alpha", "beta") if g.chance(0.25)}
    bias = bias if g.chance(0.8) else None
    g.emit(name, x, weights, bias, transA=int(turns_lhs), transB=int(turns_rhs), **factors)


def right_shape(g: RandomGraph, x: Value) -> list[int]:
    batch = [g.choice([1, size]) for size in x.shape[:-2]] if g.chance(0.3) else []
    return [x.shape[-1]] if g.chance(0.1) else [*batch, x.shape[-1], g.between(1, 20)]


@recipe("MatMul", f"{FLOATS} int32", (1, 4))
def matmul(g, name, x):
    shape = right_shape(g, x)
    if x.is_float and len(shape) > 1 and g.chance(0.7):
        weights, bias = layer(g, x, shape, len(shape) - 1, shape[-1], x.shape[-1])
        g.emit("Add", g.emit(name, x, weights), bias)
    else:
        g.emit(name, x, g.operand(g.data(x.kind, shape)))


@recipe("ConvInteger QLinearConv", BYTES, (3, 4))
@recipe("MatMulInteger QLinearMatMul", BYTES, (2, 4))
def integer_product(g, name, x):
    if "Conv" in name:
        (groups, channels), drawn = filters(g, x), window(g, x)
        shape = [channels, x.shape[1] // groups, *drawn["kernel_shape"]]
        drawn["group"] = groups
    else:
        shape, drawn = [x.shape[-1], channels := g.between(1, 20)], {}
    # On some CPUs, ONNX Runtime's sums of two products saturate unless weights have 7 bits.
    kind = g.choice([x.kind, "int8"])
    weights = g.operand(g.data(kind, shape) // 2, 0.2)
    zero_points = [g.data(x.kind, []), np.asarray(g.between(0, 9) * g.chance(), kind)]
    if "Integer" in name:
        g.emit(name, x, weights, *[maybe(g, z) for z in zero_points], **drawn)
        return
    scales = np.float32(g.rng.uniform(0.002, 0.02, [channels] if g.chance() else []))
    if scales.ndim:
        scales[g.axis(channels)] *= g.choice([1, 1, 0, -1])
        zero_points[1] = np.full(channels, zero_points[1])
    operands = [x, 0.05, zero_points[0], weights, scales, zero_points[1]]
    operands += [g.factor(0.05, 0.5), g.data(x.kind, [])]
    bias = [maybe(g, g.data("int32", [channels]))] * ("Conv" in name)
    g.emit(name, *operands, *bias, **drawn)
