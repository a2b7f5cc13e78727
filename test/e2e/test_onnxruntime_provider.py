"""The execution provider in the stock ONNX Runtime, against that runtime's own kernels."""

import platform
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
from harness import BUILD, ROOT, difference
from onnx_models import build, onnxruntime, run_onnxruntime

LIBRARY = BUILD / "lib/liblanewise-onnxruntime.so"
NAME = "LanewiseExecutionProvider"
RNG = np.random.default_rng(0)
X = RNG.normal(size=(3, 4, 4)).astype(np.float32)
W = RNG.normal(size=(4, 4)).astype(np.float32)
# Lanewise has no Det.
MIXED = "m = MatMul (x, w) r = Tanh (m) d = Det (r) e = Neg (d) s = Abs (e) y = Mul (s, d)"

pytestmark = pytest.mark.skipif(
    not LIBRARY.exists() and not shutil.which("micromamba"),
    reason="./dev gets ONNX Runtime's headers with micromamba",
)


@pytest.fixture(scope="module", autouse=True)
def library():
    onnxruntime.register_execution_provider_library("lanewise", str(LIBRARY))


def start(model, settings=(), threads=1, severity=4, after=None, **options):
    session = onnxruntime.SessionOptions()
    session.intra_op_num_threads = threads
    session.log_severity_level = severity
    for key, value in {"session.record_ep_graph_assignment_info": "1", **dict(settings)}.items():
        session.add_session_config_entry(key, str(value))
    for name, own in [(after, {}), (NAME, options)]:
        if devices := [d for d in onnxruntime.get_ep_devices() if d.ep_name == name]:
            session.add_provider_for_devices(devices, own)
    return onnxruntime.InferenceSession(model.SerializeToString(), session, enable_fallback=False)


def list_parts(session) -> list[str]:
    return sorted(
        " ".join(sorted(node.op_type for node in part.get_nodes()))
        for part in session.get_provider_graph_assignment_info()
        if part.ep_name == NAME
    )


def compare(session, model, inputs, tolerance=1e-5):
    for got, want in zip(session.run(None, inputs), run_onnxruntime(model, inputs), strict=True):
        assert difference(got, want, tolerance if want.dtype.kind == "f" else 0) is None


def save_code(model, folder, **options) -> onnx.ModelProto:
    start(model, {"ep.context_enable": 1, "ep.context_file_path": folder / "saved.onnx"}, **options)
    return onnx.load(folder / "saved.onnx")


def test_leaves_an_op_that_it_lacks(capfd):
    model = build(MIXED, {"x": X}, {"w": W})
    session = start(model, severity=1)
    assert list_parts(session) == ["Abs Mul Neg", "MatMul Tanh"]
    assert "Lanewise leaves Det '': Lanewise has no such op" in capfd.readouterr().err
    compare(session, model, {"x": X})


def test_takes_nothing_of_a_model_that_has_only_such_ops():
    model = build("y = Det (x)", {"x": X})
    session = start(model)
    assert list_parts(session) == []
    compare(session, model, {"x": X})


def test_weights_stay_with_the_op_that_reads_them():
    nodes = "w = DequantizeLinear (q, k) d = Det (x) y = MatMul (d, w)"
    constants = {"q": RNG.integers(-99, 99, (3, 8), np.int8), "k": 0.25}
    model = build(nodes, {"x": X}, constants)
    session = start(model)
    assert list_parts(session) == ["DequantizeLinear MatMul"]
    compare(session, model, {"x": X})


def test_an_op_to_which_onnx_runtime_adds_attributes():
    x = RNG.normal(size=(2, 32)).astype(np.float32)
    nodes = "y = com.microsoft.MatMulNBits <K = 32, N = 4, block_size = 32> (x, w, s)"
    model = build(nodes, {"x": x}, {"w": RNG.integers(0, 256, (4, 1, 16), np.uint8), "s": W[0]})
    model.opset_import.add(domain="com.microsoft", version=1)
    session = start(model)
    assert list_parts(session) == ["MatMulNBits"]
    compare(session, model, {"x": x})


def test_a_shape_from_another_part_is_left():
    nodes = "s = Shape (x) c = Cast <to = 1> (s) o = Mul (c, w) d = Det (o)"
    nodes += " n = Neg (x) a = Add (n, d) y = Reshape (a, s)"
    model = build(nodes, "float[N, M] x", {"w": W[:2, :2]})
    session = start(model)
    assert list_parts(session) == ["Add Neg", "Cast Mul Shape"]
    compare(session, model, {"x": W})


def test_open_sizes_also_where_they_broadcast():
    model = build("s = Add (a, b) y = Relu (s)", "float[N, 4] a, float[M, 4] b")
    session = start(model)
    assert list_parts(session) == ["Add Relu"]
    for rows, others in [(2, 2), (4, 4), (4, 1), (1, 3), (4, 1), (0, 0)]:
        compare(session, model, {"a": W[:rows], "b": -W[:others].T.reshape(-1, 4)})
    with pytest.raises(Exception, match=r"Lanewise: .*shape"):
        session.run(None, {"a": W[:2], "b": W[:3]})


def count_code_regions() -> int:
    lines = Path("/proc/self/maps").read_text().splitlines()
    return sum(len(fields) == 5 and "x" in fields[1] for fields in map(str.split, lines))


def test_one_more_compile_serves_all_sizes_that_broadcast():
    model = build("s = Add (a, b) y = Relu (s)", "float[N, 4] a, float[M, 4] b")
    session = start(model, threads=2)

    def call(rows):
        compare(session, model, {"a": X.reshape(-1, 4)[:rows], "b": W[:1]})

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(call, [2, 3, 2, 1, 3, 2]))
    before = count_code_regions()
    for rows in range(4, 13):
        call(rows)
    assert count_code_regions() <= before


@pytest.mark.parametrize("stale", [[1], [3]])
def test_a_stale_shape_in_the_model(stale, tmp_path):
    """Someone has opened the batch of the input alone."""
    model = build("d = Det (x) y = Relu (d)", "float[N, 4, 4] x")
    model.graph.value_info.append(onnx.helper.make_tensor_value_info("d", 1, stale))
    for session in (start(model), start(save_code(model, tmp_path), trust_saved_code="1")):
        assert len(list_parts(session)) == 1
        for batch in (3, 1, 2):
            compare(session, model, {"x": X[:batch]})


def test_names_that_differ_only_after_a_nul():
    model = build("y = Sub (a, b)", "float[N, 4] a, float[M, 4] b")
    model.graph.input[1].name = model.graph.node[0].input[1] = "a\0b"
    compare(start(model), model, {"a": W, "a\0b": W.T.copy()})


def test_takes_what_an_earlier_provider_leaves():
    """ONNX Runtime has no kernel for this Relu."""
    x = np.int16(X * 99)
    model = build("n = Neg (x) y = Relu (n)", {"x": x})
    session = start(model, after="CPUExecutionProvider")
    assert list_parts(session) == ["Relu"]
    assert difference(session.run(None, {"x": x})[0], np.maximum(-x, 0)) is None


def test_lengths_that_depend_on_the_data():
    model = build("p = Relu (x) y = NonZero (p)", {"x": X})
    session = start(model)
    assert list_parts(session) == ["NonZero Relu"]
    for x in (X, -abs(X)):
        compare(session, model, {"x": x})


def test_an_initializer_that_is_also_an_input():
    model = build("y, unread = TopK (s, k) s = Add (x, w)", {"x": X, "w": W}, {"w": W, "k": [2]})
    session = start(model)
    assert list_parts(session) == ["Add TopK"]
    compare(session, model, {"x": X})
    compare(session, model, {"x": X, "w": -W})


def test_leaves_branches_and_other_types(capfd):
    nodes = """n = Neg (x)
      b = If (c) <then_branch = t () => (float[3, 4, 4] u) { u = Abs (n) },
                  else_branch = e () => (float[3, 4, 4] v) { v = Relu (n) }>
      q = SplitToSequence (b) j = ConcatFromSequence <axis = 1> (q)
      i = Cast <to = 6> (j) t = Cast <to = 8> (i) d = Cast <to = 11> (t) s = Sign (d)
      y = Cast <to = 1> (s)"""
    model = build(nodes, "float[3, 4, 4] x, bool c")
    session = start(model, severity=1)
    assert "Neg" in list_parts(session)
    log = capfd.readouterr().err
    assert "it is a branch or a loop" in log and "'q' is no tensor of numbers" in log
    assert "'s' holds doubles" in log
    for choice in (True, False):
        compare(session, model, {"x": X, "c": np.array(choice)})


def test_threads_of_the_session_and_of_the_caller():
    x = RNG.normal(size=(8, 256, 512)).astype(np.float32)
    model = build("e = Exp (x) s = ReduceMax (e, a) y = Div (e, s)", {"x": x}, {"a": [2]})
    session = start(model, threads=3)
    assert list_parts(session) == ["Div Exp ReduceMax"]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda k: compare(session, model, {"x": x / k}), range(1, 7)))


def test_options():
    model = build("y = Add (x, w)", {"x": X}, {"w": W})
    (got,) = start(model, precision="f16").run(None, {"x": X})
    assert difference(got, np.float32(np.float16(X) + np.float16(W))) is None
    with pytest.raises(Exception, match="option 'numerics': 'quick' is not one of exact, fast"):
        start(model, numerics="quick")
    with pytest.raises(Exception, match="there is no option 'numeric'; the options are"):
        start(model, numeric="fast")


def test_leaves_a_part_that_does_not_compile(capfd):
    model = build("y = Neg (x)", {"x": X})
    session = start(model, severity=2, cpu="abacus")
    assert "leaves a part of 1 nodes: 'abacus' is no CPU" in capfd.readouterr().err
    compare(session, model, {"x": X})


@pytest.mark.parametrize(
    ("nodes", "inputs", "ops"),
    [
        (MIXED, "float[3, 4, 4] x", ["Det", "EPContext", "EPContext"]),
        ("m = MatMul (x, w) p = Relu (m) y = NonZero (p)", "float[N, 4, 4] x", ["EPContext"]),
    ],
)
def test_saved_code(nodes, inputs, ops, tmp_path, capfd):
    model = build(nodes, inputs, {"w": W})
    saved = save_code(model, tmp_path)
    assert sorted(node.op_type for node in saved.graph.node) == ops
    assert not saved.graph.initializer
    # With this CPU, a compile would fail and say so.
    compare(start(saved, severity=1, trust_saved_code="1", cpu="abacus"), model, {"x": X})
    assert "Lanewise leaves" not in capfd.readouterr().err


@pytest.mark.parametrize("size", [4, 400], ids=["small", "large"])
def test_saved_code_beside_bodies_that_read_initializers(size, tmp_path):
    nodes = """n = Mul (x, w)
      b = If (c) <then_branch = t () => (float[N] u) { u = Add (n, w) },
                  else_branch = e () => (float[N] v) { v = Where (mask, n, own) }>
      l = Loop (turns, , b) <body = l (int64 i, bool go, float[N] s) => (bool on, float[N] z) {
        on = Identity (go) z = Add (s, step) }>
      y = Neg (l)"""
    x, w, own, step = RNG.normal(size=(4, size)).astype(np.float32)
    constants = {"w": w, "own": own, "step": step, "mask": w > 0, "turns": 3}
    model = build(nodes, f"float[{size}] x, bool c", constants)
    session = start(save_code(model, tmp_path), trust_saved_code="1")
    assert list_parts(session) == ["EPContext"]
    for choice in (True, False):
        compare(session, model, {"x": x, "c": np.array(choice)})


def test_saved_code_takes_bodies_that_have_their_own_weights(tmp_path):
    nodes = """n = Neg (x)
      b = If (c) <then_branch = t () => (float[N, 4, 4] u) { m = Mul (n, own) u = Add (m, w) },
                  else_branch = e () => (float[N, 4, 4] v) { v = Sub (x, z) }>
      y = Loop (turns, , b) <body = l (int64 i, bool go, float[3, 4, 4] s)
        => (bool on, float[3, 4, 4] r) { on = Identity (go) r = Add (s, step) }>"""
    model = build(nodes, "float[3, 4, 4] x, float[4] z, bool c", {"w": W, "turns": 3})
    for node, name in zip(model.graph.node[1:], ["own", "step"], strict=True):
        node.attribute[0].g.initializer.append(onnx.numpy_helper.from_array(X + 1, name))
    saved = save_code(model, tmp_path)
    assert [node.op_type for node in saved.graph.node] == ["EPContext"]
    session = start(saved, trust_saved_code="1")
    for choice in (True, False):
        compare(session, model, {"x": X, "z": W[0], "c": np.array(choice)})


def check_adds_in_f16(saved):
    """The second call broadcasts, so it compiles the saved nodes again."""
    session = start(saved, trust_saved_code="1")
    for b in (X[0], X[0, :1]):
        (got,) = session.run(None, {"a": W, "b": b})
        assert difference(got, np.float32(np.float16(W) + np.float16(b))) is None


def test_saved_code_keeps_its_options_for_other_shapes(tmp_path):
    model = build("y = Add (a, b)", "float[N, 4] a, float[M, 4] b")
    check_adds_in_f16(save_code(model, tmp_path, precision="f16"))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the frozen code is for x86-64")
def test_code_that_an_earlier_release_saved():
    check_adds_in_f16(onnx.load(ROOT / "test/compatibility/onnxruntime-1/saved.onnx"))


def test_saved_code_needs_trust_and_must_be_whole(tmp_path):
    saved = save_code(build("y = Neg (x)", {"x": X}), tmp_path)
    with pytest.raises(Exception, match=r"holds machine code; .* trust_saved_code"):
        start(saved)
    (code,) = (a for a in saved.graph.node[0].attribute if a.name == "ep_cache_context")
    whole = code.s
    for code.s in (b"", whole[:-1], whole[:200] + bytes([whole[200] ^ 1]) + whole[201:]):
        with pytest.raises(Exception, match=r"the saved code of node .* is damaged"):
            start(saved, trust_saved_code="1")
    code.s = whole
    saved.graph.node[0].input.append("x")
    with pytest.raises(Exception, match="is damaged"):
        start(saved, trust_saved_code="1")
