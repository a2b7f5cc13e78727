"""Ops of realistic size against the reference interpreter, on the paths that keep them fast."""

import random

import numpy as np
import pytest
from harness import difference, lanewise, run_model, succeed

from bench.draws import Draw, Drawer, Tensor, draw

BUILDS = [
    ["--cpu", "cortex-a55"],
    ["--cpu", "neoverse-v2", "--strided"],
    ["--cpu", "cortex-a76", "--in-place"],
    ["--target", "host", "--threads"],
    [],
]
SEEDS = [*range(40), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(40, 600))]


def verify(drawn, flags, folder):
    (folder / "m.mlir").write_text(drawn.to_text())
    # Two results within the bound may round to neighbouring halves.
    one_step = ["--tolerance", 2**-10] * (drawn.result.storage == "f16")
    done = lanewise("verify", folder / "m.mlir", *flags, *one_step)
    refused = f"'lw.{drawn.name}' op" in done.stderr
    assert done.returncode == refused, drawn.to_text() + done.stdout + done.stderr
    return not refused


@pytest.mark.parametrize("seed", SEEDS)
def test_a_draw_of_each_planned_kind(seed, tmp_path):
    drawer = Drawer(seed)
    kinds = [Drawer.draw_resize, Drawer.draw_pad, Drawer.draw_pool, Drawer.draw_join]
    draws = [draw(seed), *(kind(drawer) for kind in [*kinds, Drawer.draw_reduction])]
    checked = [verify(d, BUILDS[(seed + i) % len(BUILDS)], tmp_path) for i, d in enumerate(draws)]
    assert sum(checked) >= 4


@pytest.mark.parametrize("flags", BUILDS[:4], ids=" ".join)
def test_large_windows_of_uneven_shapes(flags, tmp_path):
    rng = random.Random(len(flags[1]))
    for kind, element in [("max", "qi8"), ("average", "qu8"), ("average", "f32"), ("max", "f32")]:
        window, dilations = [rng.randint(5, 14), rng.randint(5, 9)], [rng.randint(1, 2), 1]
        pads, count = [rng.randint(0, 4) for _ in range(4)], rng.choice(["", " count_padding"])
        x = Drawer(0).draw_tensor([element], (2, 33, 21, rng.choice([3, 20])))
        sides = [
            x.shape[1 + i] + pads[i] + pads[2 + i] - (window[i] - 1) * dilations[i] for i in (0, 1)
        ]
        op = f"pool {kind} {{}} window = {window} dilations = {dilations} pads = {pads}{count}"
        assert verify(Draw(op, [x], x.shaped([2, *sides, x.shape[3]])), flags, tmp_path)


@pytest.mark.parametrize("flags", BUILDS[:4], ids=" ".join)
def test_a_producer_runs_only_where_a_resize_reads(flags, tmp_path):
    bytes_, floats, small = (
        f"tensor<1x{t}>" for t in ("108x192x3xui8", "108x192x3xf32", "23x41x3xf32")
    )
    model = tmp_path / "m.mlir"
    model.write_text(
        f"""func.func @main(%x: {bytes_}) -> {small} {{
          %f = lw.cast %x : ({bytes_}) -> {floats}
          %y = lw.resize bilinear %f half_pixel : ({floats}) -> {small}
          return %y : {small} }}"""
    )
    assert succeed("compile", model, *flags, "--emit", "kernels").count("lwk.nest") == 1
    assert "identical" in succeed("verify", model, *flags)


@pytest.mark.parametrize(
    "op, scales, zero_points, formula",
    [
        ("compare gt {}", (0.0471, 0.0613, 0), (-9, 21, 0), "threshold"),
        ("compare le {}", (0.09, 0.013, 0), (100, -128, 0), "threshold"),
        ("compare ge {}", (0.011, 0.2, 0), (3, 5, 0), "threshold"),
        ("div {}", (0.0471, 0.0613, 0.0817), (-9, 21, 4), "float quotient"),
        ("div {}", (0.013, 0.11, 0.0071), (0, -128, -30), "float quotient"),
        ("add {}", (0.03337, 0.0915, 0.1093), (-3, 7, 2), "corrected"),
        ("prelu {}", (0.0471, 0.0113, 0.0817), (-9, 21, 4), "slope"),
    ],
)
@pytest.mark.parametrize("storage, dtype", [("i8", np.int8), ("u8", np.uint8)])
def test_every_pair_of_bytes(op, scales, zero_points, formula, storage, dtype, tmp_path):
    x, y, result = (
        Tensor((256, 256), storage, f"{scale}:{zero_point + 128 * (storage == 'u8')}")
        for scale, zero_point in zip(scales, zero_points, strict=True)
    )
    model = tmp_path / "m.mlir"
    model.write_text(Draw(op, [x, y], result if scales[2] else Tensor(x.shape, "i1")).to_text())
    assert formula in succeed("compile", model, "--cpu", "cortex-a76", "--emit", "kernels")
    inputs = [grid.astype(dtype) for grid in np.meshgrid(range(256), range(256))]
    [want] = run_model(model, inputs, 1, "reference")
    for build in (["aarch64-linux-gnu", "--cpu", "cortex-a76"], ["host"]):
        assert difference(run_model(model, inputs, 1, *build)[0], want) is None


@pytest.mark.parametrize("op", ["sigmoid {}", "tanh {}"])
def test_every_int16_through_a_logistic_table(op, tmp_path):
    scales = [1e-12, 3e-7, 2**-12, 0.00041, 0.00066, 0.0013, 0.02, 3.0, 5.33, 10.6, 500.0]
    inputs = [np.arange(-(2**15), 2**15, dtype=np.int16)] * len(scales)
    types = [Tensor((2**16,), "i16", f"{scale:e}:0") for scale in scales]
    result = Tensor((2**16,), "i16", f"{2**-15:.15e}:0")
    each = range(len(scales))
    lines = [f"%y{i} = lw.{op.format(f'%x{i}')} : ({types[i]}) -> {result}" for i in each]
    results = ", ".join([str(result)] * len(scales))
    model = tmp_path / "m.mlir"
    model.write_text(
        f"func.func @main({', '.join(f'%x{i}: {types[i]}' for i in each)}) -> ({results}) {{"
        + "\n".join(lines)
        + f"\nreturn {', '.join(f'%y{i}' for i in each)} : {results} }}"
    )
    want = run_model(model, inputs, len(scales), "reference")
    got = run_model(model, inputs, len(scales), "aarch64-linux-gnu", "--cpu", "cortex-a76")
    assert [difference(a, b) for a, b in zip(got, want, strict=True)] == [None] * len(scales)
