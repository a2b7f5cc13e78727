"""`--precision f16`, against NumPy's float16."""

import re

import numpy as np
import pytest
from cases.contraction import CONVOLUTIONS, constant, convolve
from graph import Graph, Quant
from harness import ROOT, lanewise, refuse, run_model, succeed

HALF = ["--precision", "f16"]
ARM = "aarch64-linux-gnu"
MACHINES = [("host",), (ARM,), (ARM, "--cpu=cortex-a55"), (ARM, "--cpu=neoverse-v2")]
each_machine = pytest.mark.parametrize("machine", MACHINES, ids=lambda machine: machine[-1])


def half(values) -> np.ndarray:
    """Rounds once to f16, and gives float64."""
    with np.errstate(over="ignore"):
        return np.asarray(values).astype(np.float16).astype(np.float64)


def run(g: Graph, folder, *flags: str) -> list[np.ndarray]:
    inputs = [value.data for value in g.inputs]
    return run_model(g.write(folder), inputs, len(g.outputs), *flags, *HALF)


@each_machine
def test_each_op_rounds(machine, tmp_path):
    g = Graph()
    x, y = g.input("f32", (5, 37)), g.input("f32", (5, 37))
    k = constant(g, "f32", g.random("f32", (37,)))
    product = g.op("lw.mul {}", [x, k], "f32", half(half(x.data) * half(k.data)))
    total = g.op("lw.add {}", [product, y], "f32", half(product.data + half(y.data)))
    g.output(total)
    g.output(g.op("lw.div {}", [total, k], "f32", half(total.data / half(k.data))))
    g.output(g.op("lw.reduce max {} axes = [1]", [total], "f32", total.data.max(1)))
    q = g.input(Quant("i8", 0.1, 3), (37,))
    g.output(g.op("lw.dequantize {}", [q], "f32", half(np.float32(0.1) * (q.data - np.float32(3)))))
    g.check(tmp_path, *machine, *HALF)


@each_machine
def test_what_would_overflow_or_vanish(machine, tmp_path):
    g = Graph()
    x = g.input("f32", np.arange(300, 319))
    square = g.op("lw.mul {}", [x, x], "f32", x.data**2)
    g.output(g.op("lw.sqrt {}", [square], "f32", x.data))
    many = g.input("f32", np.full(1000, 100))
    g.output(g.op("lw.reduce sum {} axes = [0]", [many], "f32", 1e5))
    count = g.input("i32", np.arange(100_001, 100_020))
    g.output(g.op("lw.cast {}", [count], "f32", count.data))
    zero = g.input("f32", np.zeros(4))
    ends = constant(g, "f32", np.array([-1e9, 1e-12, 0, -np.inf], np.float32))
    g.output(g.op("lw.add {}", [zero, ends], "f32", [-65504, 2.0**-24, 0, -np.inf]))
    g.check(tmp_path, *machine, *HALF)


@each_machine
def test_a_multiply_add_rounds_once(machine, tmp_path):
    """Each sum is `a·b + c`, a little off a tie of f16. Rounding to f32 first would hit the tie."""
    g = Graph()
    a, b = 1 + np.arange(1, 10) * 2.0**-10, 1 - np.arange(1, 10) * 2.0**-10
    c = 2048 + 2 * np.arange(9.0)
    x = g.input("f32", np.column_stack([c, a]))
    weights = constant(g, "f32", np.array([np.ones(9), b], np.float32))
    want = half(c[:, None] + np.outer(a, b))
    assert (want != half((c[:, None] + np.outer(a, b)).astype(np.float32))).any()
    assert (want != half(c[:, None] + half(np.outer(a, b)))).any()
    g.output(g.op("lw.matmul {}", [x, weights], "f32", want))
    g.check(tmp_path, *machine, *HALF)


def contractions() -> tuple[Graph, list[np.ndarray]]:
    """Gives the bound on each output's error too."""
    g, bounds = Graph(), []

    def add(text, operands, multiply, terms):
        x, weights, *bias = (half(v.data) for v in operands)
        sums, sizes = multiply(x, weights) + sum(bias), multiply(abs(x), abs(weights))
        g.output(g.op(text, operands, "f32", sums))
        bounds.append((terms + len(bias)) * 2.0**-11 * (sizes + abs(sum(bias))))

    for rows, depth, columns in ((1, 70, 9), (3, 37, 8)):
        x, bias = g.input("f32", (rows, depth)), constant(g, "f32", g.random("f32", (columns,)))
        weights = constant(g, "f32", g.random("f32", (columns, depth)))
        add("lw.matmul {} transpose_rhs", [x, weights, bias], lambda a, b: a @ b.T, depth)
        add("lw.matmul {}", [x, g.input("f32", (depth, columns))], np.matmul, depth)
        add(
            "lw.matmul {} transpose_rhs",
            [x, g.input("f32", (columns, depth))],
            lambda a, b: a @ b.T,
            depth,
        )
    for layer in CONVOLUTIONS[1:3]:
        operands = [g.input("f32", layer.input), constant(g, "f32", g.random("f32", layer.weights))]
        text = f"lw.conv {{}} strides = {layer.strides} dilations = {layer.dilations} "
        text += f"pads = {layer.pads} groups = {layer.groups}"
        terms = np.prod(layer.weights[1:])
        add(text, operands, lambda a, b, layer=layer: convolve(a, b, layer, False), terms)
    return g, bounds


def test_contractions_give_the_same_bits_everywhere(tmp_path):
    g, bounds = contractions()
    first = run(g, tmp_path, *MACHINES[0])
    for got, (want, _), bound in zip(first, g.outputs, bounds, strict=True):
        assert got.dtype == np.float32 and (got == half(got)).all()
        assert (abs(got - want.data) <= bound).all(), want.origin
    for machine in [*MACHINES[1:3], (*MACHINES[3], "--no-fusion", "--threads")]:
        for got, same, (want, _) in zip(run(g, tmp_path, *machine), first, g.outputs, strict=True):
            assert got.tobytes() == same.tobytes(), (machine, want.origin)


@pytest.mark.parametrize(
    ("flags", "is_narrow", "warns"),
    [
        ([], True, True),
        (["--cpu=cortex-a55"], True, False),
        (["--numerics=fast"], False, False),
        (["--numerics=fast", "--cpu=cortex-a55"], True, False),
    ],
    ids=str,
)
def test_what_products_are_summed_in(flags, is_narrow, warns, tmp_path):
    """In f16 the sum overflows, whichever product comes first."""
    g = Graph()
    x, y = g.input("f32", np.array([[512, 512]])), g.input("f32", np.array([[512], [-511]]))
    g.output(g.op("lw.matmul {}", [x, y], "f32", [[512]]))
    [got] = run(g, tmp_path, ARM, *flags)
    assert np.isinf(got.item()) if is_narrow else got.item() == 512
    messages = lanewise("check", g.write(tmp_path), *HALF, *flags).stderr
    assert messages.count("warning: the CPU 'generic' has no f16 arithmetic") == warns


def test_weights_are_halved_and_multiplied_in_f16(tmp_path):
    g = Graph()
    x, weights = g.input("f32", (8, 64)), constant(g, "f32", g.random("f32", (64, 64)))
    g.output(g.op("lw.matmul {}", [x, weights], "f32", x.data @ weights.data))
    flags = [g.write(tmp_path), *HALF, "--cpu=cortex-a55"]
    assert 8192 <= int(re.findall(r"constants +(\d+)", succeed("check", *flags))[0]) < 9000
    assert set(re.findall(r"fmla\tv\d+\.(\w+)", succeed("compile", *flags, "--emit=asm"))) == {"8h"}


def write_scaling(folder, values, result="f32") -> list:
    """The arguments that verify `3·x` on these values."""
    g = Graph()
    x = g.input("f32", np.array(values))
    y = g.op("lw.mul {}", [x, constant(g, "f32", np.float32([3]))], "f32", x.data * 3)
    g.output(y if result == "f32" else g.op("lw.cast {}", [y], result, y.data))
    np.save(folder / "x.npy", x.data)
    return ["verify", g.write(folder), "-i", folder / "x.npy", "--target=host", *HALF]


def test_verify_reports_the_error(tmp_path):
    x = np.float32([0.1, 1000.3, -7.77])
    error = abs(half(half(x) * 3) - x * 3)
    arguments = write_scaling(tmp_path, x)
    [(largest, mean)] = re.findall(r"at most (\S+), and of (\S+)%", succeed(*arguments))
    assert largest == f"{error.max():.1e}"
    assert mean == f"{100 * np.linalg.norm(error) / np.linalg.norm(x * 3):.2f}"
    assert "f16 has 3 digits" in refuse(*arguments, "--tolerance=1e-4")


def test_verify_fails_on_overflow(tmp_path):
    assert "1 of 2 elements differ; at [1] it is inf" in refuse(
        *write_scaling(tmp_path, [1, 30000])
    )


def test_verify_reports_integers_that_come_from_floats(tmp_path):
    arguments = write_scaling(tmp_path, [1001], "i32")
    assert "at most 1.0e+00" in succeed(*arguments)
    assert "it is 3004, not 3003" in refuse(*arguments, "--steps=0")


def test_verify_stays_strict_where_the_flag_does_nothing(tmp_path):
    arguments = write_scaling(tmp_path, [1.0])
    np.save(tmp_path / "y.npy", np.float32([3.5]))
    arguments[arguments.index("--target=host")] = "--target=reference"
    assert "it is 3, not 3.5" in refuse(*arguments, "--expect", tmp_path / "y.npy")

    np.save(tmp_path / "y.npy", np.zeros((2, 1, 8, 8, 8), np.uint8))
    integers = ["verify", ROOT / "examples/demo/model.mlir", "--target=host", *HALF]
    assert "f16" not in refuse(*integers, "--expect", tmp_path / "y.npy")
