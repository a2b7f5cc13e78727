"""Graphs so large that the compiler takes its simpler ways, and what they cost."""

import re

import numpy as np
import pytest
from graph import Graph
from harness import succeed

from bench.scaling import FORMS, measure

TARGETS = ["host", "aarch64-linux-gnu"]


def wrapping(g: Graph, op: str, function, a, b):
    expected = function(a.data, b.data)
    return g.op(f"lw.{op} {{}} overflow = wrap", [a, b], "i32", expected, open_axes=a.open_axes)


@pytest.mark.parametrize("target", TARGETS)
def test_hundreds_of_tensors_alive_at_once(tmp_path, target):
    """Tensors of three sizes come and go in random order, so that gaps split and join."""
    g = Graph()
    pools = [[g.input("i32", (size,)) for _ in range(2)] for size in (5, 40, 100)]
    peak = 0
    for step in range(1600):
        pool = pools[g.rng.integers(3)]
        if len(pool) < 5 or g.rng.random() < (0.9 if step < 800 else 0.3):
            pool.append(wrapping(g, "add", np.add, pool[-1], pool[-2]))
        else:
            leaving = pool.pop(g.rng.integers(2, len(pool) - 2))
            pool.append(wrapping(g, "sub", np.subtract, pool.pop(), leaving))
        alive = sum(-(-p[0].data.nbytes // 64) * 64 * len(p) for p in pools)
        peak = max(peak, alive)
    for pool in pools:
        g.output(g.op("lw.stack {} axis = 0", pool, "i32", np.stack([v.data for v in pool])))
    g.check(tmp_path, target, "--no-fusion")
    if target == "host":
        report = succeed("check", tmp_path / "model.mlir", "--no-fusion")
        assert int(re.search(r"workspace +(\d+)", report)[1]) <= 1.2 * peak


@pytest.mark.parametrize("target", TARGETS)
def test_long_chain_of_open_sizes(tmp_path, target):
    g = Graph()
    values = [g.input("i32", (3, 5), [0]) for _ in range(2)]
    for _ in range(600):
        values.append(wrapping(g, "add", np.add, *values[-2:]))
    g.output(values[-1])
    g.check(tmp_path, target, "--no-fusion", *["--profile", "--threads"] * (target != "host"))


def test_tensor_with_over_a_thousand_uses(tmp_path):
    g = Graph()
    x, y = g.input("i32", (7,)), g.input("i32", (7,))
    shared = g.op("lw.reduce max {} axes = [0]", [y], "i32", y.data.max())
    for _ in range(1100):
        x = wrapping(g, "add", np.add, wrapping(g, "add", np.add, x, y), shared)
    g.output(g.op("lw.stack {} axis = 1", [x, y] * 550, "i32", np.stack([x.data, y.data] * 550, 1)))
    g.check(tmp_path, "aarch64-linux-gnu")


@pytest.mark.long
@pytest.mark.parametrize("form", FORMS)
def test_cost_grows_linearly(form):
    """For a stack, docs/limits.md claims that only up to a thousand inputs."""
    counts = (100, 1000) if form == "stack" else (1000, 10_000)
    small, large = (measure(FORMS[form](count)) for count in counts)
    assert large.seconds <= 15 * small.seconds
    assert large.peak_bytes <= 10 * small.peak_bytes
