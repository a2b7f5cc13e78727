"""Holds the f32 transcendentals to the bounds in docs/numerics.md, against float64."""

import re

import numpy as np
import pytest
from cases.elementwise import TRANSCENDENTALS
from graph import Graph
from harness import ROOT, run_model, succeed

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


@pytest.mark.parametrize("target", ["host", "aarch64-linux-gnu"])
@pytest.mark.parametrize("hint", ["", "{not_positive}"])
@np.errstate(all="ignore")
def test_the_exponential_of_softmax_meets_the_bound_of_exp(target, hint, tmp_path):
    edges = [0, -np.inf, np.inf, np.nan, 88.7228, 88.7229, -87.32, -87.34]
    x = np.append(sample(np.random.default_rng(0), 20_000), np.float32(edges))
    x = -abs(x) if hint else x
    tensor = f"tensor<{len(x)}xf32>"
    (tmp_path / "exp.mlir").write_text(
        f"""func.func @main(%x: {tensor}) -> {tensor} {{
          %y = math.exp %x fastmath<afn> {hint} : {tensor}
          return %y : {tensor}
        }}"""
    )
    [got] = run_model(tmp_path / "exp.mlir", [x], 1, target)
    want = np.exp(x.astype(np.float64))
    ulps, absolute = BOUNDS["exp"]
    rounded = want.astype(np.float32)
    near = abs(got - want) <= absolute + ulps * np.spacing(rounded).astype(np.float64)
    assert (near | (got == rounded) | (np.isnan(got) & np.isnan(x))).all()
    assert list(got[-8:-5]) == [1, 0, 0 if hint else np.inf]


@pytest.mark.parametrize("target", ["host", "aarch64-linux-gnu"])
@np.errstate(all="ignore")
def test_fast_gelu(target, tmp_path):
    text = (ROOT / "docs/numerics.md").read_text()
    absolute = float(re.search(r"of `gelu` is (\S+)\. ", text)[1])
    g = Graph()
    x = sample(g.rng, 20_000)
    x = g.input("f32", x[np.isfinite(x)])
    want = TRANSCENDENTALS["gelu {}"](x.data.astype(np.float64))
    g.output(g.op("lw.gelu {}", [x], "f32", want))
    [got] = run_model(g.write(tmp_path), [x.data], 1, target, "--numerics", "fast")
    relative = BOUNDS["gelu"][0] * np.spacing(abs(want).astype(np.float32))
    assert (abs(got - want) <= absolute + relative).all()


@pytest.mark.parametrize("divisor", [3, 9, 255, 2**20 - 1])
@np.errstate(all="ignore")
def test_dividing_by_an_odd_number_needs_no_divider(divisor, tmp_path):
    rng = np.random.default_rng(0)
    subnormal = rng.integers(0, 2**25, 20_000, np.uint32).view(np.float32)
    edges = np.float32([0, -0.0, np.inf, -np.inf, np.finfo(np.float32).max])
    x = np.concatenate([sample(rng, 20_000), subnormal, -subnormal, edges])
    x = x[~np.isnan(x)]
    tensor = f"tensor<{len(x)}xf32>"
    model = tmp_path / "div.mlir"
    model.write_text(
        f"""func.func @main(%x: {tensor}) -> {tensor} {{
          %n = arith.constant dense<{divisor}.0> : tensor<f32>
          %y = lw.div %x, %n : ({tensor}, tensor<f32>) -> {tensor}
          return %y : {tensor}
        }}"""
    )
    assert "fdiv" not in succeed("compile", model, "--cpu", "cortex-a76", "--emit", "asm")
    [got] = run_model(model, [x], 1, "aarch64-linux-gnu", "--cpu", "cortex-a76")
    assert got.tobytes() == (x / np.float32(divisor)).tobytes()


@pytest.mark.parametrize("op", ["sigmoid {}", "tanh {}"])
@np.errstate(all="ignore")
def test_cubics_on_every_f16(op, tmp_path):
    g = Graph()
    x = g.input("f16", np.arange(2**16, dtype=np.uint16).view(np.float16))
    want = TRANSCENDENTALS[op](x.data.astype(np.float64)).astype(np.float16)
    g.output(g.op(f"lw.{op}", [x], "f16", want))
    model, numbers = g.write(tmp_path), ~np.isnan(x.data)

    def run(*flags):
        [got] = run_model(model, [x.data], 1, "aarch64-linux-gnu", *flags)
        assert np.isnan(got[~numbers]).all()
        return got[numbers].view(np.int16).astype(int)

    assert "f16 cubics" in succeed("compile", model, "--cpu", "cortex-a55", "--emit", "kernels")
    exact, steps = run("--cpu", "cortex-a55"), want[numbers].view(np.int16)
    assert (exact == run("--cpu", "cortex-a53")).all()
    # Rounding an f32 that is a few units off can cross a tie.
    assert abs(exact - steps).max() <= 1 and (exact != steps).sum() < 20
    assert abs(run("--cpu", "cortex-a76", "--numerics", "fast") - exact).max() == 1


@pytest.mark.parametrize("beta", [1.0, -0.5])
@np.errstate(all="ignore")
def test_softmax_of_two_classes(target, beta, tmp_path):
    values = np.float32([0, -0.0, 1, -3.5, 30, -100, np.inf, -np.inf, np.nan])
    pairs = np.stack(np.meshgrid(values, values), -1).reshape(-1, 2)
    g = Graph()
    x = g.input("f32", pairs)
    powers = np.exp((pairs - pairs.max(1, keepdims=True)) * np.float32(beta))
    want = powers / powers.sum(1, keepdims=True)
    g.output(g.op(f"lw.softmax {{}} axis = 1 beta = {beta}", [x], "f32", want))
    [got] = run_model(g.write(tmp_path), [pairs], 1, target)
    np.testing.assert_allclose(got, want, rtol=1e-6, atol=1.2e-38)
