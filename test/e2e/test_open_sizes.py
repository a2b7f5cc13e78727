"""Models with `?` sizes: from any format, at any size, and still in vectors."""

import re

import numpy as np
import pytest
from graph import Graph, Quant
from harness import difference, lanewise, refuse, run_model, succeed
from onnx_models import build, run_onnxruntime, save

RNG = np.random.default_rng(0)


def classifier():
    nodes = """
        c = Conv <pads = [1, 1, 1, 1]> (x, w)
        r = Relu (c)
        p = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (r)
        half = Slice (p, zero, four, one)
        batch = Shape <end = 1> (half)
        shape = Concat <axis = 0> (batch, rest)
        flat = Reshape (half, shape)
        scores = Gemm (flat, dense)
        y = Softmax (scores)"""
    constants = {"zero": [0], "one": [1], "four": [4], "rest": [-1]}
    constants["w"] = RNG.normal(0, 0.3, (8, 3, 3, 3)).astype(np.float32)
    constants["dense"] = RNG.normal(0, 0.3, (48, 10)).astype(np.float32)
    return build(nodes, "float[batch, 3, 8, 6] x", constants)


@pytest.mark.parametrize("batch", [0, 1, 5])
def test_onnx_batch_stays_open(batch, tmp_path):
    model = classifier()
    path, flags = save(model, tmp_path), ["--shape", "x=?x3x8x6"]
    succeed("compile", path, "-o", tmp_path / "m.o", *flags)
    assert "size_t x_dim0);" in (tmp_path / "m.h").read_text()
    x = RNG.normal(0, 1, (batch, 3, 8, 6)).astype(np.float32)
    want = run_onnxruntime(model, {"x": x})[0] if batch else np.zeros((0, 10), np.float32)
    got = run_model(path, [x], 1, "aarch64-linux-gnu", *flags)[0]
    assert difference(got, want, 1e-5) is None


CONSTANTS = {"zero": [0], "one": [1], "two": [2], "bound": [4096], "end": [2**62], "rest": [-1]}


@pytest.mark.parametrize(
    "nodes",
    [
        "n = Shape <end = 1> (x) f = Cast <to = 1> (n) y = Div (x, f)",
        "y = Slice (x, one, end, zero)",
        "y = Slice (x, zero, bound, zero)",
        "n = Shape <end = 1> (x) e = Equal (n, one) f = Cast <to = 1> (e) y = Add (x, f)",
        "y = Concat <axis = 0> (x, x)",
        "y = CumSum (x, zero)",
        "s = Constant <value_int = 1> () u = Transpose (x) g = Gather (u, s) y = Shape (g)",
        """n = Shape <end = 1> (x) e = Greater (n, one) m = Neg (x) w = Where (e, x, m)
           h = Div (n, two) y = Slice (w, h, end, zero)""",
        """n = Shape <end = 1> (x) h = Max (n, bound) a = Div (h, h) k = Add (a, two)
           s = Concat <axis = 0> (n, k) e = ConstantOfShape (s) y = Add (x, e)""",
    ],
)
def test_what_needs_the_size_is_right_at_each(nodes, tmp_path):
    model = build(nodes, "float[batch, 3] x", CONSTANTS)
    for rows in (1, 2, 5000):
        x = RNG.integers(-9, 9, (rows, 3)).astype(np.float32)
        got = run_model(save(model, tmp_path), [x], 1, "host", "--shape", "x=?x3")[0]
        assert difference(got, run_onnxruntime(model, {"x": x})[0]) is None


@pytest.mark.parametrize(
    ("nodes", "shape", "rows"),
    [
        ("y = Relu (x)", "2..4x3", 5),
        ("y = Squeeze (x)", "?x3", 1),
        ("y = Gather (x, two)", "?x3", 2),
        ("s = Concat <axis = 0> (rest, two) y = Reshape (x, s)", "?x3", 3),
    ],
)
def test_sizes_that_break_a_condition_are_refused(nodes, shape, rows, target, tmp_path):
    path = save(build(nodes, "float[batch, 3] x", CONSTANTS), tmp_path)
    assert "\nneeds  " in succeed("check", path, "--shape", f"x={shape}")
    np.save(tmp_path / "x.npy", np.zeros((rows, 3), np.float32))
    files = ["-i", tmp_path / "x.npy", "-o", tmp_path / "y.npy"]
    assert "condition" in refuse("run", path, "--shape", f"x={shape}", "--target", target, *files)


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("y = Reshape (x, one)", "cannot give the elements of shape [x.shape[0], 3] shape [1]"),
        (
            "n = Shape <end = 1> (x) y = ReduceSum (x, n)",
            "needs a fixed size in the place of x.shape[0]",
        ),
        (
            "k = Constant <value_floats = [0.7, 1.0]> () y = Resize (x, , k)",
            "scaled only by a short binary fraction",
        ),
    ],
)
def test_what_no_formula_gives_is_refused(nodes, message, tmp_path):
    model = build(nodes, "float[batch, 3] x", CONSTANTS)
    assert message in refuse("check", save(model, tmp_path), "--shape", "x=?x3")


def test_a_constant_takes_the_pinned_shape(tmp_path):
    path = save(build("y = Add (x, k)", "float[2, 3] x, float[rows, 3] k"), tmp_path)
    values, x = ["--constant", "k=1,2,3,4,5,6"], np.zeros((2, 3), np.float32)
    (got,) = run_model(path, [x], 1, "host", "--shape", "k=2x3", *values)
    assert got.tolist() == [[1, 2, 3], [4, 5, 6]]
    assert "but was given 3x2" in refuse("check", path, "--shape", "k=3x2", *values)


def test_quantized_reductions_of_no_elements(target, tmp_path):
    g, element = Graph(), Quant("i8<-127:100>", 0.5, 3)
    x = g.input(element, (5, 0), open_axes=[1])
    for kind, stored in [("min", 100), ("max", -127), ("sum", 3), ("mean", 3)]:
        g.output(g.op(f"lw.reduce {kind} {{}} axes = [1]", [x], element, [stored] * 5))
    g.check(tmp_path, target)


def test_a_window_needs_an_element_on_an_open_axis(target, tmp_path):
    g = Graph()
    x = g.input("f32", (1, 0, 3), open_axes=[1])
    pool = "lw.pool sum {} window = [2] pads = [1, 1]"
    g.output(g.op(pool, [x], "f32", np.zeros((1, 1, 3)), open_axes=[1]))
    np.save(tmp_path / "x.npy", x.data)
    files = ["-i", tmp_path / "x.npy", "-o", tmp_path / "y.npy"]
    message = refuse("run", g.write(tmp_path), "--target", target, *files)
    assert ("at least 1" if target == "reference" else "in0.shape[1] >= 1") in message


def test_an_empty_gather_needs_no_element(target, tmp_path):
    g = Graph()
    x, indices = g.input("f32", (0, 0), open_axes=[0, 1]), g.input("i32", (3,))
    g.output(g.op("lw.gather {} axis = 1", [x, indices], "f32", np.zeros((0, 3)), open_axes=[0]))
    g.check(tmp_path, target)


def test_a_size_that_can_have_one_value_is_warned_of(tmp_path):
    model = build("s = Constant <value_ints = [15]> () y = Reshape (x, s)", "float[batch, 3] x")
    done = lanewise("check", save(model, tmp_path), "--shape", "x=?x3")
    assert done.returncode == 0
    assert "x.shape[0] does not stay open, since the model's ops need it to be 5" in done.stderr


def test_a_state_of_open_size_is_refused(tmp_path):
    path = save(build("y = Neg (x)", "float[batch, 3] x"), tmp_path)
    assert "has open sizes" in refuse("check", path, "--shape", "x=?x3", "--state", "x=y")


def test_named_sizes_are_tied_and_take_one_flag(tmp_path):
    path = save(
        build("y = Concat <axis = 1> (x, z) w = Neg (z)", "float[n, 3] x, float[n, 2] z"), tmp_path
    )
    succeed("compile", path, "-o", tmp_path / "m.o", "--shape", "x=1..9x3")
    header = (tmp_path / "m.h").read_text()
    assert "size_t x_dim0);" in header and "z_dim0" not in header
    message = refuse("check", path, "--shape", "x=1..9x3", "--shape", "z=10..20x2")
    assert "dimension 'n' have no size in common" in message


def test_open_intermediates_share_a_bounded_workspace(tmp_path):
    nodes = " ".join(f"t{i + 1} = MatMul (t{i}, w)" for i in range(12))
    model = build(nodes, "float[n, 16] t0", {"w": RNG.normal(0, 1, (16, 16)).astype("f")}, "t12")
    succeed("compile", save(model, tmp_path), "-o", tmp_path / "m.o", "--shape", "t0=1..512x16")
    assert f"m_WORKSPACE_BYTES {2 * 512 * 16 * 4}\n" in (tmp_path / "m.h").read_text()


TWO_INPUTS = "float[a, b] x, float[c, d] z"
ALL_OPEN = ["--shape", "x=?x?", "--shape", "z=?x?"]


def test_one_open_size_is_not_taken_for_another(tmp_path):
    model = build("n = Shape <end = 1> (z) y = Slice (x, zero, n, zero)", TWO_INPUTS, {"zero": [0]})
    x, z = RNG.normal(0, 1, (2, 7, 3)).astype(np.float32)
    got = run_model(save(model, tmp_path), [x, z[:4]], 1, "host", *ALL_OPEN)[0]
    assert difference(got, x[:4]) is None


def test_open_sizes_may_be_tied_and_sliced_whole(tmp_path):
    nodes = "whole = Slice (x, zero, end, zero) y = Add (whole, z)"
    model = build(nodes, TWO_INPUTS, {"zero": [0], "end": [2**31 - 1]})
    x, z = RNG.normal(0, 1, (2, 5000, 3)).astype(np.float32)
    got = run_model(save(model, tmp_path), [x, z], 1, "host", *ALL_OPEN)[0]
    assert difference(got, x + z) is None


Q = "!quant.uniform<i8:f32, 0.05:3>"
OPS = {
    "add": ("lw.add {}", [f"?x?x?x{Q}"] * 2, f"?x?x?x{Q}"),
    "bias": ("lw.add {}", ["?x?xf32", "?xf32"], "?x?xf32"),
    "rgb": ("lw.mul {}", ["?x?x3xf32", "3xf32"], "?x?x3xf32"),
    "stack-first": ("lw.stack {} axis = 0", ["?x?xi8"] * 2, "2x?x?xi8"),
    "stack-middle": ("lw.stack {} axis = 1", ["?x?xi8"] * 2, "?x2x?xi8"),
    "stack-last": ("lw.stack {} axis = 2", ["?x?xi8"] * 3, "?x?x3xi8"),
    "pool": ("lw.pool max {} window = [2, 2]", [f"?x9x9x16x{Q}"], f"?x8x8x16x{Q}"),
    "image": ("lw.pool max {} window = [2, 2]", [f"1x?x?x16x{Q}"], f"1x?x?x16x{Q}"),
    "sequence": ("lw.softmax {} axis = 1", ["?x?xf32"], "?x?xf32"),
    "attention": ("lw.matmul {}", ["?x?xf32", "?x32xf32"], "?x32xf32"),
    "softmax": ("lw.softmax {} axis = 1", ["?x100xf32"], "?x100xf32"),
}


@pytest.mark.parametrize("name", OPS)
def test_open_sizes_stay_in_vectors(name, tmp_path):
    text, operands, result = OPS[name]
    types = [f"tensor<{t}>" for t in operands]
    names = [f"%in{i}" for i in range(len(types))]
    parameters = ", ".join(map(": ".join, zip(names, types, strict=True)))
    (tmp_path / "m.mlir").write_text(f"""func.func @main({parameters}) -> tensor<{result}> {{
      %y = {text.format(", ".join(names))} : ({", ".join(types)}) -> tensor<{result}>
      return %y : tensor<{result}>
    }}""")
    code = succeed("compile", tmp_path / "m.mlir", "--emit", "vector")
    # Scalar code stores no vector, and half-empty registers hold fewer than 128 bits.
    stored = re.findall(r"(?:store|st[234]\b).*vector<(\d+)x[fi](\d+)>", code)
    assert max((int(lanes) * int(bits) for lanes, bits in stored), default=0) >= 128
    assembly = succeed("compile", tmp_path / "m.mlir", "--emit", "asm")
    assert any(store in assembly for store in ("stp\tq", "str\tq", "st3\t{ v"))


@pytest.mark.parametrize("is_open", [False, True])
@pytest.mark.parametrize("mode", ["asymmetric", "half_pixel", "half_pixel_symmetric"])
@pytest.mark.parametrize("rule", ["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"])
def test_the_nearest_cell_on_a_border_is_onnx_runtimes(rule, mode, is_open, tmp_path):
    """Between these sizes, a position is on a border, where `f32` rounding picks the side."""
    how = f'coordinate_transformation_mode = "{mode}", nearest_mode = "{rule}"'
    sizes = [1, 2, 6, 11, 13, 14, 18, 22, 23, 26]
    nodes = [f"s{size} = Constant <value_ints = [{size}]> ()" for size in sizes]
    nodes += [f"r{size} = Resize <{how}> (x, , , s{size})" for size in sizes]
    nodes += [f"y = Concat <axis = 0> ({', '.join(f'r{size}' for size in sizes)})"]
    for size in (2, 11, 14, 22):
        x = np.arange(size, dtype=np.float32)
        model = build("\n".join(nodes), f"float[{'n' if is_open else size}] x", opset=19)
        flags = ["--shape=x=?"] * is_open
        (got,) = run_model(save(model, tmp_path), [x], 1, "reference", *flags)
        assert difference(got, run_onnxruntime(model, {"x": x})[0]) is None


def test_advice_takes_a_states_second_axis_for_its_batch(tmp_path):
    model = build("y = Neg (x) z = Neg (h)", "float[a, b] x, float[2, c, 8] h")
    assert "h=2x1x8" in refuse("compile", save(model, tmp_path), "-o", tmp_path / "m.o")
