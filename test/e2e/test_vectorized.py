"""Add, stack and pool get NEON code in every layout, however short the innermost dimension.

Scalar code needs an instruction for each byte that it loads or stores, so a kernel on 8-bit
tensors that executes fewer is vectorized.
"""

import json

import pytest
from cases.add import QUANTIZED, add_inputs
from cases.pool import I8, Window, pool_input
from cases.stack import stack
from graph import Graph
from harness import succeed


def pool(kind: str, layout: str):
    def fill(g: Graph, inner: int):
        if layout == "channels_last":
            shape, size = (1, 8, 64, inner), [2, 2]
        else:
            shape, size = (1, 128, inner, 4), [2, min(inner, 3)]
        pool_input(g, kind, I8, shape, Window(size, strides=size), layout)

    return fill


OPS = {
    "add": lambda g, n: add_inputs(g, QUANTIZED[1], (512, n), (512, n)),
    "add-row": lambda g, n: add_inputs(g, QUANTIZED[1], (512, n), (n,)),
    "add-column": lambda g, n: add_inputs(g, ("ui8",) * 3, (512, n), (512, 1)),
    "stack-last": lambda g, n: stack(g, "i8", (512, n), 3, -1),
    "stack-middle": lambda g, n: stack(g, "i8", (512, n), 2, 1),
}
OPS |= {
    f"{kind}-{layout}": pool(kind, layout)
    for kind in ("max", "average")
    for layout in ("channels_last", "channels_first")
}


@pytest.mark.parametrize("inner", [1, 3, 27])
@pytest.mark.parametrize("op", OPS)
def test_fewer_instructions_than_bytes(op, inner, tmp_path):
    g = Graph()
    OPS[op](g, inner)
    report = json.loads(succeed("bench", g.write(tmp_path), "--json"))
    moved = sum(value.data.nbytes for value in [*g.inputs, g.outputs[0][0]])
    assert report["total"]["instructions"] < moved
