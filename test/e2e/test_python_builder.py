"""Builds graphs in Python, and compares their results with NumPy's."""

import inspect
import math
import operator
import re

import lanewise as lw
import numpy as np
import pytest
from harness import ROOT, difference
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_array_equal

rng = np.random.default_rng(0)
F, G = rng.uniform(-3, 3, (2, 2, 3)).astype(np.float32)
P = abs(F)
N, M = np.int8([[100, -100, 7], [-7, 0, 3]]), np.int8([[100, 3, 2], [2, 5, 1]])
IMAGE = rng.integers(-9, 9, (1, 4, 4, 2)).astype(np.float32)
WINDOWS = sliding_window_view(IMAGE, (2, 2), axis=(1, 2))
WEIGHTS = rng.integers(-3, 3, (3, 2, 2, 2)).astype(np.float32)
Q = lw.Quantized("int8", 0.5, -3)


def check(arrays, rows, tolerance=0.0):
    """`rows` takes a tensor for each array, and pairs results with what they must hold."""
    arrays = [item if isinstance(item, tuple) else (item, item.dtype) for item in arrays]
    inputs = [lw.input(f"x{i}", array.shape, dtype) for i, (array, dtype) in enumerate(arrays)]
    outputs, expected = zip(*rows(*inputs), strict=True)
    results = lw.compile(lw.Graph(inputs, outputs))(*(array for array, _ in arrays))
    for row, (got, want) in enumerate(zip(results, expected, strict=True)):
        assert outputs[row].shape == got.shape
        assert difference(got, np.asarray(want), tolerance) is None, f"row {row}"


def test_has_every_op():
    documented = re.findall(r"^### `lw\.(\w+)`", (ROOT / "docs/ops.md").read_text(), re.MULTILINE)
    # These take indices, graphs or a C function.
    others = "dynamic_broadcast dynamic_reshape dynamic_slice dynamic_update iota index"
    others += " if loop yield call constant"
    assert set(documented) == {name.rstrip("_") for name in lw.ops.__all__} | set(others.split())


def test_operators():
    floats = "add sub mul truediv floordiv lt le gt ge eq ne".split()
    integers = "and_ or_ xor lshift rshift pow".split()

    def rows(f, g, m):
        for function in (getattr(operator, name) for name in floats):
            yield from [(function(f, g), function(F, G)), (function(G, f), function(G, F))]
        for function in (getattr(operator, name) for name in integers):
            yield from [(function(m, 2), function(M, 2)), (function(3, m), function(3, M))]
        yield from [(-f, -F), (abs(f), P), (~m, ~M), (f * 1e-10 + 1, F * 1e-10 + 1)]
        yield m + lw.constant(np.int32(1000)), M + np.int32(1000)

    check([F, G, M], rows)


def test_exact_elementwise_ops():
    def rows(f, g, n, m):
        yield lw.add(n, m), np.clip(N + M.astype(int), -128, 127).astype(np.int8)
        yield lw.add(n, m, overflow="wrap"), N + M
        yield lw.sub(n, m, dtype="int16"), N - M.astype(np.int16)
        yield lw.mul(n, m, overflow="wrap"), N * M
        yield lw.rem(f, g), np.fmod(F, G)
        yield lw.div(n, m), np.trunc(N / M).astype(np.int8)
        yield lw.floor_div(n, m), N // M
        yield lw.min(f, g), np.minimum(F, G)
        yield lw.max(f, 0), np.maximum(F, 0)
        yield lw.prelu(f, g), np.where(F >= 0, F, F * G)
        yield lw.squared_difference(f, g), (F - G) ** 2
        yield lw.or_(lw.and_(n, m), lw.xor(n, lw.not_(m))), N & M | N ^ ~M
        yield lw.shift_right(lw.shift_left(n, 0), 1, round=True), (N + 1) >> 1
        yield lw.select(lw.compare("lt", f, g), 1, g), np.where(F < G, 1, G)
        yield lw.select([True, False, True], f, g), np.where([True, False, True], F, G)
        yield lw.clamp(f, -1, math.inf), np.maximum(F, -1)
        yield lw.leaky_relu(f, 0.25), np.where(F > 0, F, F / 4)
        yield lw.cast(f, "int32", rounding="ties_to_even"), np.rint(F).astype(np.int32)
        yield lw.bitcast(n, "uint8"), N.view(np.uint8)
        yield lw.zero_point(-lw.abs(f) - 1, lw.abs(f) * 4 + 4), np.full(F.shape, -77, np.int8)
        yield lw.rescale(n, 1 << 30, 31), (N + 1) >> 1
        yield lw.table(n, np.arange(127, -129, -1).astype(np.int8)), ~N
        for name in ("abs", "ceil", "floor", "reciprocal", "round"):
            yield getattr(lw, name)(f), getattr(np, name)(F)
        yield lw.neg(f), -F

    check([F, G, N, M], rows)


def test_inexact_ops():
    erf = np.vectorize(math.erf, [np.float32])

    def rows(f, p):
        for name in ("cos", "exp", "log", "sin", "sqrt", "tanh"):
            yield getattr(lw, name)(p), getattr(np, name)(P)
        yield lw.erf(f), erf(F)
        yield lw.gelu(f), F * (1 + erf(F / 2**0.5)) / 2
        yield lw.elu(f, 2), np.where(F < 0, 2 * np.expm1(F), F)
        yield lw.hard_swish(f), F * np.clip(F + 3, 0, 6) / 6
        yield lw.rsqrt(p), P**-0.5
        yield lw.pow(p, f), P**F
        yield lw.sigmoid(f), 1 / (1 + np.exp(-F))
        yield lw.softmax(f, beta=2), np.exp(2 * F) / np.exp(2 * F).sum(1, keepdims=True)
        yield lw.l2_normalize(f, 0), F / np.linalg.norm(F, axis=0)

    check([F, P], rows, 1e-5)


def test_shapes():
    def rows(f, g, image):
        yield lw.stack([f, g, F], axis=-1), np.stack([F, G, F], axis=-1)
        yield lw.concat([f, g], 1), np.concatenate([F, G], 1)
        yield lw.reshape(f, (3, -1)), F.reshape(3, -1)
        yield f.T, F.T
        yield lw.transpose(image, (0, -1, 1, 2)), IMAGE.transpose(0, 3, 1, 2)
        yield lw.broadcast(f, (2, 2, 3)), np.broadcast_to(F, (2, 2, 3))
        yield lw.slice(f, [0, 1], [2, 2]), F[:, 1:]
        for key in [np.s_[-1], np.s_[::-1, None, 1::2], np.s_[..., 0], np.s_[1, 2], np.s_[5:]]:
            yield f[key], F[key]
        yield lw.pad(f, [0, 1, 1, 0], 9), np.pad(F, [(0, 1), (1, 0)], constant_values=9)
        yield lw.pad(f, [0, 2, 0, 0], mode="edge"), np.pad(F, [(0, 0), (2, 0)], "edge")
        yield lw.gather(f, [2, 0], axis=1), F[:, [2, 0]]
        yield lw.gather_nd(f, [[1, 2], [0, 0]]), F[[1, 0], [2, 0]]
        yield lw.resize("nearest", image, (8, 4)), IMAGE.repeat(2, axis=1)
        yield lw.concat([f, np.zeros((0, 3))]), F

    check([F, G, IMAGE], rows)


def test_pools_reductions_and_products():
    def rows(image, n):
        yield lw.pool("max", image, 2), WINDOWS.max((4, 5))
        yield lw.pool("average", image, (2, 2), strides=2), WINDOWS.mean((4, 5))[:, ::2, ::2]
        yield lw.reduce("sum", image), IMAGE.sum()
        yield lw.reduce("max", image, (1, 2)), IMAGE.max((1, 2))
        yield lw.arg_reduce("min", n), N.argmin(-1).astype(np.int32)
        yield (
            lw.conv(image, WEIGHTS, [1, 1, 1]),
            np.einsum("nyxcij,oijc->nyxo", WINDOWS, WEIGHTS) + 1,
        )
        spread = np.einsum("nyxc,oijc->nyixjo", IMAGE, WEIGHTS).reshape(1, 8, 8, 3)
        yield lw.conv_transpose(image, WEIGHTS, strides=2), spread
        yield WEIGHTS[0, 0] @ image.transpose(0, 1, 3, 2), WEIGHTS[0, 0] @ IMAGE.swapaxes(2, 3)
        yield lw.matmul(n, M, transpose_rhs=True), N.astype(np.int32) @ M.T

    check([IMAGE, N], rows)


def test_quantized_types():
    real, wide = (N + np.float32(3)) / 2, lw.Quantized("int16", 0.25)
    rows_of = lw.Quantized("int8", [1, 2], axis=0)

    def rows(q, f):
        yield lw.dequantize(q), real
        yield lw.quantize(f, Q), (np.rint(F * 2) - 3).astype(np.int8)
        yield lw.requantize(q, wide), (real * 4).astype(np.int16)
        yield lw.max(q, 0), np.maximum(N, -3)
        # A number is real, and need not fit the tensor's own range.
        yield (
            lw.sub(q, 100, dtype=lw.Quantized("int8", 0.5, 127)),
            np.clip(N.astype(int) - 70, -128, 127).astype(np.int8),
        )
        yield lw.mul(q, -2, dtype=lw.Quantized("int8", 1)), -(N + 3)
        weights = lw.constant(M, rows_of)
        product = lw.matmul(q, weights.T, dtype=lw.Quantized("int8", 64))
        yield product, np.rint(real @ (M * [[1], [2]]).T / 64).astype(np.int8)
        yield lw.dequantize(weights.reshape(1, 2, 3)), np.float32([M * [[1], [2]]])

    check([(N, Q), F], rows)
    assert lw.softmax(lw.input("q", 4, Q)).dtype == lw.Quantized("int8", 1 / 256, -128)
    assert_array_equal(
        Q.quantize([0.25, -0.25, 1e38, -math.inf, math.nan]), [-2, -4, 127, -128, -3]
    )
    assert_array_equal(rows_of.dequantize(M), M * [[1], [2]])


def test_open_sizes_and_any_names():
    name, dtype = 'a "b"\\\né', lw.Quantized("uint8", [1, 2, 3], [4, 5, 6], axis=1)
    x = lw.input(name, (None, 3), dtype)
    y = lw.dequantize(x)[:, 1:].reshape(-1)
    model = lw.compile(lw.Graph(x, {"y": y}))
    assert model.inputs == (lw.Port(name, (None, 3), np.dtype("uint8"), dtype),)
    assert (y.shape, model.outputs[0].name) == ((None,), "y")
    assert_array_equal(
        model(**{name: M.view(np.uint8)}), ((M - [4, 5, 6]) * [1, 2, 3])[:, 1:].ravel()
    )


def test_an_error_cites_the_line_that_made_the_op():
    x = lw.input("x", (2, 3))
    with pytest.raises(lw.CompileError, match="broadcast") as caught:
        line = inspect.currentframe().f_lineno
        x + x.T
    assert (caught.value.diagnostics[0].file, caught.value.diagnostics[0].line) == (
        __file__,
        line + 1,
    )


X, BYTES = lw.input("x", (None, 3)), lw.input("x", 3, "int8")


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: lw.stack([X], axis=5), lw.CompileError, "axis 5"),
        (lambda: lw.pool("median", X, 2), lw.CompileError, "max, average"),
        (lambda: lw.pool("max %0", X, 2), ValueError, "choices"),
        (lambda: lw.stack([]), ValueError, "at least one"),
        (lambda: BYTES + 300, ValueError, "int8 cannot hold 300"),
        (lambda: BYTES * 0.5, ValueError, "int8 cannot hold 0.5"),
        (lambda: X + "1", TypeError, "cannot hold"),
        (lambda: X[0], IndexError, "open axis"),
        (lambda: X[:, 3], IndexError, "outside"),
        (lambda: X[:, 0, 0], IndexError, "too many"),
        (lambda: bool(X), TypeError, "select"),
        (lambda: lw.input("x", (-1, 3)), ValueError, "open one is None"),
        (lambda: lw.input("x", 1, complex), TypeError, "cannot hold"),
        (lambda: lw.Quantized("int8", 0), ValueError, "positive"),
        (lambda: lw.Quantized("int8", 1, 300), ValueError, "does not fit"),
        (lambda: lw.Quantized("int8", [1, 2]), ValueError, "axis"),
        (lambda: lw.Quantized("float32", 1), TypeError, "integers"),
        (lambda: lw.Graph([], X), ValueError, "'x', which is not among the inputs"),
        (lambda: lw.Graph([X, BYTES], X), ValueError, "2 inputs are named 'x'"),
        (lambda: lw.Graph(-X, X), ValueError, "not from lanewise.input"),
        (lambda: lw.Graph(X, [F]), TypeError, "Tensor objects"),
    ],
)
def test_refuses(build, error, message):
    with pytest.raises(error, match=message):
        build()


def test_numbers_beside_a_quantized_tensor_are_not_lost():
    z = lw.input("z", 3, lw.Quantized("int8", 0.1))
    ten = np.full(3, 100, np.int8)
    compared = lw.compile(lw.Graph(z, [z > np.array([9.9, 11, 1000]), z < math.inf]))(ten)
    assert [part.tolist() for part in compared] == [[True, False, False], [True] * 3]
    assert lw.compile(lw.Graph(z, z - np.array([0.3, 1, 5])))(ten).tolist() == [97, 90, 50]
    with pytest.raises(ValueError, match="one int8 scale cannot hold these values closely"):
        z + np.array([0.3, 0.3, 100])


def test_iterating():
    assert [row.shape for row in lw.input("a", (2, 3))] == [(3,), (3,)]
    with pytest.raises(TypeError, match="no fixed first axis"):
        list(lw.input("a", (None, 3)))
