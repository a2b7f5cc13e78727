"""Compares random TFLite models with LiteRT's reference kernels.

As a script it runs any number of them: `test_litert.py --count 5000 --target host`.
"""

import argparse
import contextlib
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from harness import TARGETS, difference, run_model
from random_model import RandomModel
from random_ops import RECIPES


def make_model(seed: int) -> RandomModel:
    """Seeds take turns at the recipes for their first op; odd ones add up to seven more."""
    model = RandomModel(seed)
    while not model.grow(RECIPES[seed // 2 % len(RECIPES)]):
        pass
    for _ in range(model.between(1, 7) if seed % 2 else 0):
        x = model.results[-1] if model.chance(0.7) else model.choice(model.inputs + model.results)
        # Most ops take any rank, and would crowd out those that need images.
        fitting = [recipe for recipe in RECIPES if recipe.accepts(x)]
        fitting += 3 * [recipe for recipe in fitting if len(recipe.ranks) == 1]
        if fitting:
            model.grow(model.choice(fitting), x)
    return model


def compare(seed: int, target: str, folder: Path) -> str | None:
    """Says how a model's results differ from LiteRT's, if they do."""
    model = make_model(seed)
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
    assert compare(seed, target, tmp_path) is None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=ROUND)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--target", choices=TARGETS, default="aarch64-linux-gnu")
    parser.add_argument("--keep", type=Path, help="a folder for the models that differ")
    arguments = parser.parse_args()

    faults = compared = 0
    with contextlib.suppress(KeyboardInterrupt):
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.count):
            with tempfile.TemporaryDirectory() as folder:
                if fault := compare(seed, arguments.target, Path(folder)):
                    faults += 1
                    print(fault, flush=True)
                    if arguments.keep:
                        shutil.copytree(folder, arguments.keep / str(seed), dirs_exist_ok=True)
            compared += 1
    print(f"{faults} of {compared} models differ on {arguments.target}")
    return 1 if faults or compared < arguments.count else 0


if __name__ == "__main__":
    sys.exit(main())
