"""Padded rows, views and outputs that replace inputs, through the checked call."""

import json
import re

import numpy as np
import pytest
import test_cases
from checked_call import Platform, ViewCaller
from graph import Graph
from harness import ROOT, refuse, succeed

QUICK = {"add_broadcasts-i8", "conv-i8", "open_batch", "pads-0", "pool_few_channels-channels_last"}
QUICK |= {"rearrange-0", "stack_changes_scale", "gathers-0"}
CASES = [
    pytest.param(c, id=c.name, marks=[pytest.mark.long] * (c.name not in QUICK))
    for c in test_cases.CASES
    if not c.long
]


@pytest.mark.parametrize("case", CASES)
def test_cases_on_views(case, aarch64, tmp_path):
    flags = ["--strided", "--in-place", "--cpu", "cortex-a55"]
    caller = ViewCaller(case.build(), tmp_path, aarch64, *flags)
    for layout in ("padded", "guarded", "scattered", "in-place"):
        caller.check(layout)


def frame_graph() -> Graph:
    """Nests that see their tensors whole, split, merged, and merged unevenly."""
    g = Graph()
    x = g.input("i16", (2, 6, 10, 3))
    for shape in [(2, 6, 10, 3), (2, 3, 2, 30), (360,), (8, 45)]:
        seen = g.op("lw.reshape {}", [x], "i16", x.data.reshape(shape))
        g.output(
            g.op("lw.max {}", [seen, g.input("i16", np.array(5))], "i16", np.maximum(seen.data, 5))
        )
        top = g.op("lw.reduce max {} axes = [0]", [seen], "i16", seen.data.max(0))
        g.output(top)
    flat = g.input("i16", (35,))
    reversed_ = g.op(
        "lw.slice {} starts = [34] sizes = [35] strides = [-1]", [flat], "i16", flat.data[::-1]
    )
    g.output(g.op("lw.reshape {}", [reversed_], "i16", reversed_.data.reshape(5, 7)))
    rows, columns = g.input("f32", (7, 21), [0, 1]), g.input("f32", (7, 21), [0, 1])
    g.output(g.op("lw.add {}", [rows, columns], "f32", rows.data + columns.data, open_axes=[0, 1]))
    return g


@pytest.mark.parametrize("flags", [[], ["--no-fusion"], ["--strided-axes", "in0=4"]], ids=str)
def test_reshaped_views(flags, tmp_path):
    g = frame_graph()
    caller = ViewCaller(g, tmp_path, Platform.host(), "--strided", *flags)
    caller.check("padded")
    caller.check("guarded")
    g.check(tmp_path, "aarch64-linux-gnu", "--strided", *flags)


def test_any_model_takes_views_by_copying(tmp_path):
    ViewCaller(frame_graph(), tmp_path, Platform.host()).check("scattered")


@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ((1, 48, 64, 3), 2),
        ((1, 3, 48, 8), 3),
        ((9, 48, 8), 1),
        ((48, 3), 1),
        ((1, 8, 1), 1),
        ((64,), 0),
    ],
)
def test_rows_by_default(shape, axes, tmp_path):
    g = Graph()
    x = g.input("f32", shape)
    g.output(g.op("lw.neg {}", [x], "f32", -x.data))
    succeed("compile", g.write(tmp_path), "-o", tmp_path / "m.o", "--strided")
    header = (tmp_path / "m.h").read_text()
    assert re.findall(r"PUT0_STRIDED_AXES (\d+)", header) == [str(axes)] * (2 if axes else 0)
    assert "m_WORKSPACE_BYTES 0\n" in header


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ("in0", "'in0' is not NAME=COUNT"),
        ("in0=5", "'in0=5' counts more than the 4 axes of that tensor"),
        ("frame=1", "'frame=1' names no input or output; the model has 'in0', 'in1'"),
    ],
)
def test_bad_axes(choice, message, tmp_path):
    assert message in refuse("check", frame_graph().write(tmp_path), "--strided-axes", choice)


@pytest.mark.parametrize("name", ["graph-preprocess", "sigmoid-i8", "stack-u8-last"])
def test_views_cost_at_most_a_tenth(name):
    def count_cycles(*flags):
        model = ROOT / f"bench/workloads/{name}.mlir"
        report = succeed("bench", model, "--cpu", "cortex-a55", "--json", *flags)
        return json.loads(report)["total"]["cycles"]

    assert count_cycles("--strided") <= 1.1 * count_cycles()


def test_in_place(aarch64, tmp_path):
    g = Graph()
    a, b, square, late = (g.input("i32", s) for s in [(5, 37), (5, 37), (9, 9), (70,)])
    g.output(g.op("lw.sub {} overflow = wrap", [a, b], "i32", a.data - b.data))
    g.output(g.op("lw.transpose {} permutation = [1, 0]", [square], "i32", square.data.T))
    twice = g.op("lw.add {} overflow = wrap", [late, late], "i32", late.data * 2)
    g.output(twice)
    turned = g.op(
        "lw.slice {} starts = [69] sizes = [70] strides = [-1]", [twice], "i32", twice.data[::-1]
    )
    g.output(g.op("lw.max {}", [turned, late], "i32", np.maximum(turned.data, late.data)))

    caller = ViewCaller(g, tmp_path, aarch64, "--in-place")
    allowed = re.findall(r"OUTPUT(\d)_MAY_ALIAS_INPUT(\d) 1", caller.header)
    assert allowed == [("0", "0"), ("0", "1"), ("3", "3")]
    assert caller.check("in-place") == "2 in place\n"
    assert "No output may alias an input" in ViewCaller(g, tmp_path, aarch64).header


@pytest.mark.parametrize("cpu", ["cortex-a55", "neoverse-n1"])
def test_in_place_tails_are_read_before_they_are_written(cpu, aarch64, tmp_path):
    g = Graph()
    for length in (7, 13, 27, 59, 115, 251):
        x = g.input("i16", (length,))
        g.output(g.op("lw.mul {} overflow = wrap", [x, x], "i16", x.data * x.data))
    caller = ViewCaller(g, tmp_path, aarch64, "--in-place", "--cpu", cpu)
    assert caller.check("in-place") == "6 in place\n"
