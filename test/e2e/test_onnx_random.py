"""Compares random ONNX graphs, float and QDQ, with ONNX Runtime.

As a script it runs any number of them: `test_onnx_random.py --count 2000 --target host`.
"""

import sys
from pathlib import Path

import numpy as np
import pytest
import random_onnx_steps  # noqa: F401 - Importing it adds its recipes.
import random_onnx_vision  # noqa: F401 - The same.
from harness import run_model
from onnx_models import save, supported_ops
from random_onnx_model import RandomGraph, Value
from random_onnx_ops import RECIPES
from random_search import search

# Networks are made of these, so they are drawn more often than the rest.
COMMON = "Conv ConvTranspose Gemm MatMul MaxPool AveragePool Resize Add Concat Pad Transpose"
LAYERS = [recipe for recipe in RECIPES if recipe.name in COMMON.split()]
CONV = next(recipe for recipe in RECIPES if recipe.name == "Conv")
ROUND = 2 * len(RECIPES)


def make_graph(seed: int) -> RandomGraph:
    """Seeds take turns at the recipes for their first op, and add up to seven. Odd ones are QDQ."""
    first = RECIPES[seed // 2 % len(RECIPES)]
    g = RandomGraph(seed, quantized=seed % 2 == 1 and first.name not in ("Scatter", "Upsample"))
    for _ in range(2000):
        if g.grow(first):
            break
        g.opset = g.draw_opset()
    else:
        raise AssertionError(f"ONNX Runtime takes no {first.name} that seed {seed} draws")
    # Most ops take any rank, and would crowd out those that need images.
    is_network = g.chance(0.4)
    while is_network and not g.grow(CONV):
        pass
    recipes = RECIPES + LAYERS * (12 if is_network else 3)
    for _ in range(g.between(1, 7 - is_network)):
        x = g.results[-1] if g.chance(0.8) else g.choice(g.inputs + g.results)
        fitting = [recipe for recipe in recipes if recipe.accepts(x)]
        any(g.grow(g.choice(fitting), x) for _ in range(4 if fitting else 0))
    return g


def find_fault(got: np.ndarray, want: Value) -> str | None:
    if (got.dtype, got.shape) != (want.data.dtype, want.data.shape):
        return f"got {got.dtype}{list(got.shape)}, expected {want.kind}{want.shape}"
    same = abs(got.astype(float) - want.data) <= want.error
    if same.all():
        return None
    at = tuple(int(i) for i in np.argwhere(~same)[0])
    values = f"got {got[at]}, expected {want.data[at]} ± {want.error:.2g}"
    return f"{(~same).sum()} of {same.size} differ; at {at} {values}"


def compare(seed: int, target: str, folder: Path) -> str | None:
    """Says how a graph's results differ from ONNX Runtime's, if they do."""
    g = make_graph(seed)
    model, expected = g.finish()
    title = f"seed {seed} (opset {g.opset})"
    try:
        results = run_model(save(model, folder), [v.data for v in g.inputs], len(expected), target)
    except AssertionError as error:
        return f"{title}: {error}"
    makers = {name: node.op_type for node in g.nodes for name in node.output}
    for got, want in zip(results, expected, strict=True):
        if fault := find_fault(got, want):
            return f"{title}: tensor {want.name}, of {makers[want.name]}: {fault}"
    return None


# The interpreter is quick, so it meets every recipe in both forms. Compiled code meets a sample.
QUICK_SEEDS = {
    "reference": range(ROUND),
    "host": range(ROUND, 2 * ROUND, 17),
    "aarch64-linux-gnu": range(2 * ROUND, 3 * ROUND, 11),
}


@pytest.mark.parametrize(
    ("target", "seed"), [(target, seed) for target, seeds in QUICK_SEEDS.items() for seed in seeds]
)
def test_random_graph(target, seed, tmp_path):
    assert compare(seed, target, tmp_path) is None


def test_every_supported_op_has_a_recipe():
    # ONNX Runtime lacks these, and a sequence is no tensor. Other tests have them.
    others = "CumProd Expm1 GeGLU Log1p SwiGLU"
    ops = {name for name in supported_ops() if "Sequence" not in name or name == "ReverseSequence"}
    assert {recipe.name for recipe in RECIPES} == ops - set(others.split())


@pytest.mark.parametrize("quantized", [False, True])
def test_a_slightly_wrong_graph_is_noticed(quantized, tmp_path):
    g = RandomGraph(0, quantized)
    while not g.grow(CONV, g.operand(g.data("float32", [1, 4, 9, 9]), is_input=1)):
        g.inputs, g.constants, g.results, g.nodes = [], [], [], []
    model, expected = g.finish()
    path, inputs = save(model, tmp_path), [value.data for value in g.inputs]
    for factor, differs in ((1, False), (1.002, True)):
        results = run_model(path, [x * np.float32(factor) for x in inputs], len(expected), "host")
        assert bool(find_fault(results[-1], expected[-1])) == differs


if __name__ == "__main__":
    sys.exit(search(compare, __doc__, ROUND))
