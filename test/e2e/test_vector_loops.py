"""The inner loop of each elementwise op is NEON code."""

import re
from collections.abc import Iterator

import numpy as np
import pytest
from graph import Graph, Quant
from harness import succeed

BYTE, WORD = Quant("i8", 0.047, -3), Quant("i16", 0.0003)
ANY_TYPE = ["abs", "neg", "clamp {} min = 1.0 max = 5.0"]
PIECEWISE = [*ANY_TYPE, "leaky_relu {} alpha = 0.2"]
FUNCTIONS = ["reciprocal", "sqrt", "rsqrt", "floor", "ceil", "round", "exp", "log", "erf", "sin"]
FUNCTIONS += ["cos", "sigmoid", "tanh", "elu", "gelu", "gelu {} approximate", "hard_swish"]
ARITHMETIC = ["add", "sub", "mul", "min", "max", "squared_difference", "prelu"]
BITWISE = ["and", "or", "xor"]
INTEGER = [*ARITHMETIC, *BITWISE, "div", "floor_div", "pow", "shift_left", "shift_right"]
RESCALE = "rescale {} multipliers = [1518500250] shifts = [37] double_round"


def uniform(element, unary: list[str], binary: list[str]) -> list[tuple]:
    rows = [(op, [element], element) for op in unary]
    rows += [(op, [element] * 2, element) for op in binary]
    return [
        *rows,
        ("compare lt", [element] * 2, "i1"),
        ("select", ["i1", element, element], element),
    ]


GROUPS = {
    "f32": uniform("f32", PIECEWISE + FUNCTIONS, [*ARITHMETIC, "div", "floor_div", "pow"]),
    "f16": uniform("f16", [*PIECEWISE, "sqrt", "exp"], [*ARITHMETIC, "div"]),
    "i32": uniform("i32", [*ANY_TYPE, "not"], INTEGER),
    "i8": uniform("i8", [*ANY_TYPE, "not"], INTEGER),
    "i1": uniform("i1", ["not"], BITWISE),
    "quantized8": uniform(BYTE, PIECEWISE + FUNCTIONS, [*ARITHMETIC, "div"]),
    "quantized16": uniform(WORD, [*PIECEWISE, "sqrt"], ARITHMETIC),
    "conversions": [
        ("quantize", ["f32"], BYTE),
        ("dequantize", [BYTE], "f32"),
        ("requantize", [WORD], BYTE),
        (RESCALE, ["i32"], "i8"),
        *[
            ("cast", [a], b)
            for a, b in [("f32", "i32"), ("ui8", "f32"), ("f32", "f16"), ("i64", "i8")]
        ],
    ],
}
SCALAR_WORK = re.compile(
    r"\t(ldu?rs?[bhw]|stu?r[bh]|(ldu?r|stu?r|f(?!mov)\w+)\t[bhsw]\d+,|(ld|st)1\t\{.*\}\[|[su]div|bl\t)"
)


def inner_loops(function: str) -> Iterator[str]:
    return (
        match[2]
        for match in re.finditer(r"(\.LBB\w+):((?:(?!\n\.LBB).)*?)\1\n", function, re.DOTALL)
    )


@pytest.mark.parametrize("group", GROUPS)
def test_inner_loops_are_vector_code(group, tmp_path):
    g = Graph()
    for i, (op, operands, result) in enumerate(GROUPS[group]):
        # Ops of different lengths stay kernels of their own.
        zeros = np.zeros(4096 + 256 * i)
        text = op if "{}" in op else op + " {}"
        g.output(g.op(f"lw.{text}", [g.input(e, zeros) for e in operands], result, zeros))
    assembly = succeed("compile", g.write(tmp_path), "--emit", "asm")
    kernels = [loops for text in assembly.split(".Lfunc_end") if (loops := list(inner_loops(text)))]
    assert len(kernels) == len(g.outputs)
    scalar = [
        value.origin
        for (value, _), loops in zip(g.outputs, kernels, strict=True)
        if any(SCALAR_WORK.search(loop) or not re.search(r"\bv\d+\.", loop) for loop in loops)
    ]
    assert not scalar, "\n".join(scalar)


def test_a_gather_counts_as_scalar_work(tmp_path):
    g = Graph()
    g.output(
        g.op(
            "lw.gather {} axis = 0",
            [g.input(e, (4096,)) for e in ("f32", "i32")],
            "f32",
            np.zeros(4096),
        )
    )
    assert any(
        map(SCALAR_WORK.search, inner_loops(succeed("compile", g.write(tmp_path), "--emit", "asm")))
    )


def test_a_wide_table_costs_one_load_for_each_element(tmp_path):
    g = Graph()
    zeros = np.zeros(4096)
    g.output(g.op("lw.exp {}", [g.input(WORD, zeros)], WORD, zeros))
    (loop,) = inner_loops(succeed("compile", g.write(tmp_path), "--emit", "asm"))
    table_load = re.compile(r"\tldr\ts\d+,|\tld1\t\{.*\.s \}\[")
    # Each sqrdmulh interpolates eight elements.
    assert len(table_load.findall(loop)) == 8 * loop.count("sqrdmulh") > 0
    assert not SCALAR_WORK.search(table_load.sub("", loop))
