"""`--numerics exact` gives the same bits on the host and on every core, fused or not."""

import platform
import re

import numpy as np
import pytest
from cases import contraction, elementwise, pool, reduce
from graph import Graph
from harness import run_model, succeed

AARCH64 = "aarch64-linux-gnu"
CPUS = ["generic", "cortex-a55", "cortex-a76", "neoverse-v2"]
BUILDS = [[AARCH64, "--cpu", cpu] for cpu in CPUS] + [[AARCH64, "--no-fusion"]]
# The first x86-64 has no fused multiply-add.
HOSTS = [["host"]] + [["host", "--cpu", "x86-64"]] * (platform.machine() == "x86_64")


def contractions(g: Graph, element: str) -> None:
    for layer in contraction.CONVOLUTIONS[:3]:
        contraction.add_layer(g, "conv", layer, element, "channels_last", with_bias=True)
    contraction.matmul(g, element)
    # A long row of two activations is summed in parts, and its neighbours are fused with it.
    x, y = g.input(element, (3, 77)), g.input(element, (5, 77))
    squares = g.op("lw.mul {}", [x, x], element, x.data)
    product = g.op("lw.matmul {} transpose_rhs", [squares, y], element, np.zeros((3, 5)))
    g.output(g.op("lw.tanh {}", [product], element, product.data))
    g.output(g.op("lw.reduce sum {} axes = [1]", [squares], element, np.zeros(3)))


def sums(g: Graph, element: str) -> None:
    reduce.reduce_floats(g, element)
    window = pool.Window([3, 3], pads=[1, 1, 1, 1])
    for kind in ("average", "l2"):
        pool.pool_input(g, kind, element, (1, 5, 9, 6), window, "channels_last")


def get_bits(array: np.ndarray) -> np.ndarray:
    """Processors differ in which NaN they make."""
    return np.where(np.isnan(array), np.nan, array).astype(array.dtype).view(f"u{array.itemsize}")


@pytest.mark.parametrize("element", ["f32", "f16"])
@pytest.mark.parametrize("fill", [contractions, sums, elementwise.float_transcendentals])
def test_every_build_gives_the_same_bits(fill, element, tmp_path):
    g = Graph()
    fill(g, element)
    model, inputs = g.write(tmp_path), [value.data for value in g.inputs]
    first, *others = HOSTS + BUILDS
    expected = run_model(model, inputs, len(g.outputs), *first)
    for build in others:
        results = run_model(model, inputs, len(g.outputs), *build)
        for got, want, (value, _) in zip(results, expected, g.outputs, strict=True):
            np.testing.assert_array_equal(get_bits(got), get_bits(want), f"{build} {value.origin}")


@pytest.mark.parametrize("build", [*HOSTS, [AARCH64]], ids=" ".join)
@pytest.mark.parametrize("depth", [2, 32])
def test_a_product_joins_its_sum_with_one_rounding(build, depth, tmp_path):
    """The last product is 1 - 2^-26, which alone would round to 1, and the first is -1."""
    g = Graph()
    left, right = np.zeros((2, 1, depth), np.float32)
    left[0, [0, depth // 2]], right[0, [0, depth // 2]] = (-1, 1 + 2**-13), (1, 1 - 2**-13)
    operands = [g.input("f32", left), g.input("f32", right)]
    g.output(g.op("lw.matmul {} transpose_rhs", operands, "f32", [[-(2**-26)]]))
    g.check(tmp_path, *build)


@pytest.mark.parametrize("cpu", ["generic", "neoverse-v2"])
@pytest.mark.parametrize("layer", contraction.CONVOLUTIONS[1:3], ids=["pointwise", "depthwise"])
def test_float_contractions_use_fmla(layer, cpu, tmp_path):
    g = Graph()
    contraction.add_layer(g, "conv", layer, "f32", "channels_last", with_bias=False)
    assembly = succeed("compile", g.write(tmp_path), "--cpu", cpu, "--emit", "asm")
    assert re.search(r"\tfmla\tv\d+\.4s", assembly)
    assert "\tfadd\t" not in assembly
