"""The plugin lowers the list of cases, and upstream's tools alone carry them to their results."""

import re

import numpy as np
import pytest
import upstream
from cases import contraction
from graph import Graph
from harness import difference, run_model, succeed
from test_cases import CASES
from test_quantized_ops import FAMILIES, QUICK, Model, contractions
from test_vector_loops import GROUPS


def check(graph: Graph, pipeline: str, runner=upstream.run_natively) -> str:
    module = upstream.optimize(graph.text(), pipeline, plugin=True)
    assert not re.search(r"\blwk?\.|quant\.", module)

    def ports(values):
        return [(v.data, upstream.storage_type(v.data, v.open_axes)) for v in values]

    results = upstream.run(module, ports(graph.inputs), ports(v for v, _ in graph.outputs), runner)
    faults = [
        f"{value.origin}\n  {fault}"
        for got, (value, tolerance) in zip(results, graph.outputs, strict=True)
        if (fault := difference(got, value.data, tolerance))
    ]
    assert not faults, "\n".join(faults)
    return module


def sample(period: int):
    """Every case, of which one in `period` is quick enough for every run."""
    return [
        pytest.param(case, id=case.name, marks=[pytest.mark.long] * bool(i % period))
        for i, case in enumerate(case for case in CASES if not case.long)
    ]


@pytest.mark.parametrize("case", sample(6))
def test_upstream_linalg(case):
    check(case.build(), "lw-to-upstream")


@pytest.mark.parametrize("case", sample(30))
def test_offloaded(case):
    assert "linalg.generic" not in check(case.build(), "lanewise-offload{target=host}")


def expect_the_reference(graph: Graph, folder) -> None:
    inputs = [value.data for value in graph.inputs]
    expected = run_model(graph.write(folder), inputs, len(graph.outputs), "reference")
    for (value, _), data in zip(graph.outputs, expected, strict=True):
        value.data = data


@pytest.mark.parametrize(
    ("storage", "octaves", "seed"),
    [QUICK[0], *(pytest.param(*variant, marks=pytest.mark.long) for variant in QUICK[1:])],
)
@pytest.mark.parametrize("family", FAMILIES)
def test_quantized_ops(family, storage, octaves, seed, tmp_path):
    graph = Graph(np.random.default_rng(seed))
    family(Model(graph, storage, octaves))
    expect_the_reference(graph, tmp_path)
    check(graph, "lw-to-upstream")


@pytest.mark.parametrize(
    ("group", "tolerance"), [("f32", 1e-6), ("f16", 1e-3), ("i32", 0), ("conversions", 0)]
)
def test_elementwise_ops(group, tolerance, tmp_path):
    """The tolerance is for transcendentals, which upstream leaves to the C library."""
    graph = Graph()
    for op, operands, result in GROUPS[group]:
        text = op if "{}" in op else op + " {}"
        inputs = [graph.input(element, (99,)) for element in operands]
        graph.output(graph.op(f"lw.{text}", inputs, result, np.zeros(99)), tolerance)
    expect_the_reference(graph, tmp_path)
    check(graph, "lw-to-upstream")


def test_offloaded_to_neon(tmp_path):
    graph = Graph()
    contractions(Model(graph, "i8", 1))
    expect_the_reference(graph, tmp_path)
    module = check(graph, "lanewise-offload{cpu=cortex-a76}", upstream.run_on_aarch64)
    assert "llvm.aarch64.neon" in module and "linalg." not in module


@pytest.mark.parametrize("types", ["f32", "i8"])
@pytest.mark.parametrize("cpu", ["generic", "cortex-a76"])
def test_the_vector_stage_is_taken_over(types, cpu, tmp_path):
    """The plugin only expands constants, views and fixed-point ops."""
    graph = Graph()
    layer = contraction.Layer((1, 9, 12, 8), (8, 3, 3, 8), [1, 1], [1, 1], [1, 1, 1, 1])
    contraction.add_layer(graph, "conv", layer, types, "channels_last", with_bias=False)
    module = succeed("compile", graph.write(tmp_path), "--cpu", cpu, "--emit", "vector")
    assert "llvm." not in module and "vector.load" in module and "vector.store" in module
    assert ("vector.fma" in module) == (types == "f32")
    module = upstream.optimize(module, "lw-expand-to-upstream", plugin=True)
    x, (want, tolerance) = graph.inputs[0].data, graph.outputs[0]
    ports = [[(array, upstream.storage_type(array))] for array in (x, want.data)]
    [got] = upstream.run(module, *ports)
    assert difference(got, want.data, tolerance) is None


def test_offloads_around_other_dialects():
    """The loop and the insertion stay, and the work on either side of them is compiled."""
    text = """
      !row = tensor<?xf32>
      func.func private @same(%x: f32) -> f32 { return %x : f32 }
      func.func @main(%x: !row, %y: !row) -> !row {
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %c3 = arith.constant 3 : index
        %start = lw.neg %x : (!row) -> !row
        %sum = scf.for %i = %c0 to %c3 step %c1 iter_args(%sofar = %start) -> !row {
          %step = lw.add %sofar, %y : (!row, !row) -> !row
          %zero = arith.constant 0.0 : f32
          %cleared = tensor.insert %zero into %step[%i] : !row
          %last = tensor.extract %step[%c3] : !row
          %factor = func.call @same(%last) : (f32) -> f32
          %factors = linalg.fill ins(%factor : f32) outs(%y : !row) -> !row
          %scaled = lw.mul %cleared, %factors : (!row, !row) -> !row
          scf.yield %scaled : !row
        }
        return %sum : !row
      }"""
    module = upstream.optimize(text, "lanewise-offload{target=host}", plugin=True)
    assert module.count("call @lanewise_") - module.count("llvm.call @lanewise_") == 3
    x, y = np.random.default_rng(0).normal(size=(2, 21)).astype(np.float32)
    want = -x
    for i in range(3):
        want = want + y
        want[i] = 0
        want = want * want[3]
    row = "tensor<?xf32>"
    [got] = upstream.run(module, [(x, row), (y, row)], [(want, row)])
    np.testing.assert_array_equal(got, want, strict=True)
