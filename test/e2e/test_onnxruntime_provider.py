"""The execution provider in the stock ONNX Runtime, against that runtime's own kernels."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from harness import BUILD, difference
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


def start(model, settings=(), threads=1, severity=4, **options):
    session = onnxruntime.SessionOptions()
    session.intra_op_num_threads = threads
    session.log_severity_level = severity
    for key, value in {"session.record_ep_graph_assignment_info": "1", **dict(settings)}.items():
        session.add_session_config_entry(key, str(value))
    devices = [device for device in onnxruntime.get_ep_devices() if device.ep_name == NAME]
    session.add_provider_for_devices(devices, options)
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


def save_code(model, folder) -> onnx.ModelProto:
    start(model, {"ep.context_enable": 1, "ep.context_file_path": folder / "saved.onnx"})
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
