"""Holds the f32 transcendentals to the bounds in docs/numerics.md, against float64."""

import re

import numpy as np
import pytest
from cases.elementwise import TRANSCENDENTALS
from graph import Graph
from harness import ROOT, run_model

ROW = re.compile(r"^\| `(\w+)( approximate)?` \| ([\d.]+) \| (\S+) \|", re.MULTILINE)
BOUNDS = {
    name + flag: (float(ulps), float(absolute))
    for name, flag, ulps, absolute in ROW.findall((ROOT / "docs/numerics.md").read_text())
}


def sample(rng: np.random.Generator, count: int) -> np.ndarray:
    """Floats of every magnitude, and more of them where the functions bend."""
    anywhere = rng.integers(0, 2**32, count, np.uint32).view(np.float32)
    near_zero = [rng.uniform(-limit, limit, count) for limit in (2, 12, 110)]
    quarter_turns = rng.integers(-(2**20), 2**20, count // 4) * (np.pi / 2)
    return np.concatenate([anywhere, *near_zero, quarter_turns], dtype=np.float32)


@pytest.mark.parametrize("count", [5000, pytest.param(500_000, marks=pytest.mark.long)])
@np.errstate(all="ignore")
def test_error_bounds(target, count, tmp_path):
    g = Graph()
    x = g.input("f32", sample(g.rng, count))
    wide = x.data.astype(np.float64)
    # Exponents that spread the powers over all finite floats.
    y = g.input("f32", g.rng.uniform(-105, 90, len(wide)) / np.log(abs(wide)))
    exact = {text: ([x], function(wide)) for text, function in TRANSCENDENTALS.items()}
    exact["pow {}"] = [x, y], wide**y.data
    for text, (operands, values) in exact.items():
        g.output(g.op(f"lw.{text}", operands, "f32", values))
    results = run_model(g.write(tmp_path), [x.data, y.data], len(exact), target)

    faults = []
    for (text, (_, want)), got in zip(exact.items(), results, strict=True):
        name = re.sub(r" \{\}| alpha.*", "", text)
        ulps, absolute = BOUNDS[name]
        rounded = want.astype(np.float32)
        error = np.maximum(abs(got - want) - absolute, 0) / np.spacing(abs(rounded))
        error[(got == rounded) | (np.isnan(got) & np.isnan(want))] = 0
        worst = np.nan_to_num(error, nan=np.inf).argmax()
        if not error[worst] <= ulps:
            faults.append(
                f"{name}({x.data[worst]}) = {got[worst]}, not {want[worst]}: {error[worst]} ulp"
            )
    assert not faults, "\n".join(faults)
