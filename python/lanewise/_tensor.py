"""The values of a graph that is being built, and their operators."""

from __future__ import annotations

import inspect
import itertools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._types import (
    Element,
    ElementLike,
    Quantized,
    Shape,
    as_element,
    format_element,
    format_real,
    format_string,
    format_type,
    get_storage,
)

Attribute: TypeAlias = bool | int | float | str | Sequence[int] | None

_serials = itertools.count()


@dataclass(frozen=True)
class Op:
    """`lw.{head} {operands} {tail}`."""

    head: str
    operands: tuple[Tensor, ...]
    tail: str

    def format(self, operands: Sequence[str], result: str) -> str:
        if not operands:
            return f"lw.{self.head} {self.tail} -> {result}"
        types = ", ".join(operand._type for operand in self.operands)
        return f"lw.{self.head} {', '.join(operands)}{self.tail} : ({types}) -> {result}"


@dataclass(frozen=True, eq=False)
class Call:
    """A model inside a graph, as its `lw` text. Each of its results is a tensor."""

    text: str
    operands: tuple[Tensor, ...]
    result_types: tuple[str, ...]


@dataclass(frozen=True)
class Result:
    call: Call
    index: int

    @property
    def operands(self) -> tuple[Tensor, ...]:
        return self.call.operands


def call(
    text: str, operands: Sequence[Tensor], results: Sequence[tuple[Shape, Element]]
) -> list[Tensor]:
    whole = Call(text, tuple(operands), tuple(format_type(*result) for result in results))
    location = _locate_caller()
    return [Tensor(*result, Result(whole, i), location) for i, result in enumerate(results)]


def _locate_caller() -> str:
    """The line outside this package that is running, which diagnostics then cite."""
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    return f"{format_string(frame.f_code.co_filename)}:{frame.f_lineno}:1" if frame else "unknown"


def _operator(name: str, reflected: bool = False) -> Callable[[Tensor, Tensor | ArrayLike], Tensor]:
    def method(self: Tensor, other: Tensor | ArrayLike) -> Tensor:
        return binary(name, other, self) if reflected else binary(name, self, other)

    return method


def _comparison(predicate: str) -> Callable[[Tensor, Tensor | ArrayLike], Tensor]:
    return lambda self, other: compare(predicate, self, other)


class Tensor:
    """A value in a graph. It comes from `input`, `constant` or an op, and holds no data."""

    # NumPy then leaves `array + tensor` to the tensor.
    __array_ufunc__ = None

    def __init__(
        self, shape: Shape, dtype: Element, source: Op | Result | str, location: str
    ) -> None:
        self._shape, self._dtype, self._type = shape, dtype, format_type(shape, dtype)
        self._source, self._location, self._serial = source, location, next(_serials)

    @property
    def shape(self) -> Shape:
        """`None` is a size that each call chooses."""
        return self._shape

    @property
    def dtype(self) -> Element:
        return self._dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __repr__(self) -> str:
        return f"<lanewise.Tensor {self._type}>"

    def __bool__(self) -> NoReturn:
        raise TypeError("a tensor has no value while its graph is built; use lanewise.select")

    def __hash__(self) -> int:
        return self._serial

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", True)
    __floordiv__, __rfloordiv__ = _operator("floor_div"), _operator("floor_div", True)
    __pow__, __rpow__ = _operator("pow"), _operator("pow", True)
    __and__, __rand__ = _operator("and"), _operator("and", True)
    __or__, __ror__ = _operator("or"), _operator("or", True)
    __xor__, __rxor__ = _operator("xor"), _operator("xor", True)
    __lshift__, __rlshift__ = _operator("shift_left"), _operator("shift_left", True)
    __rshift__, __rrshift__ = _operator("shift_right"), _operator("shift_right", True)
    __lt__, __le__ = _comparison("lt"), _comparison("le")
    __gt__, __ge__ = _comparison("gt"), _comparison("ge")

    def __eq__(self, other: Tensor | ArrayLike) -> Tensor:  # type: ignore[override]
        return compare("eq", self, other)

    def __ne__(self, other: Tensor | ArrayLike) -> Tensor:  # type: ignore[override]
        return compare("ne", self, other)

    def __neg__(self) -> Tensor:
        return apply("neg", [self])

    def __abs__(self) -> Tensor:
        return apply("abs", [self])

    def __invert__(self) -> Tensor:
        return apply("not", [self])

    def __matmul__(self, other: Tensor | ArrayLike) -> Tensor:
        return contract("matmul", self, other)

    def __rmatmul__(self, other: Tensor | ArrayLike) -> Tensor:
        return contract("matmul", other, self)

    def __getitem__(self, key: object) -> Tensor:
        """NumPy's basic indexing: integers, slices, `...` and `None`."""
        items = list(key) if isinstance(key, tuple) else [key]
        used = sum(item is not None and item is not ... for item in items)
        gaps = [i for i, item in enumerate(items) if item is ...] or [len(items)]
        if used > self.ndim or len(gaps) > 1:
            raise IndexError(f"too many indices for a tensor of shape {self.shape}")
        items[gaps[0] : gaps[0] + 1] = [slice(None)] * (self.ndim - used)

        extents = iter(self.shape)
        runs, shape = [], []
        for item in items:
            if item is not None:
                runs.append(_select(item, next(extents)))
            if item is None or isinstance(item, slice):
                shape.append(1 if item is None else runs[-1][1])
        starts, sizes, strides = ([run[i] for run in runs] for i in range(3))
        part = apply("slice", [self], starts=starts, sizes=sizes, strides=strides)
        return part if shape == sizes else part.reshape(shape)

    def __iter__(self) -> Iterator[Tensor]:
        if not self.shape or self.shape[0] is None:
            raise TypeError(
                f"a tensor of shape {self.shape} has no fixed first axis to iterate over"
            )
        return (self[index] for index in range(self.shape[0]))

    def reshape(self, *shape: int | Sequence[int | None] | None) -> Tensor:
        """One size may be -1, for what is left: an open size if this tensor has one."""
        sizes = [size for item in shape for size in np.ravel(np.array(item, object))]
        if sizes.count(-1) == 1 and None not in self.shape and None not in sizes:
            known = math.prod(size for size in sizes if size != -1)
            sizes[sizes.index(-1)] = math.prod(s or 0 for s in self.shape) // (known or 1)
        result = as_shape([None if size == -1 else size for size in sizes])
        dtype = self.dtype
        if isinstance(dtype, Quantized) and dtype.axis is not None:
            # The scales stay with the axis that has as many elements before it, and in it.
            ends = list(itertools.accumulate((size or 1 for size in result), operator.mul))
            end = math.prod(size or 1 for size in self.shape[: dtype.axis + 1])
            axis = ends.index(end) if end in ends else dtype.axis
            dtype = Quantized(dtype.storage, dtype.scale, dtype.zero_point, axis)
        return apply("reshape", [self], dtype, result)

    def transpose(self, *permutation: int | Sequence[int]) -> Tensor:
        """Without a permutation, reverses the axes."""
        axes = [int(axis) for item in permutation for axis in np.ravel(item)]
        axes = [axis + self.ndim * (axis < 0) for axis in axes] or list(range(self.ndim))[::-1]
        dtype = self.dtype
        if isinstance(dtype, Quantized) and dtype.axis in axes:
            dtype = Quantized(dtype.storage, dtype.scale, dtype.zero_point, axes.index(dtype.axis))
        return apply("transpose", [self], dtype, permutation=axes)

    @property
    def T(self) -> Tensor:
        return self.transpose()


Operand: TypeAlias = Tensor | ArrayLike


def _select(item: Any, extent: int | None) -> tuple[int, int, int]:
    """The start, size and stride of one index."""
    if extent is None:
        if not isinstance(item, slice) or item != slice(None):
            raise IndexError("an open axis can only be taken whole")
        return 0, -1, 1
    if isinstance(item, slice):
        run = range(extent)[item]
        return run.start if run else 0, len(run), run.step
    if isinstance(item, bool):
        raise TypeError("a boolean is no index of a tensor")
    if not -extent <= operator.index(item) < extent:
        raise IndexError(f"index {item} is outside an axis of size {extent}")
    return item % extent, 1, 1


def as_shape(shape: int | Sequence[int | None]) -> Shape:
    sizes = [shape] if isinstance(shape, int) else shape
    result = tuple(None if size is None else operator.index(size) for size in sizes)
    if any(size is not None and size < 0 for size in result):
        raise ValueError(f"the shape {result} has a negative size; an open one is None")
    return result


def input(name: str, shape: int | Sequence[int | None], dtype: ElementLike = "float32") -> Tensor:
    """An input of a graph. A size of `None` is chosen by each call."""
    return Tensor(as_shape(shape), as_element(dtype), name, _locate_caller())


def _convert(values: NDArray[Any], storage: np.dtype[Any]) -> NDArray[Any]:
    if values.dtype.kind not in "biuf":
        raise TypeError(f"a constant cannot hold {values.dtype}")
    with np.errstate(invalid="ignore"):
        converted = values.astype(storage)
    if storage.kind != "f" and (converted != values).any():
        raise ValueError(f"{storage} cannot hold {values[converted != values].flat[0]}")
    return converted


def constant(values: ArrayLike, dtype: ElementLike | None = None) -> Tensor:
    """A constant. For a quantized type, integers are stored as they are, and floats quantized.

    Without `dtype`, it has its array's type, except that float64 becomes float32.
    """
    array = np.asarray(values)
    if dtype is None:
        dtype = np.float32 if array.dtype == np.float64 else array.dtype
    element = as_element(dtype)
    storage = get_storage(element)
    if isinstance(element, Quantized) and array.dtype.kind == "f":
        array = element.quantize(array)
    array = _convert(array, storage)
    if array.size == 0:
        data = ""
    elif storage.kind == "b":
        data = str(array.tolist()).lower()
    else:
        data = f'"0x{array.astype(storage.newbyteorder("<")).tobytes().hex()}"'
    op = Op("constant", (), f"dense<{data}> : {format_type(array.shape, storage)}")
    return Tensor(array.shape, element, op, _locate_caller())


def as_tensor(value: Operand, like: Element | None = None) -> Tensor:
    """Makes a constant of numbers, which are real values also beside a quantized tensor."""
    if isinstance(value, Tensor):
        return value
    return constant(np.asarray(value, np.float32) if isinstance(like, Quantized) else value, like)


def _find_first_type(values: Sequence[Operand]) -> Element | None:
    return next((value.dtype for value in values if isinstance(value, Tensor)), None)


def as_tensors(values: Sequence[Operand]) -> list[Tensor]:
    """Numbers take the type of the first tensor among `values`."""
    like = _find_first_type(values)
    return [as_tensor(value, like) for value in values]


def _find_lone_quantized(x: Operand, y: Operand) -> Quantized | None:
    """The type of a quantized tensor that stands beside numbers."""
    types = [value.dtype for value in (x, y) if isinstance(value, Tensor)]
    return types[0] if len(types) == 1 and isinstance(types[0], Quantized) else None


def _with_own_scale(value: Operand, like: Quantized, additive: bool) -> Tensor:
    """Quantizes numbers so that the largest just fits, unless that loses the others."""
    if isinstance(value, Tensor):
        return value
    real = np.asarray(value, np.float32)
    largest = np.abs(real).max(initial=0)
    if not largest:
        return constant(real, like)
    limits = np.iinfo(like.storage)
    middle = (limits.min + limits.max + 1) // 2
    own = Quantized(like.storage, largest / (limits.max - middle), middle)
    allowed = np.maximum(np.abs(real) / 100, np.min(like.scale) / 2 if additive else 0)
    if (np.abs(own.dequantize(own.quantize(real)) - real) > allowed).any():
        raise ValueError(
            f"one {like.storage} scale cannot hold these values closely; make them a constant of "
            "the type that you want, or dequantize the tensor"
        )
    return constant(real, own)


def check_keyword(word: str) -> str:
    if not (isinstance(word, str) and word.isascii() and word.isidentifier()):
        raise ValueError(f"{word!r} is none of this argument's choices")
    return word


def _format_attribute(name: str, value: Attribute) -> str:
    if value is None or isinstance(value, bool | np.bool_):
        return f" {name}" if value else ""
    if isinstance(value, str):
        return f" {name} = {check_keyword(value)}"
    if isinstance(value, float):
        return f" {name} = {format_real(value)}"
    if isinstance(value, int | np.integer):
        return f" {name} = {value}"
    return f" {name} = {[operator.index(item) for item in value]}"


def apply(
    head: str,
    operands: Sequence[Tensor],
    dtype: ElementLike | None = None,
    shape: Shape | None = None,
    **attributes: Attribute,
) -> Tensor:
    """Adds an op. The compiler checks it at once, and infers the shape unless that is given."""
    if not operands:
        raise ValueError(f"{head} needs at least one tensor")
    element = operands[0].dtype if dtype is None else as_element(dtype)
    tail = "".join(_format_attribute(*attribute) for attribute in attributes.items())
    op, location = Op(head, tuple(operands), tail), _locate_caller()
    names = [f"%{i}" for i in range(len(operands))]
    arguments = ", ".join(f"%{i}: {operand._type}" for i, operand in enumerate(operands))
    line = op.format(
        names, format_element(element) if shape is None else format_type(shape, element)
    )
    sizes = _native.infer_shape(arguments, f"{line} loc({location})")
    return Tensor(tuple(None if size < 0 else size for size in sizes), element, op, location)


def binary(
    name: str, x: Operand, y: Operand, dtype: ElementLike | None = None, **attributes: Attribute
) -> Tensor:
    if (like := _find_lone_quantized(x, y)) and name not in ("min", "max"):
        additive = name in ("add", "sub", "squared_difference")
        operands = [_with_own_scale(value, like, additive) for value in (x, y)]
    else:
        operands = as_tensors([x, y])
    first = x if isinstance(x, Tensor) else operands[1]
    integers = [t.dtype for t in operands if isinstance(t.dtype, np.dtype) and t.dtype.kind in "iu"]
    if dtype is None:
        dtype = np.result_type(*integers) if len(integers) == 2 else first.dtype
    return apply(name, operands, dtype, None, **attributes)


def compare(predicate: str, x: Operand, y: Operand) -> Tensor:
    """`predicate` is `eq`, `ne`, `lt`, `le`, `gt` or `ge`."""
    if _find_lone_quantized(x, y):
        x, y = (
            apply("dequantize", [v], np.float32) if isinstance(v, Tensor) else v for v in (x, y)
        )
    return apply(f"compare {check_keyword(predicate)}", as_tensors([x, y]), bool)


def contract(
    name: str,
    x: Operand,
    weights: Operand,
    bias: Operand | None = None,
    dtype: ElementLike | None = None,
    **attributes: Attribute,
) -> Tensor:
    values = [x, weights] if bias is None else [x, weights, bias]
    like = _find_first_type(values)
    # Among integers and quantized types, each operand has a type of its own.
    floats = isinstance(like, np.dtype) and like.kind == "f"
    operands = [as_tensor(value, like if floats else None) for value in values]
    if dtype is None and isinstance(operands[0].dtype, np.dtype) and operands[0].dtype.kind in "iu":
        dtype = np.promote_types(operands[0].dtype, np.int32)
    return apply(name, operands, dtype, None, **attributes)
