"""Holds the kernels' scalar ops, as NEON and as portable code, against Python's numbers."""

from fractions import Fraction

import numpy as np
import pytest
import quantized
from graph import Graph

# Long enough for whole vectors and for each shorter tail.
SIZE = 1024 + 31


pytestmark = pytest.mark.parametrize("build", ["aarch64-linux-gnu", "host"])


@pytest.fixture
def g():
    return Graph()


def apply(g, text, operands, element, expected, result="%r"):
    """`text` is an op on %a, %b and %c that gives %r, and any ops that follow it."""
    empty = g.line("tensor.empty() : $type", element, np.zeros(len(expected)))
    maps = ", ".join(["affine_map<(i) -> (i)>"] * (len(operands) + 1))
    names, types = (", ".join(getattr(v, field) for v in operands) for field in ("name", "type"))
    arguments = ", ".join(f"%{name}: {v.element}" for name, v in zip("abc", operands, strict=False))
    generic = f"""linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel"]}}
        ins({names} : {types}) outs({empty.name} : $type) {{
      ^bb0({arguments}, %unused: {element}):
        %r = {text}
        linalg.yield {result} : {element}
      }} -> $type"""
    g.output(g.line(generic, element, expected))


def on_integers(g, text, operands, bits, function):
    columns = [v.data.tolist() for v in operands]
    results = [function(*row) % 2**bits for row in zip(*columns, strict=True)]
    apply(g, text, operands, f"i{bits}", np.array(results, np.uint64))


def saturated(x, bits, unsigned=False):
    low = 0 if unsigned else -(2 ** (bits - 1))
    return min(max(x, low), low + 2**bits - 1)


def away(x, n):
    return (2 * abs(x) + n) // (2 * n) * (1 if x >= 0 else -1)


def any_size(g, bits):
    """Numbers of every magnitude, the ends of the range among them."""
    shifts = g.rng.integers(0, bits, SIZE) * g.rng.integers(0, 2, SIZE)
    return g.input(f"i{bits}", g.random(f"i{bits}", (SIZE,)) >> shifts)


def between(g, bits, low, high):
    return g.input(f"i{bits}", g.rng.integers(low, high, SIZE, endpoint=True))


@pytest.mark.parametrize("n", [8, 16, 32, 64])
def test_integer_ops(g, n, build, tmp_path):
    a, b, size = any_size(g, n), any_size(g, n), 2**n

    def binary(name, rhs, function):
        on_integers(g, f"{name} %a, %b : i{n}", [a, rhs], n, function)

    binary("arith.muli", b, lambda x, y: x * y)
    binary("lwk.add_sat", b, lambda x, y: saturated(x + y, n))
    binary("lwk.sub_sat", b, lambda x, y: saturated(x - y, n))
    binary("lwk.abs_diff", b, lambda x, y: abs(x - y))
    binary("lwk.add_sat unsigned", b, lambda x, y: saturated(x % size + y % size, n, True))
    binary("lwk.sub_sat unsigned", b, lambda x, y: saturated(x % size - y % size, n, True))
    binary("lwk.abs_diff unsigned", b, lambda x, y: abs(x % size - y % size))
    binary("lwk.shift_round", between(g, n, 0, n - 1), lambda x, k: (2 * x + 2**k) >> (k + 1))
    binary("lwk.div_round", between(g, n, -1, 100), lambda x, k: away(x, max(k, 1)))
    binary("arith.floordivsi", between(g, n, 1, 100), lambda x, k: x // k)
    if n in (16, 32):
        binary("lwk.mul_high", b, lambda x, y: saturated(2 * x * y >> n, n))
        binary("lwk.mul_high rounding", b, lambda x, y: saturated(2 * x * y + size // 2 >> n, n))
    if n < 64:
        counts = between(g, n, 1 - n, n - 1)
        binary("lwk.shift_sat", counts, lambda x, k: saturated(x << (n + k) >> n, n))
        join = f"lwk.join %a, %b : i{n} to i{2 * n}"
        on_integers(g, join, [a, b], 2 * n, lambda x, y: x * size + y % size)
    for to in (width for width in (8, 16, 32) if width < n):
        for flag in ("", "unsigned"):
            narrow = f"lwk.narrow {flag} %a : i{n} to i{to}"
            on_integers(g, narrow, [a], to, lambda x, to=to, flag=flag: saturated(x, to, flag))
    g.check(tmp_path, build)


def test_rescale(g, build, tmp_path):
    def double(x, m, e):
        return away((saturated(x << max(e, 0), 32) * m + 2**30) >> 31, 2 ** max(-e, 0))

    def single(x, m, e):
        return saturated((x * m + 2 ** (30 - e)) >> (31 - e), 32)

    operands = [any_size(g, 32), between(g, 32, 0, 2**31 - 1), between(g, 32, -31, 8)]
    on_integers(g, "lwk.rescale double %a, %b, %c : i32", operands, 32, double)
    on_integers(g, "lwk.rescale single %a, %b, %c : i32", operands, 32, single)
    g.check(tmp_path, build)


@pytest.mark.parametrize(
    ("signs", "types"), [("", ("i1", "i1")), ("unsigned", ("u1", "u1")), ("mixed", ("i1", "u1"))]
)
def test_dot_products(g, signs, types, build, tmp_path):
    for op, bits in [("dot4 {} : i32", 32), ("dot8 {} : i64 to i32", 64)]:
        operands = [any_size(g, 32), any_size(g, bits), any_size(g, bits)]
        lhs, rhs = (v.data.view(t).astype(int) for v, t in zip(operands[1:], types, strict=True))
        sums = operands[0].data + (lhs * rhs).reshape(SIZE, -1).sum(axis=1)
        apply(g, "lwk." + op.format(f"{signs} %a, %b, %c"), operands, "i32", sums)
    g.check(tmp_path, build)
    if build != "host":
        g.check(tmp_path, build, "--cpu", "neoverse-v2")


def test_lookup(g, build, tmp_path):
    for index_bits, bits, size in [
        (8, 8, 5),
        (8, 8, 100),
        (8, 8, 256),
        (8, 32, 256),
        (16, 16, 513),
        (32, 8, 2000),
    ]:
        table = g.random(f"i{bits}", (size,)).tolist()
        index = between(g, index_bits, -10, size + 10)
        text = (
            f"lwk.lookup %a in dense<{table}> : tensor<{size}xi{bits}> : i{index_bits} to i{bits}"
        )
        positions = index.data.astype(np.int64) % 2**index_bits
        apply(g, text, [index], f"i{bits}", np.array([*table, 0])[np.minimum(positions, size)])
    g.check(tmp_path, build)


def test_rounding(g, build, tmp_path):
    special = [np.nan, np.inf, 2**31, 2**31 - 128, 2**23 + 1, 2**23 - 0.5, 0.49999997, 1e-40]
    halves = np.arange(400) / 4
    x = g.input("f32", np.concatenate([special, halves, np.negative(special), -halves]))
    for ties, name, function in [
        ("away", "round", quantized.round_away),
        ("even", "roundeven", np.rint),
    ]:
        whole = function(x.data).astype(np.float64)
        apply(g, f"math.{name} %a : f32", [x], "f32", whole)
        expected = quantized.saturate(np.nan_to_num(whole), "i32")
        apply(g, f"lwk.round {ties} %a : f32 to i32", [x], "i32", expected)
    for name in ("floor", "ceil", "trunc"):
        whole = getattr(np, name)(x.data).astype(np.float64)
        apply(g, f"math.{name} %a : f32", [x], "f32", whole)
        own = g.input("f32", x.data)
        convert = f"math.{name} %a : f32\n%s = lwk.round even %r : f32 to i32"
        apply(g, convert, [own], "i32", quantized.saturate(np.nan_to_num(whole), "i32"), "%s")
    g.check(tmp_path, build)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_half_precision(g, build, tmp_path):
    half = g.input("f16", np.arange(2**16, dtype=np.uint16).view(np.float16))
    wide = half.data.astype(np.float32)
    apply(g, "arith.extf %a : f16 to f32", [half], "f32", wide)
    other = g.input("f16", g.rng.permutation(half.data))
    apply(g, "arith.mulf %a, %b : f16", [half, other], "f16", half.data * other.data)
    ties = np.append((wide[:-1] + wide[1:]) / 2, np.float32([65519.996, 65520, 1e30]))
    near = g.input(
        "f32", np.concatenate([ties, np.nextafter(ties, 0), np.nextafter(ties, 2 * ties)])
    )
    apply(g, "arith.truncf %a : f32 to f16", [near], "f16", near.data)
    g.check(tmp_path, build)


def test_fma_rounds_once(g, build, tmp_path):
    """Each product is half of the addend's last place, but for a part too small for f64."""
    tiny = np.arange(1, 65) * 2.0**-23
    a, b = g.input("f32", 1 + tiny), g.input("f32", 2.0**-24 * (1 - tiny))
    c = g.input("f32", 1 + tiny)
    assert all(
        Fraction(x) * Fraction(y) < 2**-24
        for x, y in zip(a.data.tolist(), b.data.tolist(), strict=True)
    )
    apply(g, "math.fma %a, %b, %c : f32", [a, b, c], "f32", c.data)
    g.check(tmp_path, build)


def test_fma_of_halves_rounds_once(g, build, tmp_path):
    """The same in f16, where the part is too small for f32."""
    tiny = np.arange(1, 4) * 2.0**-10
    a, b = g.input("f16", 1 + tiny), g.input("f16", 2.0**-11 * (1 - tiny))
    c = g.input("f16", np.full(3, 1 + 2.0**-10))
    twice = (a.data.astype("f4") * b.data + c.data).astype("f2")
    once = (a.data.astype("f8") * b.data + c.data).astype("f2")
    assert (once != twice).all()
    apply(g, "math.fma %a, %b, %c : f16", [a, b, c], "f16", once)
    g.check(tmp_path, build)
