"""Element types, and how `lw` text spells them."""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Shape: TypeAlias = tuple[int | None, ...]


@dataclass(frozen=True, init=False)
class Quantized:
    """Integers that stand for `scale * (stored - zero_point)`.

    With `axis`, there is a scale, and a zero point or one for all, for each index along it.
    """

    storage: np.dtype[Any]
    scale: float | tuple[float, ...]
    zero_point: int | tuple[int, ...]
    axis: int | None

    def __init__(
        self,
        storage: DTypeLike,
        scale: ArrayLike,
        zero_point: ArrayLike = 0,
        axis: int | None = None,
    ) -> None:
        storage = np.dtype(storage).newbyteorder("=")
        scales, zero_points = np.asarray(scale, np.float32), np.asarray(zero_point)
        if storage.kind not in "iu" or zero_points.dtype.kind not in "iu":
            raise TypeError("the storage and the zero point of a quantized type are integers")
        if scales.ndim != (axis is not None) or zero_points.shape not in ((), scales.shape):
            raise ValueError("there is one scale and zero point, or with an axis a list of each")
        if not (np.isfinite(scales) & (scales > 0)).all():
            raise ValueError(f"a scale must be positive and finite as a float32, not {scale!r}")
        if (zero_points.astype(storage) != zero_points).any():
            raise ValueError(f"the zero point {zero_point!r} does not fit {storage}")
        if axis is not None and operator.index(axis) < 0:
            raise ValueError("the axis of a quantized type counts from the front")

        def freeze(values: NDArray[Any]) -> Any:
            return values.item() if axis is None else tuple(values.tolist())

        object.__setattr__(self, "storage", storage)
        object.__setattr__(self, "scale", freeze(scales))
        object.__setattr__(self, "zero_point", freeze(np.broadcast_to(zero_points, scales.shape)))
        object.__setattr__(self, "axis", axis)

    def _align(self, rank: int) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        shape = [] if self.axis is None else [-1] + [1] * (rank - 1 - self.axis)
        scale, zero_point = np.array(self.scale, np.float32), np.array(self.zero_point, np.int64)
        return scale.reshape(shape), zero_point.reshape(shape)

    def quantize(self, values: ArrayLike) -> NDArray[Any]:
        """The stored integers for real values, as the op `quantize` gives them."""
        real = np.asarray(values, np.float32)
        scale, zero_point = self._align(real.ndim)
        with np.errstate(over="ignore"):
            steps = np.nan_to_num(real / scale).astype(np.float64)
        stored = np.trunc(steps + np.copysign(0.5, steps)) + zero_point
        limits = np.iinfo(self.storage)
        return np.asarray(np.clip(stored, limits.min, limits.max)).astype(self.storage)

    def dequantize(self, stored: ArrayLike) -> NDArray[np.float32]:
        """The real values of stored integers."""
        integers = np.asarray(stored)
        scale, zero_point = self._align(integers.ndim)
        return np.asarray((integers - zero_point).astype(np.float32) * scale)


Element: TypeAlias = np.dtype[Any] | Quantized
ElementLike: TypeAlias = DTypeLike | Quantized


def as_element(dtype: ElementLike) -> Element:
    if isinstance(dtype, Quantized):
        return dtype
    plain = np.dtype(dtype).newbyteorder("=")
    if plain.kind not in "biuf":
        raise TypeError(f"a tensor cannot hold {plain}")
    return plain


def get_storage(element: Element) -> np.dtype[Any]:
    return element.storage if isinstance(element, Quantized) else element


def format_real(value: float) -> str:
    if not math.isfinite(value):
        return "0x" + struct.pack(">d", value).hex()
    # MLIR wants a point in every real.
    mantissa, e, exponent = repr(float(value)).partition("e")
    return mantissa + ("" if "." in mantissa else ".0") + e + exponent


def format_string(text: str) -> str:
    data = text.encode(errors="surrogateescape")
    return (
        '"'
        + "".join(chr(c) if 32 <= c < 127 and c not in b'"\\' else f"\\{c:02X}" for c in data)
        + '"'
    )


def format_element(element: Element) -> str:
    if not isinstance(element, Quantized):
        prefix = {"f": "f", "u": "ui"}.get(element.kind, "i")
        return "i1" if element.kind == "b" else f"{prefix}{8 * element.itemsize}"
    storage = f"{element.storage.kind}{8 * element.storage.itemsize}:f32"
    scales, zero_points = np.ravel(element.scale), np.ravel(element.zero_point)
    pairs = ", ".join(f"{format_real(s)}:{z}" for s, z in zip(scales, zero_points, strict=True))
    if element.axis is None:
        return f"!quant.uniform<{storage}, {pairs}>"
    return f"!quant.uniform<{storage}:{element.axis}, {{{pairs}}}>"


def format_type(shape: Sequence[int | None], element: Element) -> str:
    sizes = "".join("?x" if size is None else f"{size}x" for size in shape)
    return f"tensor<{sizes}{format_element(element)}>"
