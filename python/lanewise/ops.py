"""A function for each `lw` op on tensors alone. docs/ops.md has their arithmetic and rules.

A result has the element type of the first tensor, unless `dtype` says otherwise.
"""

from collections.abc import Sequence
from typing import Literal, Protocol, TypeAlias

import numpy as np

from ._tensor import (
    Operand,
    Tensor,
    apply,
    as_shape,
    as_tensor,
    as_tensors,
    binary,
    check_keyword,
    compare,
    contract,
)
from ._types import ElementLike, Quantized

__all__ = [
    "abs", "add", "and_", "arg_reduce", "bitcast", "broadcast", "cast", "ceil", "clamp", "compare",
    "concat", "conv", "conv_transpose", "cos", "dequantize", "div", "elu", "erf", "exp", "floor",
    "floor_div", "gather", "gather_nd", "gelu", "hard_swish", "l2_normalize", "leaky_relu", "log",
    "matmul", "max", "min", "mul", "neg", "not_", "or_", "pad", "pool", "pow", "prelu", "quantize",
    "reciprocal", "reduce", "rem", "requantize", "rescale", "reshape", "resize", "round", "rsqrt",
    "select", "shift_left", "shift_right", "sigmoid", "sin", "slice", "softmax", "sqrt",
    "squared_difference", "stack", "sub", "table", "tanh", "transpose", "xor", "zero_point",
]  # fmt: skip

Overflow: TypeAlias = Literal["saturate", "wrap"]
Rounding: TypeAlias = Literal["ties_away", "ties_to_even", "toward_zero"]
Layout: TypeAlias = Literal["channels_last", "channels_first"]
Scaling: TypeAlias = Literal[
    "fixed_point",
    "fixed_point_f32",
    "fixed_point_wide",
    "fixed_point_wide_f32",
    "float64",
    "float32",
]
Sizes: TypeAlias = int | Sequence[int]


class _Unary(Protocol):
    def __call__(self, x: Operand, *, dtype: ElementLike | None = None) -> Tensor: ...


class _Binary(Protocol):
    def __call__(self, x: Operand, y: Operand, *, dtype: ElementLike | None = None) -> Tensor: ...


class _Additive(Protocol):
    def __call__(
        self,
        x: Operand,
        y: Operand,
        *,
        overflow: Overflow | None = None,
        power_of_two: bool = False,
        dtype: ElementLike | None = None,
    ) -> Tensor: ...


class _Convolution(Protocol):
    def __call__(
        self,
        x: Operand,
        weights: Operand,
        bias: Operand | None = None,
        *,
        strides: Sizes | None = None,
        dilations: Sizes | None = None,
        pads: Sizes | None = None,
        groups: int | None = None,
        layout: Layout | None = None,
        scaling: Scaling | None = None,
        dtype: ElementLike | None = None,
    ) -> Tensor: ...


def _repeat(sizes: Sizes | None, count: int) -> Sequence[int] | None:
    return [int(sizes)] * count if isinstance(sizes, int | np.integer) else sizes


def _real(value: float | None) -> float | None:
    return None if value is None else float(value)


# Elementwise ops


def _unary(name: str) -> _Unary:
    def op(x: Operand, *, dtype: ElementLike | None = None) -> Tensor:
        return apply(name, [as_tensor(x)], dtype)

    op.__name__ = op.__qualname__ = name
    return op


def _binary(name: str) -> _Binary:
    def op(x: Operand, y: Operand, *, dtype: ElementLike | None = None) -> Tensor:
        return binary(name, x, y, dtype)

    op.__name__ = op.__qualname__ = name
    return op


def _additive(name: str) -> _Additive:
    def op(
        x: Operand,
        y: Operand,
        *,
        overflow: Overflow | None = None,
        power_of_two: bool = False,
        dtype: ElementLike | None = None,
    ) -> Tensor:
        return binary(name, x, y, dtype, overflow=overflow, power_of_two=power_of_two)

    op.__name__ = op.__qualname__ = name
    return op


add = _additive("add")
sub = _additive("sub")
and_ = _binary("and")
div = _binary("div")
floor_div = _binary("floor_div")
rem = _binary("rem")
max = _binary("max")
min = _binary("min")
or_ = _binary("or")
pow = _binary("pow")
prelu = _binary("prelu")
shift_left = _binary("shift_left")
squared_difference = _binary("squared_difference")
xor = _binary("xor")

abs = _unary("abs")
ceil = _unary("ceil")
cos = _unary("cos")
erf = _unary("erf")
exp = _unary("exp")
floor = _unary("floor")
hard_swish = _unary("hard_swish")
log = _unary("log")
neg = _unary("neg")
not_ = _unary("not")
reciprocal = _unary("reciprocal")
round = _unary("round")
rsqrt = _unary("rsqrt")
sigmoid = _unary("sigmoid")
sin = _unary("sin")
sqrt = _unary("sqrt")
tanh = _unary("tanh")


def mul(
    x: Operand, y: Operand, *, overflow: Overflow | None = None, dtype: ElementLike | None = None
) -> Tensor:
    return binary("mul", x, y, dtype, overflow=overflow)


def shift_right(x: Operand, y: Operand, *, round: bool = False) -> Tensor:
    return binary("shift_right", x, y, round=round)


def select(condition: Operand, on_true: Operand, on_false: Operand) -> Tensor:
    choices = as_tensors([on_true, on_false])
    return apply("select", [as_tensor(condition), *choices], choices[0].dtype)


def clamp(
    x: Operand,
    min: float | None = None,
    max: float | None = None,
    *,
    dtype: ElementLike | None = None,
) -> Tensor:
    """The bounds are real values."""
    return apply("clamp", [as_tensor(x)], dtype, min=_real(min), max=_real(max))


def elu(x: Operand, alpha: float = 1.0, *, dtype: ElementLike | None = None) -> Tensor:
    return apply("elu", [as_tensor(x)], dtype, alpha=float(alpha))


def gelu(x: Operand, *, approximate: bool = False, dtype: ElementLike | None = None) -> Tensor:
    return apply("gelu", [as_tensor(x)], dtype, approximate=approximate)


def leaky_relu(
    x: Operand, alpha: float, *, negate_last: bool = False, dtype: ElementLike | None = None
) -> Tensor:
    return apply("leaky_relu", [as_tensor(x)], dtype, alpha=float(alpha), negate_last=negate_last)


# Conversions


def quantize(x: Operand, dtype: Quantized, *, rounding: Rounding | None = None) -> Tensor:
    return apply("quantize", [as_tensor(x)], dtype, rounding=rounding)


def dequantize(x: Tensor, dtype: ElementLike = "float32") -> Tensor:
    return apply("dequantize", [x], dtype)


def requantize(x: Tensor, dtype: Quantized) -> Tensor:
    return apply("requantize", [x], dtype)


def cast(
    x: Operand,
    dtype: ElementLike,
    *,
    overflow: Overflow | None = None,
    rounding: Rounding | None = None,
) -> Tensor:
    return apply("cast", [as_tensor(x)], dtype, overflow=overflow, rounding=rounding)


def bitcast(x: Operand, dtype: ElementLike) -> Tensor:
    return apply("bitcast", [as_tensor(x)], dtype)


def zero_point(low: Tensor, high: Tensor) -> Tensor:
    return apply("zero_point", [low, high], "int8")


def rescale(
    x: Operand,
    multipliers: Sizes,
    shifts: Sizes,
    *,
    input_zero_point: int | None = None,
    output_zero_point: int | None = None,
    double_round: bool = False,
    dtype: ElementLike | None = None,
) -> Tensor:
    return apply(
        "rescale",
        [as_tensor(x)],
        dtype,
        multipliers=_repeat(multipliers, 1),
        shifts=_repeat(shifts, 1),
        input_zero_point=input_zero_point,
        output_zero_point=output_zero_point,
        double_round=double_round,
    )


def table(x: Tensor, table: Operand) -> Tensor:
    """The result has the table's type, or int32 if that is interpolated."""
    entries = as_tensor(table)
    return apply("table", [x, entries], np.int32 if entries.shape == (513,) else entries.dtype)


# Shapes


def stack(tensors: Sequence[Operand], axis: int = 0, *, dtype: ElementLike | None = None) -> Tensor:
    return apply("stack", as_tensors(tensors), dtype, axis=axis)


def concat(
    tensors: Sequence[Operand], axis: int = 0, *, dtype: ElementLike | None = None
) -> Tensor:
    return apply("concat", as_tensors(tensors), dtype, axis=axis)


def reshape(x: Operand, shape: int | Sequence[int | None]) -> Tensor:
    """One size may be -1, for what is left."""
    return as_tensor(x).reshape(shape)


def transpose(x: Operand, permutation: Sequence[int] = ()) -> Tensor:
    """Without a permutation, reverses the axes."""
    return as_tensor(x).transpose(permutation)


def broadcast(x: Operand, shape: int | Sequence[int | None]) -> Tensor:
    return apply("broadcast", [as_tensor(x)], shape=as_shape(shape))


def slice(
    x: Operand, starts: Sequence[int], sizes: Sequence[int], strides: Sequence[int] | None = None
) -> Tensor:
    """Indexing a tensor does the same in NumPy's notation."""
    return apply("slice", [as_tensor(x)], starts=starts, sizes=sizes, strides=strides)


def pad(
    x: Operand,
    pads: Sequence[int],
    value: Operand | None = None,
    *,
    mode: Literal["constant", "reflect", "symmetric", "edge", "wrap"] | None = None,
) -> Tensor:
    """`pads` lists all the beginnings, then all the ends."""
    return apply("pad", as_tensors([x] if value is None else [x, value]), pads=pads, mode=mode)


def gather(x: Operand, indices: Operand, axis: int = 0, *, batch_dims: int | None = None) -> Tensor:
    return apply("gather", [as_tensor(x), as_tensor(indices)], axis=axis, batch_dims=batch_dims)


def gather_nd(x: Operand, indices: Operand, *, batch_dims: int | None = None) -> Tensor:
    return apply("gather_nd", [as_tensor(x), as_tensor(indices)], batch_dims=batch_dims)


def resize(
    kind: Literal["nearest", "bilinear"],
    x: Tensor,
    size: Sequence[int],
    *,
    align_corners: bool = False,
    half_pixel: bool = False,
) -> Tensor:
    """`size` is the new height and width."""
    shape = as_shape([*x.shape[:1], *size, *x.shape[3:]])
    return apply(
        f"resize {check_keyword(kind)}",
        [x],
        shape=shape,
        align_corners=align_corners,
        half_pixel=half_pixel,
    )


# Pools and reductions


def pool(
    kind: Literal["max", "average", "l2", "sum"],
    x: Tensor,
    window: Sizes,
    *,
    strides: Sizes | None = None,
    dilations: Sizes | None = None,
    pads: Sizes | None = None,
    layout: Layout | None = None,
    rounding: Literal["floor", "ceil"] | None = None,
    count_padding: bool = False,
    dtype: ElementLike | None = None,
) -> Tensor:
    """One number stands for all spatial axes. `pads` lists the beginnings, then the ends."""
    axes = x.ndim - 2
    return apply(
        f"pool {check_keyword(kind)}",
        [x],
        dtype,
        window=_repeat(window, axes),
        strides=_repeat(strides, axes),
        dilations=_repeat(dilations, axes),
        pads=_repeat(pads, 2 * axes),
        layout=layout,
        rounding=rounding,
        count_padding=count_padding,
    )


def reduce(
    kind: Literal["sum", "mean", "min", "max", "product"],
    x: Tensor,
    axes: Sizes | None = None,
    *,
    dtype: ElementLike | None = None,
) -> Tensor:
    """Drops `axes`, by default all."""
    reduced = range(x.ndim) if axes is None else _repeat(axes, 1)
    return apply(f"reduce {check_keyword(kind)}", [x], dtype, axes=reduced)


def arg_reduce(
    kind: Literal["min", "max"],
    x: Tensor,
    axis: int = -1,
    *,
    last: bool = False,
    dtype: ElementLike = "int32",
) -> Tensor:
    return apply(f"arg_reduce {check_keyword(kind)}", [x], dtype, axis=axis, last=last)


def softmax(
    x: Tensor, axis: int = -1, *, beta: float = 1.0, dtype: ElementLike | None = None
) -> Tensor:
    """A quantized result has by default the scale that the arithmetic assumes."""
    if dtype is None and isinstance(x.dtype, Quantized):
        storage = x.dtype.storage
        narrow = storage.itemsize == 1
        dtype = Quantized(storage, 2**-8 if narrow else 2**-15, np.iinfo(storage).min * narrow)
    return apply("softmax", [x], dtype, axis=axis, beta=float(beta))


def l2_normalize(
    x: Tensor, axis: int = -1, *, epsilon: float | None = None, dtype: ElementLike | None = None
) -> Tensor:
    """A quantized result has by default the scale that the arithmetic assumes."""
    if dtype is None and isinstance(x.dtype, Quantized):
        dtype = Quantized(x.dtype.storage, 2**-7, 128 * (x.dtype.storage.kind == "u"))
    return apply("l2_normalize", [x], dtype, axis=axis, epsilon=_real(epsilon))


# Convolutions and matrix products. Plain integers give at least int32 by default.


def _convolution(name: str) -> _Convolution:
    def op(
        x: Operand,
        weights: Operand,
        bias: Operand | None = None,
        *,
        strides: Sizes | None = None,
        dilations: Sizes | None = None,
        pads: Sizes | None = None,
        groups: int | None = None,
        layout: Layout | None = None,
        scaling: Scaling | None = None,
        dtype: ElementLike | None = None,
    ) -> Tensor:
        axes = (x.ndim if isinstance(x, Tensor) else np.ndim(x)) - 2
        return contract(
            name,
            x,
            weights,
            bias,
            dtype,
            strides=_repeat(strides, axes),
            dilations=_repeat(dilations, axes),
            pads=_repeat(pads, 2 * axes),
            groups=groups,
            layout=layout,
            scaling=scaling,
        )

    op.__name__ = op.__qualname__ = name
    return op


conv = _convolution("conv")
conv_transpose = _convolution("conv_transpose")


def matmul(
    x: Operand,
    y: Operand,
    bias: Operand | None = None,
    *,
    transpose_rhs: bool = False,
    scaling: Scaling | None = None,
    dtype: ElementLike | None = None,
) -> Tensor:
    return contract("matmul", x, y, bias, dtype, transpose_rhs=transpose_rhs, scaling=scaling)
