"""Threads and the profiler."""

import json
import re

import numpy as np
import pytest
from cases.pool import Window, slide
from checked_call import INPUTS, Platform, ViewCaller
from graph import Graph
from harness import LLVM, succeed


def large_graph() -> Graph:
    """Kernels that are shared by rows, by lanes and by an open size, and one that is not."""
    g = Graph()
    image = g.input("i8", (1, 101, 67, 40))
    window = Window([3, 3], pads=[1, 1, 1, 1])
    pooled = slide(image.data, window, lambda cells, _: cells.max(1))
    g.output(g.op(f"lw.pool max {{}} {window}", [image], "i8", pooled))
    for shape, axes in [((100_003,), []), ((2, 50_001), [1]), ((5,), [0]), ((0,), [0]), ((9,), [])]:
        x = g.input("f32", shape, axes)
        g.output(g.op("lw.tanh {}", [x], "f32", np.tanh(x.data), open_axes=axes), 1e-6)
    rows = g.input("f32", (37, 5000))
    g.output(g.op("lw.reduce sum {} axes = [1]", [rows], "f32", rows.data.sum(1)), 1e-3)
    return g


@pytest.mark.parametrize("flags", [[], ["--numerics", "fast", "--strided", "--in-place"]], ids=str)
def test_results_are_the_same_for_any_count(flags, aarch64, tmp_path):
    caller = ViewCaller(large_graph(), tmp_path, aarch64, "--threads", *flags)
    results = []
    for threads in (1, 2, 7):
        caller.check("in-place", threads)
        results.append(caller.outputs())
    assert results[0] == results[1] == results[2]


def test_sharing_changes_no_exact_result(tmp_path):
    results = []
    for flags in ([], ["--threads"]):
        caller = ViewCaller(large_graph(), tmp_path, Platform.host(), *flags)
        caller.check("padded", 3)
        results.append(caller.outputs())
    assert results[0] == results[1]


def test_stack_bound_covers_the_task(tmp_path):
    """With so many buffers, every call passes some on the stack."""
    tensor = "tensor<100000xf32>"
    lines = [
        f"%{i + 12} = lw.add %{i + 11}, %{i} : ({tensor}, {tensor}) -> {tensor}" for i in range(11)
    ]
    parameters = ", ".join(f"%{i}: {tensor}" for i in range(12))
    model = tmp_path / "m.mlir"
    model.write_text(
        f"func.func @main({parameters}) -> {tensor} {{ {' '.join(lines)} return %22 : {tensor} }}"
    )
    succeed("compile", model, "--threads", "-o", tmp_path / "m.o")
    assembly = succeed("compile", model, "--threads", "--name", "m", "--emit", "asm")
    bodies = dict(re.findall(r"^(\w+):(.*?)\.Lfunc_end", assembly, re.MULTILINE | re.DOTALL))
    frames = [
        sum(map(int, re.findall(r"(?:sub\tsp, sp, #|\[sp, #-)(\d+)", bodies[name])))
        for name in ("m_entry", "m_kernels", "m_0_add_task", "m_0_add")
    ]
    stated = int(re.findall(r"STACK_BYTES (\d+)", (tmp_path / "m.h").read_text())[0])
    assert frames[2] > 0 and stated >= sum(frames)


@pytest.mark.parametrize("sanitizers", ["thread", "address,undefined"])
def test_concurrent_calls_under_sanitizers(sanitizers, tmp_path):
    flags = ["-g", "-O1", f"-fsanitize={sanitizers}", "-fno-sanitize-recover=all"]
    platform = Platform.build(tmp_path, "host", str(LLVM / "clang"), *flags)
    options = ["-o", tmp_path / "model.o", "--target", "host", "--threads", "--profile"]
    succeed("compile", INPUTS / "concurrent_calls.mlir", *options)
    platform.link(tmp_path, INPUTS / "concurrent_calls.c", tmp_path / "model.o")
    assert platform.start(tmp_path) == "4 callers agree\n"
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert len({event["tid"] for event in events if event["ph"] == "B"}) == 4


def test_trace_names_the_source_ops(aarch64, tmp_path):
    g = Graph()
    x = g.input("f32", (8, 8))
    negated = g.op("lw.neg {}", [x], "f32", -x.data)
    g.lines[-1] += ' loc("a/b:0 \\22*/<script>\\FF")'
    g.output(g.op("lw.reduce max {} axes = [1]", [negated], "f32", negated.data.max(1)))
    y = g.input("f32", (3,))
    g.output(g.op("lw.abs {}", [y], "f32", abs(y.data)))

    def list_events(*flags):
        ViewCaller(g, tmp_path, aarch64, *flags).check("padded")
        return json.loads((tmp_path / "trace.json").read_text())["traceEvents"][1:]

    events = list_events("--profile")
    names = ['neg (a/b:0 "*/<script>\\xff), reduce (line 3)', "abs (line 4)"]
    assert [(e["ph"], e["name"]) for e in events] == [(p, n) for n in names for p in "BE"]
    assert [e["ts"] for e in events] == sorted(e["ts"] for e in events)
    assert list_events() == []
    assert "blr" not in succeed("compile", tmp_path / "model.mlir", "--emit", "asm")
