"""Compares random ONNX graphs of open sizes with ONNX Runtime, each at four choices of sizes.

A graph may be refused, when it is compiled or called, but never wrong. As a script it runs any
number of them: `test_onnx_open_random.py --count 3000 --target host`.
"""

import sys
from collections import Counter
from functools import partial
from pathlib import Path

import pytest
import random_open_onnx
from harness import SANITIZED, run_model
from onnx_models import save
from random_open_onnx import OpenGraph
from random_search import search
from test_onnx_random import LAYERS, find_fault
from test_onnx_random import RECIPES as USUAL

if not SANITIZED:
    import lanewise as package

MOST_REFUSED = 0.05
RECIPES = USUAL + LAYERS * 4 + random_open_onnx.RECIPES * 12


def make_graph(seed: int) -> OpenGraph:
    g = OpenGraph(seed)
    rank = g.choice([1, 2, 2, 3, 3, 4, 4, 4])
    shape: list[int | str] = [g.between(1, 6) for _ in range(rank)]
    # An image's channels stay fixed, as its weights need.
    for axis in g.rng.permutation([a for a in range(rank) if (a, rank) != (1, 4)])[
        : g.between(1, 3)
    ]:
        shape[axis] = g.draw_size(is_batch=axis == 0 and rank > 2)
    tensors = [g.open_input(g.choice(["float32"] * 6 + ["int32", "uint8"]), shape)]
    count = g.between(1, 5)
    for _ in range(200):
        x = tensors[-1] if g.chance(0.8) else g.choice(tensors)
        fitting = [recipe for recipe in RECIPES if recipe.accepts(x)]
        if fitting and g.grow(g.choice(fitting), x):
            tensors.append(g.results[-1])
        if len(tensors) > count:
            break
    return g


def draw_shapes(g: OpenGraph) -> dict[str, list]:
    """A size is open with or without bounds."""
    sizes = {
        name: range(min(all_), max(all_) + 1) if g.chance(0.3) else None
        for name, all_ in g.sizes.items()
    }
    names = {x.name for x in g.inputs}
    return {
        name: [sizes.get(s, s) for s in shape]
        for name, shape in g.declared.items()
        if name in names
    }


class Refused(Exception):
    pass


def call_package(model, *inputs):
    results = model(*inputs)
    return results if isinstance(results, tuple) else [results]


def run_all(path: Path, shapes: dict[str, list], calls, target: str):
    """On the host, one object serves all calls. The tool compiles it anew, for its guard pages."""
    if target == "host" and not SANITIZED:
        try:
            model = package.compile(path, shapes=shapes)
            yield from (call_package(model, *inputs) for inputs, _ in calls)
        except package.Error as error:
            raise Refused(error) from None
        return

    def spell(size):
        return f"{size[0]}..{size[-1]}" if isinstance(size, range) else str(size or "?")

    flags = [f"--shape={name}={'x'.join(map(spell, shape))}" for name, shape in shapes.items()]
    for inputs, expected in calls:
        try:
            yield run_model(path, inputs, len(expected), target, *flags)
        except AssertionError as error:
            if "error: " not in str(error) or "bug in Lanewise" in str(error):
                raise
            raise Refused(error) from None


def compare(tally: Counter, seed: int, target: str, folder: Path) -> str | None:
    g = make_graph(seed)
    model, calls = g.finish_all()
    title = f"seed {seed} ({' '.join(node.op_type for node in g.nodes)})"
    tally["all"] += 1
    try:
        all_results = run_all(save(model, folder), draw_shapes(g), calls, target)
        for (inputs, expected), results in zip(calls, all_results, strict=True):
            for got, want in zip(results, expected, strict=True):
                if fault := find_fault(got, want):
                    return f"{title}: at {inputs[0].shape}, tensor {want.name}: {fault}"
    except Refused as refusal:
        # An error from a pass names an op of ours that no model has.
        if "'lwk." in str(refusal) or "bug in Lanewise" in str(refusal):
            return f"{title}: {refusal}"
        tally["refused"] += 1
        print(f"seed {seed} is refused: {str(refusal).strip()}", flush=True)
    except AssertionError as error:
        return f"{title}: {error}"
    return None


@pytest.mark.parametrize(
    ("target", "seeds"),
    [("reference", range(150)), ("host", range(150, 210)), ("aarch64-linux-gnu", range(210, 225))],
)
def test_random_graphs(target, seeds, tmp_path):
    tally = Counter()
    assert [fault for seed in seeds if (fault := compare(tally, seed, target, tmp_path))] == []
    # A small sample may stray from the mean.
    assert tally["refused"] <= 2 + MOST_REFUSED * len(seeds)


if __name__ == "__main__":
    counts = Counter()
    status = search(partial(compare, counts), __doc__, 3000)
    print(f"{counts['refused']} of {counts['all']} are refused")
    sys.exit(status or counts["refused"] > MOST_REFUSED * counts["all"])
