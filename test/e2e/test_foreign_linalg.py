"""Linalg as other compilers write it goes through the NEON pipeline."""

import re
import shutil

import numpy as np
import pytest
import upstream
from graph import Graph, Value, dtype_of
from harness import ROOT, difference, run_model, succeed
from numpy.lib.stride_tricks import sliding_window_view

AARCH64 = "aarch64-linux-gnu"
WINDOW = "kernel = array<i64: 3, 3>, stride = array<i64: 2, 2>, pad = array<i64: 1, 0, 1, 0>"


def assert_vector_code(model, *mnemonics: str) -> None:
    assembly = succeed("compile", model, "--emit", "asm")
    for mnemonic in mnemonics:
        assert re.search(rf"\t{mnemonic}\tv\d+\.", assembly), mnemonic


def tosa_constant(g: Graph, element: str, value) -> Value:
    text = f'"tosa.const"() <{{values = dense<{value}> : $type}}> : () -> $type'
    return g.line(text, element, [value])


def tosa(g: Graph, text: str, operands, element: str, shape=None, tolerance=0.0) -> Value:
    """The result is an output, whose values are filled in later."""
    result = g.op(f"tosa.{text}", operands, element, np.zeros(shape or operands[0].data.shape))
    g.output(result, tolerance)
    return result


def tosa_elementwise(g: Graph) -> list[str]:
    x, row = g.input("f32", (5, 27)), g.input("f32", (1, 27))
    greater = tosa(g, "greater {}", [x, row], "i1")
    both = tosa(g, "logical_and {}", [greater, g.input("i1", (5, 1))], "i1")
    tosa(g, "select {}", [both, x, row], "f32")
    tosa(g, "cast {}", [both], "i8")
    tosa(g, "cast {}", [tosa(g, "add {}", [x, row], "f32")], "i8")
    tosa(g, "sigmoid {}", [x], "f32", tolerance=1e-6)
    small = g.input("i8", (3, 50))
    tosa(g, "table {}", [small, g.input("i8", (256,))], "i8")
    tosa(g, "clamp {} {min_val = -9 : i8, max_val = 90 : i8}", [small], "i8")
    scaling = [("i32", 1500000000), ("i8", 32), ("i8", 3), ("i8", -7)]
    tosa(
        g,
        "rescale {} {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false,"
        " input_unsigned = true, output_unsigned = false}",
        [g.input("ui8", (70,)), *(tosa_constant(g, *pair) for pair in scaling)],
        "i8",
    )
    return ["fcmgt", "fadd", "smax"]


def tosa_pools(g: Graph) -> list[str]:
    shape, pooled = (1, 8, 10, 20), (1, 4, 5, 20)
    for element, zero, sums, tolerance in [("f32", 0.0, "f32", 1e-6), ("i8", 3, "i32", 0)]:
        x, zero = g.input(element, shape), tosa_constant(g, element, zero)
        tosa(g, f"max_pool2d {{}} {{{WINDOW}}}", [x], element, pooled)
        text = f"avg_pool2d {{}} {{{WINDOW}, acc_type = {sums}}}"
        tosa(g, text, [x, zero, zero], element, pooled, tolerance)
    tosa(g, f"max_pool2d {{}} {{{WINDOW}}}", [g.input("ui8", shape)], "ui8", pooled)
    holed = g.input("f32", shape)
    holed.data[:, ::2, ::2] = np.nan
    tosa(g, f"max_pool2d {{}} {{{WINDOW}, nan_mode = IGNORE}}", [holed], "f32", pooled)
    return ["fmax", "smax", "umax", "fadd"]


@pytest.mark.parametrize("fill", [tosa_elementwise, tosa_pools])
def test_what_upstream_makes_of_tosa(fill, tmp_path):
    """The reference interpreter reads the TOSA, and the compiler only upstream's linalg."""
    g = Graph()
    mnemonics = fill(g)
    model, inputs = g.write(tmp_path), [value.data for value in g.inputs]
    expected = run_model(model, inputs, len(g.outputs), "reference")
    passes = "func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith)"
    model.write_text(upstream.optimize(g.text(), passes))
    assert set(re.findall(r"tosa\.\w+", model.read_text())) == {"tosa.apply_scale"}
    results = run_model(model, inputs, len(g.outputs), AARCH64, "--guard", "both")
    for got, want, (value, tolerance) in zip(results, expected, g.outputs, strict=True):
        assert difference(got, want, tolerance) is None, value.origin
    assert_vector_code(model, *mnemonics)


def test_in_the_manner_of_torch(tmp_path):
    model = tmp_path / "model.mlir"
    shutil.copy(ROOT / "test/e2e/Inputs/torch_linalg.mlir", model)
    x, y, scale, image = (Graph().random("f32", s) for s in [(5, 27), (27, 5), (), (1, 3, 8, 12)])
    y = y.T.copy()
    padded = np.pad(image, [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=np.nan)
    windows = sliding_window_view(padded, (3, 3), (2, 3))[:, :, ::2, ::2]
    greater, where, highest, mean = run_model(model, [x, y, scale, image], 4, AARCH64)
    assert difference(greater, x > y) is None
    assert difference(where, np.where(x > y, x * x * scale, scale)) is None
    assert difference(highest, np.nanmax(windows, (4, 5))) is None
    assert difference(mean, np.nanmean(windows, (4, 5)), 1e-6) is None
    assert_vector_code(model, "fcmgt", "fmax", "fdiv")


def structured(g: Graph, name: str, inputs, element, expected, start=None, body="") -> None:
    """Adds an op that writes into a blank tensor, or one that is filled with `start`."""
    if start is None:
        init = g.line("tensor.empty() : $type", element, expected)
    else:
        init = g.line(f"arith.constant dense<{start}> : $type", element, expected)
    operands = f"{', '.join(v.name for v in inputs)} : {', '.join(v.type for v in inputs)}"
    text = f"linalg.{name} ins({operands}) outs({init.name} : $type) {body or '-> $type'}"
    g.output(g.line(text, element, expected))


def test_named_ops(tmp_path):
    g = Graph()
    x, y, flags = g.input("f32", (4, 21)), g.input("f32", (4, 21)), g.input("i1", (4, 21))
    a, b = x.data, y.data
    structured(g, "add", [x, y], "f32", a + b)
    structured(g, "max", [x, y], "f32", np.maximum(a, b))
    structured(g, "select", [flags, x, y], "f32", np.where(flags.data, a, b))
    structured(g, "elementwise kind=#linalg.elementwise_kind<mul>", [x, y], "f32", a * b)
    structured(g, "map { arith.subf }", [x, y], "f32", a - b, body=" ")
    structured(g, "map { arith.xori }", [flags, flags], "i1", flags.data & False, body=" ")
    structured(g, "transpose", [flags], "i1", flags.data.T, body="permutation = [1, 0]")
    g.output(g.line(f"arith.divf {x.name}, {y.name} : $type", "f32", a / b))

    for name, element, shape, axes, reduce, start in [
        ("nwc_max", "i8", (2, 9, 20), (1,), np.max, -128),
        ("ncw_sum", "i32", (2, 3, 21), (2,), np.sum, 0),
        ("nhwc_min", "i16", (1, 5, 7, 10), (1, 2), np.min, 32767),
        ("ndhwc_max", "f32", (1, 3, 5, 5, 6), (1, 2, 3), np.max, "0xFF800000"),
    ]:
        image = g.input(element, shape)
        window = g.line("tensor.empty() : $type", element, np.zeros([3] * len(axes)))
        cells = sliding_window_view(image.data, window.data.shape, axes)
        cells = cells[tuple(slice(None, None, 1 + (i in axes)) for i in range(len(shape)))]
        pooled = reduce(cells, tuple(range(len(shape), cells.ndim)))
        name = f"pooling_{name} {{strides = dense<2> : tensor<{len(axes)}xi64>}}"
        structured(g, name, [image, window], element, pooled, start)
    g.check(tmp_path, AARCH64, "--guard", "both")
    assert_vector_code(tmp_path / "model.mlir", "fadd", "fdiv", "smax", "smin")


def test_extrema_written_with_a_select(tmp_path):
    g = Graph()
    for element, test, kept, reduce, start in [
        ("i8", "cmpi sgt,", "%x, %best", np.max, -128),
        ("i16", "cmpi sge,", "%best, %x", np.min, 32767),
        ("i32", "cmpi ult,", "%x, %best", lambda x, axis: x.view("u4").min(axis), -1),
        ("f32", "cmpf ogt,", "%x, %best", np.nanmax, "0xFF800000"),
        ("f32", "cmpf olt,", "%x, %best", np.nanmin, "0x7F800000"),
    ]:
        x = g.input(element, (7, 19))
        if dtype_of(element).kind == "f":
            x.data[::3] = np.nan
        body = f"""dimensions = [0] (%x: {element}, %best: {element}) {{
            %test = arith.{test} %x, %best : {element}
            %next = arith.select %test, {kept} : {element}
            linalg.yield %next : {element} }}"""
        structured(g, "reduce", [x], element, reduce(x.data, 0), start, body)
    g.check(tmp_path, AARCH64)


def test_argmax_whose_key_reads_an_index(tmp_path):
    """The key asks for the row after the body has asked for the column."""
    (tmp_path / "m.mlir").write_text("""
      #all = affine_map<(i, j) -> (i, j)>
      #row = affine_map<(i, j) -> (i)>
      func.func @main(%x: tensor<6x20xf32>) -> tensor<6xi32> {
        %masked = arith.constant 0xFF800000 : f32
        %keys = arith.constant dense<0xFF800000> : tensor<6xf32>
        %places = arith.constant dense<0> : tensor<6xi32>
        %r:2 = linalg.generic
            {indexing_maps = [#all, #row, #row], iterator_types = ["parallel", "reduction"]}
            ins(%x : tensor<6x20xf32>) outs(%keys, %places : tensor<6xf32>, tensor<6xi32>) {
        ^body(%element: f32, %best: f32, %at: i32):
          %j = linalg.index 1 : index
          %place = arith.index_cast %j : index to i32
          %i = linalg.index 0 : index
          %counts = arith.cmpi ule, %j, %i : index
          %key = arith.select %counts, %element, %masked : f32
          %wins = arith.cmpf ogt, %key, %best : f32
          %0 = arith.select %wins, %key, %best : f32
          %1 = arith.select %wins, %place, %at : i32
          linalg.yield %0, %1 : f32, i32
        } -> (tensor<6xf32>, tensor<6xi32>)
        return %r#1 : tensor<6xi32>
      }""")
    x = np.random.default_rng(0).normal(size=(6, 20)).astype(np.float32)
    (got,) = run_model(tmp_path / "m.mlir", [x], 1, AARCH64)
    assert np.array_equal(got, np.where(np.tri(6, 20), x, -np.inf).argmax(1))
