"""Reductions and normalizations on plain types, against NumPy."""

import numpy as np
from graph import Graph, Value, case

AXES = [[0], [-1], [0, 2], [0, 1, 2], []]


@case("f32", "f16")
def reduce_floats(g: Graph, element):
    tolerance = {"f32": 2e-5, "f16": 1e-3}[element]
    x = g.input(element, (3, 5, 37))
    wide = x.data.astype(np.float64)
    for i, axes in enumerate(AXES):
        for kind in (("sum", "max"), ("mean", "min"))[i % 2]:
            expected = getattr(np, kind)(wide, tuple(axes))
            result = g.op(f"lw.reduce {kind} {{}} axes = {axes}", [x], element, expected)
            g.output(result, 0 if kind in ("min", "max") else tolerance)
    g.output(g.op("lw.reduce product {} axes = [0]", [x], element, wide.prod(0)), tolerance)

    for axis, beta in ((-1, 1.0), (1, 0.5)):
        powers = np.exp((wide - wide.max(axis, keepdims=True)) * beta)
        expected = powers / powers.sum(axis, keepdims=True)
        g.output(
            g.op(f"lw.softmax {{}} axis = {axis} beta = {beta}", [x], element, expected), tolerance
        )
        expected = wide / np.linalg.norm(wide, axis=axis, keepdims=True)
        g.output(g.op(f"lw.l2_normalize {{}} axis = {axis}", [x], element, expected), tolerance)


@case("i8", "ui8", "i32")
def reduce_integers(g: Graph, element):
    x = g.input(element, (3, 5, 37))
    wide = x.data.astype(np.int64)
    for axes in ([1], [0, -1]):
        at = tuple(axes)
        results = {"sum": wide.sum(at), "min": wide.min(at), "max": wide.max(at)}
        results |= {"product": wide.prod(at), "mean": np.trunc(wide.mean(at))}
        for kind, expected in results.items():
            g.output(g.op(f"lw.reduce {kind} {{}} axes = {axes}", [x], element, expected))


@case()
def reduce_corners(g: Graph):
    flags = g.input("i1", (3, 21))
    g.output(g.op("lw.reduce min {} axes = [0]", [flags], "i1", flags.data.all(0)))
    g.output(g.op("lw.reduce max {} axes = [0]", [flags], "i1", flags.data.any(0)))
    nothing = g.input("f32", (0, 5))
    for kind, value in {"sum": 0, "product": 1, "max": -np.inf, "mean": np.nan}.items():
        g.output(g.op(f"lw.reduce {kind} {{}} axes = [0]", [nothing], "f32", [value] * 5))
    data = g.random("f32", (6, 19))
    data[1, 3] = data[4, 18] = np.nan
    x = g.input("f32", data)
    g.output(g.op("lw.reduce max {} axes = [1]", [x], "f32", data.max(1)))
    row = g.input("f32", (1, 2, 9))
    g.output(g.op("lw.pool sum {} window = [2]", [row], "f32", row.data.sum(1)[None]))
    no_rows = g.input("i8", (1, 0, 9))
    for kind in ("max", "average"):
        text = f"lw.pool {kind} {{}} window = [2] pads = [2, 1]"
        g.output(g.op(text, [no_rows], "i8", np.zeros((1, 2, 9))))


@case("f32", "ui8", "i64")
def arg_reduce(g: Graph, element):
    data = g.random(element, [6])[g.rng.integers(0, 6, (5, 9, 21))]
    if element == "f32":
        data[g.rng.random(data.shape) < 0.03] = np.nan
    add_arg_reductions(g, g.input(element, data))


@case("f32", "f16")
def arg_reduce_of_special_floats(g: Graph, element):
    """Every three in a row of the infinities, zeros and NaNs, and of their neighbours."""
    limits = np.finfo(g.random(element, [1]).dtype)
    sizes = [0, limits.smallest_subnormal, 1, 1 + limits.eps, limits.max, np.inf, np.nan]
    values = np.array([*sizes, *np.negative(sizes)], limits.dtype)
    triples = np.stack(np.meshgrid(values, values, values), -1).reshape(-1, 3)
    add_arg_reductions(g, g.input(element, triples))


def add_arg_reductions(g: Graph, x: Value) -> None:
    data = x.data
    for kind, axis, index in (("max", -1, "i64"), ("min", 1, "i32")):
        find = getattr(np, f"arg{kind}")
        g.output(g.op(f"lw.arg_reduce {kind} {{}} axis = {axis}", [x], index, find(data, axis)))
        last = data.shape[axis] - 1 - find(np.flip(data, axis), axis)
        g.output(g.op(f"lw.arg_reduce {kind} {{}} axis = {axis} last", [x], index, last))
