"""LiteRT's fixed-point arithmetic in NumPy, for expected values. See docs/numerics.md."""

import math

import numpy as np
from graph import Element, Quant, Value, dtype_of


def saturate(values: np.ndarray, element: Element) -> np.ndarray:
    limits = np.iinfo(dtype_of(element))
    return np.clip(values, limits.min, limits.max).astype(limits.dtype)


def round_away(values: np.ndarray) -> np.ndarray:
    """Exact for float32 values."""
    wide = np.asarray(values, np.float64)
    return np.trunc(wide + np.copysign(0.5, wide))


def divide_away(total: np.ndarray, count) -> np.ndarray:
    """The integer quotient, rounded to nearest with ties away from zero."""
    return np.sign(total) * ((abs(total) + count // 2) // count)


def rescale(values: np.ndarray, ratio: float) -> np.ndarray:
    """Multiplies int64 values by `ratio`, rounding twice."""
    fraction, exponent = math.frexp(ratio)
    multiplier = math.floor(fraction * 2**31 + 0.5)
    if multiplier == 2**31:
        multiplier, exponent = 2**30, exponent + 1
    if exponent < -31:
        return np.zeros_like(values)
    high = ((values << max(exponent, 0)) * multiplier + 2**30) >> 31
    return divide_away(high, 2 ** max(-exponent, 0))


def scale_of(element: Quant) -> float:
    return float(np.float32(element.scale))


def centered(value: Value) -> np.ndarray:
    return value.data.astype(np.int64) - value.element.zero_point


def dequantize(value: Value) -> np.ndarray:
    return centered(value).astype(np.float32) * np.float32(value.element.scale)


def quantize(real: np.ndarray, element: Quant) -> np.ndarray:
    steps = round_away(np.asarray(real, np.float32) / np.float32(element.scale))
    return saturate(np.nan_to_num(steps) + element.zero_point, element)


def add(a: Value, b: Value, result: Quant, sign: int = 1) -> np.ndarray:
    """The sum, or with a `sign` of -1 the difference."""
    shift = 20 if a.data.itemsize == b.data.itemsize == 1 else 15
    common = 2 * max(scale_of(a.element), scale_of(b.element))
    u, v = (rescale(centered(x) << shift, scale_of(x.element) / common) for x in (a, b))
    total = rescale(u + sign * v, common / (2**shift * scale_of(result)))
    return saturate(total + result.zero_point, result)
