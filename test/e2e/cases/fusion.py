"""Graphs in which absorbing one op changes how another must be generated."""

import numpy as np
from graph import Graph, case


@case()
def gather_by_padded_indices(g: Graph):
    table = g.input("i8", (100,))
    indices = g.input("i64", g.rng.integers(0, 100, (3, 3, 3, 3, 3, 32)))
    amounts = [2, 2, 2, 2, 2, 0]
    padded = np.pad(indices.data, [(n, n) for n in amounts])
    wide = g.op(f"lw.pad {{}} pads = {amounts * 2}", [indices], "i64", padded)
    g.output(g.op("lw.gather {} axis = 0", [table, wide], "i8", table.data[padded]))


@case()
def slice_of_nothing_but_padding(g: Graph):
    x, y = g.input("f32", (20,)), g.input("f32", (4,))
    minus = g.op("lw.neg {}", [x], "f32", -x.data)
    size = g.op("lw.abs {}", [minus], "f32", abs(x.data))
    padded = g.op("lw.pad {} pads = [4, 0]", [size], "f32", np.pad(size.data, (4, 0)))
    zeros = g.op("lw.slice {} starts = [0] sizes = [4]", [padded], "f32", np.zeros(4))
    g.output(g.op("lw.add {}", [zeros, y], "f32", y.data))
