"""ONNX's branches, loops, sequences and doubles, state by flag, and ONNX Runtime's own ops."""

import signal
import subprocess
import time

import numpy as np
import onnx
import pytest
from harness import LANEWISE, difference, refuse, run_model, succeed
from onnx_models import build, run_onnxruntime, save

X = np.float32([[1, -2, 3, 0], [-4, 5, -6, 7], [8, 0.5, 2, -1]])
NUMBERS = {"zero": 0, "one": 1, "two": 2, "three": 3, "yes": True, "first": [0]}


@pytest.fixture
def agree(target, tmp_path):
    def check(model, tolerance=0, **inputs):
        expected = run_onnxruntime(model, inputs)
        results = run_model(save(model, tmp_path), [*inputs.values()], len(expected), target)
        for got, want in zip(results, expected, strict=True):
            assert difference(got, want, tolerance) is None

    return check


def refusal(nodes, inputs, folder, *flags):
    return refuse("check", save(build(nodes, inputs, NUMBERS, opset=23), folder), *flags)


def branches(then: str, other: str) -> str:
    return f"""y = If (c) <then_branch = a () => (float[?, ?] t) {{ {then} }},
                          else_branch = b () => (float[?, ?] t) {{ {other} }}>"""


def loop(
    operands: str, body: str, results="y", outputs="float[?, ?] new", carried="float[?, ?] old"
):
    head = f"body (int64 turn, bool on, {carried}) => (bool still, {outputs})"
    return f"{results} = Loop ({operands}) <body = {head} {{ {body} }}>"


def test_dead_branch_may_hold_anything(tmp_path):
    model = build(branches("t = Neg (x)", "t = Det (x)"), "float[3, 4] x, bool c")
    path = save(model, tmp_path)
    assert "lw.neg 1" in succeed("check", path, "--constant", "c=1")
    assert "If (1 op) is not supported: it holds Det at" in refuse("check", path)
    assert difference(run_model(path, [X, np.bool_(True)], 1, "host")[0], -X) is None


def test_branches_of_other_shapes_need_a_known_condition(tmp_path):
    message = refusal(
        branches("t = Neg (x)", "t = Transpose (x)"), "float[3, 4] x, bool c", tmp_path
    )
    assert "must agree, but have f32 of shape [3, 4] and f32 of shape [4, 3]" in message
    assert "--constant can pin it" in message


DOUBLE = "new = Add (old, old) top = ReduceMax <keepdims = 0> (new) still = Less (top, limit)"


@pytest.mark.parametrize("limit", [0, 100, 1e9])
def test_loop_ends_by_its_data_or_its_count(limit, agree):
    inputs = {"x": X, "limit": np.array(limit, "f"), "count": np.array(9)}
    agree(build(loop("count, yes, x", DOUBLE), inputs, NUMBERS), **inputs)


def test_loop_that_grows_a_tensor_is_written_out(agree, tmp_path):
    body = "still = Identity (on) new = Concat <axis = 0> (old, x)"
    agree(build(loop("three, yes, x", body), {"x": X}, NUMBERS), x=X)
    message = refusal(loop("count, yes, x", body), "float[3, 4] x, int64 count", tmp_path)
    assert "a tensor before and after a turn must agree" in message


def test_loop_stacks_only_a_known_number_of_turns(tmp_path):
    nodes = loop(
        "count, yes, x",
        "still = Identity (on) new = Neg (old) all = Abs (old)",
        "last, y",
        "float[?, ?] new, float[?, ?] all",
    )
    assert "number of turns is known only at run time" in refusal(
        nodes, "float[3, 4] x, int64 count", tmp_path
    )


def test_endless_loop_can_be_interrupted(target, tmp_path):
    """Its scatter's index runs far past the data, which the guard pages would notice."""
    body = """still = Less (zero, start) at = Add (turn, start) place = Reshape (at, ones)
              new = ScatterND (old, place, row)"""
    constants = NUMBERS | {"ones": [1, 1], "row": X[:1]}
    path = save(build(loop(", yes, x", body), {"x": X, "start": np.array(1)}, constants), tmp_path)
    np.save(tmp_path / "x.npy", X)
    np.save(tmp_path / "start.npy", np.array(1))
    command = [
        LANEWISE,
        "run",
        path,
        "--target",
        target,
        "-i",
        "x.npy",
        "-i",
        "start.npy",
        "-o",
        "y.npy",
    ]
    # A shell's background job ignores SIGINT, and its children inherit that.
    with subprocess.Popen(["env", "--default-signal=INT", *command], cwd=tmp_path) as process:
        try:
            time.sleep(2)
            assert process.poll() is None
            process.send_signal(signal.SIGINT)
            assert process.wait(10) == -signal.SIGINT
        finally:
            process.kill()
    assert not (tmp_path / "y.npy").exists()


def test_scatter_clamps_an_index_outside_its_axis(target, tmp_path):
    inputs = {"x": X, "at": np.int64([[2**40], [-(2**40)]]), "rows": -X[:2]}
    path = save(build("y = ScatterND (x, at, rows)", inputs), tmp_path)
    got = run_model(path, [*inputs.values()], 1, target, "--guard", "both")[0]
    assert difference(got, np.stack([-X[1], X[1], -X[0]])) is None


# Sequences


SEQUENCES = [
    "s = SplitToSequence <axis = 1, keepdims = 0> (x) y = SequenceAt (s, two)",
    "s = SplitToSequence <axis = 1> (x, three) t = SequenceErase (s, zero)"
    " y = SequenceAt (t, zero)",
    "n = Neg (x) s = SequenceConstruct (x, n) t = SequenceInsert (s, n, zero)"
    " y = ConcatFromSequence <axis = 1, new_axis = 1> (t)",
    "s = SplitToSequence (x) y = SequenceLength (s)",
    "e = SequenceEmpty () "
    + loop(
        "three, yes, e",
        "still = Identity (on) row = Gather (x, turn) new = SequenceInsert (old, row)",
        "s",
        "seq(float[?]) new",
        "seq(float[?]) old",
    )
    + " y = ConcatFromSequence <axis = 0> (s)",
]


@pytest.mark.parametrize("nodes", SEQUENCES)
def test_sequence(nodes, agree):
    agree(build(nodes, {"x": X}, NUMBERS), x=X)


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("y = SplitToSequence (x)", "output 'y' is a sequence, which is not supported"),
        ("s = SplitToSequence (x) y = Neg (s)", "its input 'X' is a sequence"),
        (
            "s = SplitToSequence (x) y = SequenceAt (s, three)",
            "position 3 is outside a sequence of 3",
        ),
        ("y = SequenceLength (x)", "needs a sequence as its first input"),
        ("y = Cast <to = 11> (x)", "output 'y' has element type double"),
        ("d = Cast <to = 11> (x) y = Cast <to = 7> (d)", "cuts a double to an integer"),
        ('y = Einsum <equation = "ab,bc"> (x)', "equation 'ab,bc' does not fit its inputs"),
        ('y = Einsum <equation = "aa"> (x)', "diagonal of axes that differ in size"),
        ("y = ScatterND (x, first, x)", "needs updates of shape [4], not [3, 4]"),
        ("y = RNN (x, x, x)", "its input must have rank 3"),
        ("y = Attention (x, x, x)", "Attention needs 'Q', 'K' and 'V' of rank 3 or 4"),
        ("y = DFT (x)", "a signal whose last axis has 1 or 2 parts"),
        (branches("t = Neg (lost)", "t = Neg (x)").replace("(c)", "(yes)"), "reads tensor 'lost'"),
    ],
)
def test_refusal(nodes, message, tmp_path):
    assert message in refusal(nodes, "float[3, 4] x", tmp_path)


@pytest.mark.parametrize("starts", ["zero", "first"])
def test_cache_needs_a_start_for_each_sample(starts, tmp_path):
    model = build(f"y = TensorScatter (x, x, {starts})", "float[2, 3, 4] x", NUMBERS, opset=24)
    assert "one of 'write_indices' for each sample" in refuse("check", save(model, tmp_path))


def test_doubles_keep_their_digits_in_shapes(agree):
    """In `f32`, 10 * 0.3 rounds up to 3."""
    nodes = """n = Mul (ten, share) k = Cast <to = 7> (n) part = Slice (x, first, k)
               wide = Cast <to = 11> (part) third = Mul (wide, share) y = Cast <to = 1> (third)"""
    constants = NUMBERS | {"ten": np.array([10.0]), "share": np.array([0.3 - 1e-12])}
    agree(build(nodes, {"x": X}, constants), 1e-6, x=X)


@pytest.mark.parametrize("equation", ["ii", "ii->i", "...i,...i", "i...,j->j..."])
def test_einsum_of_diagonals_and_ellipses(equation, agree):
    others = {"...i,...i": ", x", "i...,j->j...": ", v"}.get(equation, "")
    agree(
        build(f'y = Einsum <equation = "{equation}"> (x{others})', {"x": X[:, :3]}, {"v": X[0]}),
        x=X[:, :3],
    )


# State by flag


def test_state_flag_carries_an_output_over(target, tmp_path):
    path = save(
        build("new = Add (x, old) y = Neg (new)", "float[4] old, float[4] x", outputs="new, y"),
        tmp_path,
    )
    got = run_model(path, [X], 1, target, "--calls", "--state", "old=new")[0]
    assert difference(got, -X.cumsum(0)) is None


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--state x", "--state x must have the form INPUT=OUTPUT"),
        ("--state z=y", "the model has no input 'z'"),
        ("--state x=z", "the model has no output 'z'"),
        ("--state x=y", "--state needs one fixed type"),
        ("--custom-op A=1f", "'1f' cannot name a C function"),
        ("--custom-op A=f --custom-op A=g", "names 'A' twice"),
    ],
)
def test_wrong_flag(flags, message, tmp_path):
    assert message in refusal("y = Transpose (x)", "float[3, 4] x", tmp_path, *flags.split())


def test_custom_op_needs_a_type_and_a_program(tmp_path):
    flags = ["--custom-op", "Own=own"]
    assert "needs a type and a shape" in refusal(
        "y = local.Own (x)", "float[3, 4] x", tmp_path, *flags
    )
    path = save(build("y = local.Own (x)", "float[n, 4] x", outputs="float[n, 2] y"), tmp_path)
    flags += ["--shape", "x=3x4"]
    assert "y: float32[3, 2]" in succeed("check", path, *flags)
    assert "only a program that defines 'own'" in refuse("verify", path, *flags)
    assert "cannot be named" in refuse(
        "compile", path, "-o", tmp_path / "own.o", "--custom-op", "Own=own_x", *flags[2:]
    )


# ONNX Runtime's quantized ops

BYTES = np.random.default_rng(3).integers(0, 256, (2, 1, 4, 6, 5), np.uint8)
GRIDS = {
    "s": 0.043,
    "z": np.uint8(120),
    "t": 0.071,
    "u": np.uint8(99),
    "fine": 1 / 256,
    "low": np.uint8(0),
}
GRIDS |= {
    "w": np.arange(-17, 18, dtype=np.int8).reshape(5, 7),
    "ws": np.linspace(0.01, 0.02, 7, dtype="f"),
}
GRIDS |= {"wz": np.zeros(7, np.int8), "bias": np.arange(7, dtype=np.int32) * 99, "rows": [-1, 5]}


@pytest.mark.parametrize(
    "nodes",
    [
        "y = ms.QLinearAdd (a, s, z, b, t, u, t, z)",
        "y = ms.QLinearMul (a, s, z, b, t, u, t, z)",
        "y = ms.QLinearSigmoid (a, s, z, fine, low)",
        "y = ms.QLinearLeakyRelu <alpha = 0.2> (a, s, z, t, u)",
        "y = ms.QLinearSoftmax <axis = 1, opset = 13> (a, s, z, fine, low)",
        "y = ms.QLinearGlobalAveragePool <channels_last = 1> (a, s, z, s, u)",
        "y = ms.QLinearAveragePool <kernel_shape = [2, 3]> (a, s, z, t, u)",
        "y = ms.QLinearConcat <axis = 1> (t, u, a, s, z, b, t, u)",
        "c = Less (a, b) y = ms.QLinearWhere (c, a, s, z, b, t, u, t, z)",
        "m = Reshape (a, rows) y = ms.QGemm (m, s, z, w, ws, wz, bias, t, u)",
        "m = Reshape (a, rows) y = ms.QGemm <alpha = 0.5> (m, s, z, w, ws, wz, bias)",
        "y = ms.MatMulIntegerToFloat (a, w, s, ws, z)",
        "f = ms.DequantizeLinear (a, s, z) y = ms.DynamicQuantizeMatMul (f, w, ws)",
        "f = ms.DequantizeLinear (a, s, z) y = ms.QuantizeLinear (f, t, u)",
    ],
)
def test_microsoft_op(nodes, agree):
    """ONNX Runtime's kernels for sums and softmax round in their own ways, by up to a step."""
    inputs = {"a": BYTES[0], "b": BYTES[1]}
    model = build(nodes.replace("ms.", "com.microsoft."), inputs, GRIDS)
    model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    is_float = "ToFloat" in nodes or "Dynamic" in nodes or "alpha = 0.5" in nodes
    agree(model, 1e-5 if is_float else int("Softmax" in nodes or "Add" in nodes), **inputs)
