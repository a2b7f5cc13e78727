"""Runs the code that the arithmetic search emits on every input, for seeded scales."""

import numpy as np
import pytest
import quantized
from graph import Graph, Quant, dtype_of

AARCH64 = "aarch64-linux-gnu"
BUILDS = {
    "a55": [AARCH64, "--cpu", "cortex-a55"],
    "n1": [AARCH64, "--cpu", "neoverse-n1"],
    "fast": [AARCH64, "--cpu", "neoverse-n1", "--numerics", "fast"],
    "host": ["host"],
}
SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(1, 20))]


@pytest.fixture(params=SEEDS)
def g(request):
    return Graph(np.random.default_rng(request.param))


def check(g, build, folder):
    if build == "fast":
        g.outputs = [(value, 1) for value, _ in g.outputs]
    g.check(folder, *BUILDS[build])


def every_value(storage):
    limits = np.iinfo(dtype_of(storage))
    return np.arange(limits.min, limits.max + 1)


def random_type(g, storage, scale):
    """Zero points are often at an end of the range, as after a ReLU."""
    values = every_value(storage)
    zero_point = g.rng.choice([values[0], values[values.size // 2], *g.rng.choice(values, 3)])
    return Quant(storage, float(scale), 0 if storage == "i16" else int(zero_point))


def ratios(g):
    """Of the second scale, and of the result's, to the first: usual, extreme and round."""
    yield from 2 ** g.rng.uniform(-1.5, 1.5, (6, 2))
    yield from 2 ** g.rng.uniform(-9, 9, (4, 2))
    yield from [(1, 1), (1, 2), (0.5, 0.25), (1, 2**-8)]


def multiply(a, b, result):
    ratio = np.float32(a.element.scale) * np.float32(b.element.scale) / np.float32(result.scale)
    product = quantized.rescale(quantized.centered(a) * quantized.centered(b), float(ratio))
    return quantized.saturate(product + result.zero_point, result)


@pytest.mark.parametrize("build", ["n1", "fast"])
@pytest.mark.parametrize("broadcast", [False, True], ids=["dense", "broadcast"])
@pytest.mark.parametrize("op", ["add", "sub", "mul"])
def test_all_pairs(g, op, broadcast, build, tmp_path):
    for second, result in ratios(g):
        storage, scale = g.rng.choice(["i8", "ui8"]), 2 ** g.rng.uniform(-7, -3)
        xs, ys = np.meshgrid(every_value(storage), every_value(storage), indexing="ij")
        a = g.input(random_type(g, storage, scale), xs)
        b = g.input(random_type(g, storage, scale * second), ys[0] if broadcast else ys)
        if op == "mul":
            element = random_type(g, storage, 100 * scale * scale * second * result)
            expected = multiply(a, b, element)
        else:
            element = random_type(g, storage, scale * result)
            expected = quantized.add(a, b, element, 1 if op == "add" else -1)
        g.output(g.op(f"lw.{op} {{}}", [a, b], element, expected))
    check(g, build, tmp_path)


@pytest.mark.parametrize("build", BUILDS)
def test_int16_sums(g, build, tmp_path):
    for second, result in ratios(g):
        a = g.input(Quant("i16", 1e-4), every_value("i16"))
        b = g.input(Quant("i16", 1e-4 * second), a.data.shape)
        element = Quant("i16", 1e-4 * result)
        g.output(g.op("lw.add {}", [a, b], element, quantized.add(a, b, element)))
    check(g, build, tmp_path)


@pytest.mark.parametrize("build", BUILDS)
def test_requantize(g, build, tmp_path):
    for _, ratio in ratios(g):
        storage = g.rng.choice(["i8", "ui8", "i16"])
        x = g.input(random_type(g, storage, 0.02), every_value(storage))
        steps = 200 if storage == "i16" else 1
        element = random_type(g, g.rng.choice(["i8", "ui8"]), 0.02 * ratio * steps)
        factor = quantized.scale_of(x.element) / quantized.scale_of(element)
        expected = quantized.rescale(quantized.centered(x), factor) + element.zero_point
        g.output(g.op("lw.requantize {}", [x], element, quantized.saturate(expected, element)))
    check(g, build, tmp_path)


@pytest.mark.parametrize("build", BUILDS)
def test_float_chains(g, build, tmp_path):
    """Curves, and lines with a slope for each channel."""
    for gain, ratio in ratios(g):
        storage = g.rng.choice(["i8", "ui8"])
        x = g.input(random_type(g, storage, 0.02), np.tile(every_value(storage), (3, 1)).T)
        real = g.op("lw.dequantize {}", [x], "f32", quantized.dequantize(x))
        factor = real
        if g.rng.random() < 0.5:
            gains = (gain * g.rng.normal(size=3)).astype(np.float32)
            factor = g.line(
                f'arith.constant dense<"0x{gains.tobytes().hex()}"> : $type', "f32", gains
            )
        product = g.op("lw.mul {}", [real, factor], "f32", real.data * factor.data)
        element = random_type(g, g.rng.choice(["i8", "ui8"]), 0.05 * ratio)
        g.output(
            g.op("lw.quantize {}", [product], element, quantized.quantize(product.data, element))
        )
    check(g, build, tmp_path)


@pytest.mark.parametrize("build", ["a55", "n1"])
def test_sigmoid(g, build, tmp_path):
    """From gentle to steep, which takes each kind of segments and of table."""
    for scale in 2 ** np.arange(-5, -1.5, 0.25):
        x = g.input(random_type(g, "i8", scale), every_value("i8"))
        real = 1 / (1 + np.exp(-quantized.dequantize(x).astype(np.float64)).astype(np.float32))
        element = Quant("i8", 1 / 256, -128)
        g.output(g.op("lw.sigmoid {}", [x], element, quantized.quantize(real, element)))
    check(g, build, tmp_path)


@pytest.mark.parametrize("build", BUILDS)
def test_quantize_around_every_step(g, build, tmp_path):
    for _, ratio in ratios(g):
        element = random_type(g, g.rng.choice(["i8", "ui8", "i16"]), ratio / 16)
        reach = 33000 if element.storage == "i16" else 260
        steps = ((np.arange(-reach, reach) + 0.5) * quantized.scale_of(element)).astype(np.float32)
        around = (steps.view(np.int32)[:, None] + np.arange(-2, 3, dtype=np.int32)).view(np.float32)
        x = g.input("f32", np.append(around, [0, np.nan, np.inf, -np.inf, 1e30, -1e30, 1e-42]))
        g.output(g.op("lw.quantize {}", [x], element, quantized.quantize(x.data, element)))
    check(g, build, tmp_path)


@pytest.mark.parametrize("build", ["n1", "host"])
@pytest.mark.parametrize("storage", ["i8", "ui8"])
def test_averages_of_every_sum(storage, build, tmp_path):
    g, lowest = Graph(), every_value(storage)[0]
    for count in [2, 3, 4, 6, 8, 9, 25, 49, 64, 130]:
        above = np.arange(255 * count + 1)
        cells = lowest + (above + np.arange(count)[:, None]) // count
        x = g.input(Quant(storage, 0.1), cells[None])
        expected = quantized.divide_away(cells.sum(axis=0), count)[None, None]
        g.output(g.op(f"lw.pool average {{}} window = [{count}]", [x], x.element, expected))
    check(g, build, tmp_path)
