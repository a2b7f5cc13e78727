"""Fusion must not change the order of a float sum."""

import numpy as np
from graph import Graph
from harness import difference


def test_splitting_a_product_keeps_its_order(tmp_path):
    graph = Graph()
    x, addend = graph.input("f32", (1, 64)), graph.input("f32", (4, 2))
    data = graph.random("f32", (8, 64))
    weights = graph.line(f'lw.constant dense<"0x{data.tobytes().hex()}"> : $type', "f32", data)
    product = graph.op("lw.matmul {} transpose_rhs", [x, weights], "f32", x.data @ data.T)
    size = graph.op("lw.abs {}", [addend], "f32", abs(addend.data))
    row = graph.op("lw.reshape {}", [size], "f32", size.data.reshape(1, 8))
    graph.output(graph.op("lw.add {}", [product, row], "f32", product.data + row.data), 1e-4)
    graph.check(tmp_path, "host")
    fused = np.load(tmp_path / "out0.npy")
    graph.check(tmp_path, "host", "--no-fusion")
    assert not difference(fused, np.load(tmp_path / "out0.npy"))
