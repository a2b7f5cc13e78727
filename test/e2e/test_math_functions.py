"""The functions of upstream's `math` and `arith` that `lw` lacks, against NumPy in float64."""

import re

import numpy as np
import pytest
from graph import Graph
from harness import run_model
from test_transcendentals import sample

SPECIAL = np.float32([0, -0.0, 1, -1, 2, -8, 27, np.inf, -np.inf, np.nan, 1e-45, 3e38, 89, 1e-8])
UNARY = "acos acosh asin asinh atan atanh cbrt cosh exp2 log10 log2 sinh tan".split()
TARGETS = ["host", "aarch64-linux-gnu"]
ULPS = 8


def find_faults(g, exact, target, folder):
    """`exact` has the float64 result of each op, by its text."""
    element = g.inputs[0].element
    for text, values in exact.items():
        g.output(g.line(f"{text} : $type", element, values))
    results = run_model(g.write(folder), [x.data for x in g.inputs], len(exact), target)
    faults = []
    for (text, want), got in zip(exact.items(), results, strict=True):
        rounded = want.astype(got.dtype)
        allowed = (ULPS if element == "f32" else 1) * np.spacing(abs(rounded))
        good = (abs(got - want) <= allowed) | (got == rounded) | (np.isnan(got) & np.isnan(want))
        for at in np.flatnonzero(~good)[:3]:
            faults.append(f"{text} of {[x.data[at] for x in g.inputs]}: {got[at]}, not {want[at]}")
    return faults


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("element", ["f32", "f16"])
@np.errstate(all="ignore")
def test_functions_of_one_operand(element, target, tmp_path):
    g = Graph()
    near_one = 1 + g.rng.normal(0, 1e-4, 200)
    x = g.input(element, np.concatenate([sample(g.rng, 2000), SPECIAL, near_one, -near_one]))
    wide = x.data.astype(np.float64)
    exact = {f"math.{f} {x.name}": getattr(np, re.sub("^a", "arc", f))(wide) for f in UNARY}
    assert not find_faults(g, exact, target, tmp_path)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("element", ["f32", "f16"])
@np.errstate(all="ignore")
def test_functions_of_two_operands(element, target, tmp_path):
    g = Graph()
    x, y = (
        g.input(element, np.concatenate([sample(g.rng, 1000), special.ravel()]))
        for special in np.meshgrid(SPECIAL, SPECIAL)
    )
    a, b = x.data.astype(np.float64), y.data.astype(np.float64)
    both = f"{x.name}, {y.name}"
    exact = {f"math.atan2 {both}": np.arctan2(a, b), f"arith.remf {both}": np.fmod(a, b)}
    assert not find_faults(g, exact, target, tmp_path)


@pytest.mark.parametrize("target", TARGETS)
def test_powers_of_two_are_exact(target, tmp_path):
    g = Graph()
    exponents = np.arange(-149.0, 128)
    x, y = g.input("f32", exponents), g.input("f32", 2**exponents)
    g.output(g.line(f"math.exp2 {x.name} : $type", "f32", y.data))
    g.output(g.line(f"math.log2 {y.name} : $type", "f32", x.data))
    g.check(tmp_path, target)
