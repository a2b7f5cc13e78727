"""The sizes, weights and inputs of the seeded models, in either format."""

import numpy as np

from ..workload import Array

TOKENS, WIDTH, HEADS, INNER = 128, 384, 12, 1536
CHANNELS, SIDE = 64, 56
# The scale and zero point of each activation of the block. All but `second` follow a ReLU.
BLOCK_QUANTIZATION = {
    "input": (0.016, -128),
    "first": (0.018, -128),
    "second": (0.035, 3),
    "output": (0.022, -128),
}


def normal(rng: np.random.Generator, deviation: float, *shape: int) -> Array:
    return rng.normal(0, deviation, shape).astype(np.float32)


def layer_parameters() -> tuple[Array, dict[str, tuple[Array, Array]]]:
    """Return the layer's input, and the weights and bias of each of its steps."""
    rng = np.random.default_rng(1)
    sizes = dict.fromkeys(["query", "key", "value", "merge"], (WIDTH, WIDTH))
    sizes |= {"widen": (WIDTH, INNER), "narrow": (INNER, WIDTH)}
    steps = {s: (normal(rng, k**-0.5, k, n), normal(rng, 0.1, n)) for s, (k, n) in sizes.items()}
    for step in ("norm1", "norm2"):
        steps[step] = 1 + normal(rng, 0.1, WIDTH), normal(rng, 0.1, WIDTH)
    return normal(rng, 1, 1, TOKENS, WIDTH), steps


def block_parameters() -> tuple[Array, dict[str, tuple[Array, Array]]]:
    """Return the block's input, and the weights and bias of each convolution."""
    rng = np.random.default_rng(2)
    deviation = (2 / (9 * CHANNELS)) ** 0.5
    steps = {
        step: (normal(rng, deviation, CHANNELS, CHANNELS, 3, 3), normal(rng, 0.1, CHANNELS))
        for step in ("first", "second")
    }
    return np.maximum(normal(rng, 1, 1, CHANNELS, SIDE, SIDE), 0), steps


def quantize(values: Array, scale: float | Array, zero: int = 0) -> Array:
    return np.asarray(np.clip(np.rint(values / scale) + zero, -128, 127), np.int8)


def quantize_weights(weights: Array) -> tuple[Array, Array]:
    """Return symmetric int8 weights, and a scale for each index of their first axis."""
    scales = abs(weights).max(tuple(range(1, weights.ndim)), keepdims=True) / np.float32(127)
    return quantize(weights, scales), scales.ravel()
