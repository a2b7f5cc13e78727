"""Compares random TFLite models with LiteRT's reference kernels.

As a script it runs any number of them: `test_litert.py --count 5000 --target host`.
"""

import sys
from pathlib import Path

import pytest
import random_indexing_ops
import random_ops
from harness import difference, run_model
from random_model import RandomModel
from random_search import search

RECIPES = random_ops.RECIPES + random_indexing_ops.RECIPES


def make_model(seed: int, recipes=RECIPES) -> RandomModel:
    """Seeds take turns at the recipes for their first op; odd ones add up to seven more."""
    model = RandomModel(seed)
    while not model.grow(recipes[seed // 2 % len(recipes)]):
        pass
    for _ in range(model.between(1, 7) if seed % 2 else 0):
        x = model.results[-1] if model.chance(0.7) else model.choice(model.inputs + model.results)
        # Most ops take any rank, and would crowd out those that need images.
        fitting = [recipe for recipe in recipes if recipe.accepts(x)]
        fitting += 3 * [recipe for recipe in fitting if len(recipe.ranks) == 1]
        if fitting:
            model.grow(model.choice(fitting), x)
    return model


def compare(seed: int, target: str, folder: Path, recipes=RECIPES) -> str | None:
    """Says how a model's results differ from LiteRT's, if they do."""
    model = make_model(seed, recipes)
    expected = model.finish()
    path = folder / "model.tflite"
    path.write_bytes(model.graph.serialize())
    title = f"seed {seed} ({model.inputs[0].kind}: {' '.join(model.op_names)})"
    inputs = [value.data for value in model.inputs]
    try:
        results = run_model(path, inputs, len(expected), target, "--match", "litert-2")
    except AssertionError as error:
        return f"{title}: {error}"
    for got, want in zip(results, expected, strict=True):
        if fault := difference(got, want.data, want.tolerance):
            return f"{title}: tensor t{want.index}: {fault}"
    return None


# The interpreter is quick, so it meets every recipe twice. Compiled code meets a sample.
ROUND = 2 * len(RECIPES)
QUICK_SEEDS = {
    "reference": range(ROUND),
    "host": range(ROUND + 1, 2 * ROUND, 14),
    "aarch64-linux-gnu": range(2 * ROUND + 1, 3 * ROUND, 6),
}


@pytest.mark.parametrize(
    ("target", "seed"), [(target, seed) for target, seeds in QUICK_SEEDS.items() for seed in seeds]
)
def test_random_model(target, seed, tmp_path):
    assert compare(seed, target, tmp_path) is None


# Ratios and tables whose precision shows in 16 bits, and byte tails that LLVM finds hard.
@pytest.mark.parametrize("seed", [914, 1151, 1441, 2259, 2471, 2495, 3137, 3595, 4107, 4319, 4963])
def test_rare_model(target, seed, tmp_path):
    assert compare(seed, target, tmp_path, random_ops.RECIPES) is None


if __name__ == "__main__":
    sys.exit(search(compare, __doc__, ROUND))
