"""Calls compiled models from Python: arrays, DLPack, threads and errors."""

import ctypes
import gc
import json
import os
import pickle
import platform
import signal
import threading
import time
import timeit
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import lanewise as lw
import numpy as np
import pytest
from numpy.testing import assert_array_equal

SUM = """
func.func @main(%a: tensor<?x3xf32>, %b: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %y = lw.add %a, %b : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  return %y : tensor<?x3xf32>
}"""
A = np.arange(12, dtype=np.float32).reshape(4, 3)
B = A * A


class Foreign:
    """Another library's tensor, which has DLPack and nothing else."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class OldForeign(Foreign):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


@pytest.fixture(scope="module")
def add():
    return lw.compile(SUM)


@pytest.mark.parametrize("rows", [0, 1, 4, 1001])
def test_takes_open_sizes_from_its_inputs(add, rows):
    a, b = np.random.default_rng(rows).random((2, rows, 3), np.float32)
    assert_array_equal(add(a, b), a + b, strict=True)


def test_takes_inputs_by_name(add):
    assert_array_equal(add(A, b=B), A + B)
    assert_array_equal(add(b=B, a=A, out=None), A + B)


@pytest.mark.parametrize("wrap", [Foreign, OldForeign, memoryview, np.asarray])
def test_copies_nothing(add, wrap):
    a, out = np.ones((100_000, 3), np.float32), np.zeros((100_000, 3), np.float32)
    given = wrap(out)
    tracemalloc.start()
    assert add(wrap(a), wrap(a), out=given) is given
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < a.nbytes / 100
    assert (out == 2).all()


def test_reads_inputs_of_any_layout(add):
    misaligned = np.frombuffer(b"\0" + A.tobytes(), np.float32, offset=1).reshape(4, 3)
    views = [A[::-1], np.asfortranarray(A), np.broadcast_to(A[0], (4, 3)), misaligned]
    for view in [*views, np.repeat(A, 2, axis=1)[:, ::2]]:
        assert_array_equal(add(view, B), view + B)
    assert_array_equal(add(Foreign(A[::-1]), B), A[::-1] + B)
    assert_array_equal(add(A[:1][::-1], B[:1]), A[:1] + B[:1])


def test_gives_a_tuple_for_several_outputs_of_any_type():
    types = ["bool", "float16", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32"]
    x = lw.input("x", ())
    model = lw.compile(lw.Graph(x, [lw.cast(x, dtype) for dtype in types]))
    results = model(np.array(7, np.float32))
    for result, dtype in zip(results, types, strict=True):
        assert_array_equal(result, np.array(7).astype(dtype), strict=True)
    assert model(np.float32(0), out=list(results))[4] is results[4]
    assert not any(results)


@pytest.mark.parametrize(
    ("inputs", "named", "error", "message"),
    [
        ([A], {}, TypeError, "input 'b' is missing"),
        ([A, B, B], {}, TypeError, "takes 2 inputs, not 3"),
        ([A, B], {"a": A}, TypeError, "input 'a' is given twice"),
        ([A], {"c": B}, TypeError, "no input 'c'"),
        ([A, B.tolist()], {}, TypeError, "input 'b' must be a NumPy array .* this list"),
        ([A, None], {}, TypeError, "input 'b' must be"),
        ([A, B.astype(">f4")], {}, TypeError, "byte order"),
        ([A, B.astype(np.float64)], {}, lw.CallError, "input 'b' has type float64, not float32"),
        ([A, B.astype(np.complex64)], {}, lw.CallError, "input 'b'"),
        ([A, B[:2]], {}, lw.CallError, r"input 'b' has shape \[2,3\], not \[4,3\]"),
        ([A[0, 0, ...], B], {}, lw.CallError, "input 'a'"),
        ([A.reshape([1] * 19 + [12]), B], {}, lw.CallError, "input 'a'"),
        ([A, B], {"out": [A, B]}, TypeError, "1 outputs, but out has 2"),
        ([A, B], {"out": np.broadcast_to(A + 1, A.shape)}, TypeError, "writable"),
        ([A, B], {"out": np.empty((3, 3), "f")}, lw.CallError, "output 'output0' has shape"),
        ([A, B], {"out": np.empty((4, 3), "f")[::-1]}, lw.CallError, "output 'output0'"),
        ([A[:3], B[:3]], {"out": A[1:]}, lw.CallError, "overlaps"),
    ],
)
def test_refuses_a_wrong_call(add, inputs, named, error, message):
    with pytest.raises(error, match=message):
        add(*inputs, **named)


def test_errors_and_models_cross_processes(add):
    with pytest.raises(lw.CallError) as caught:
        add(A, B[:2])
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (str(copy), copy.status) == (str(caught.value), 4)
    assert_array_equal(pickle.loads(pickle.dumps(add))(A, B), A + B)


def test_results_outlive_their_model():
    result = lw.compile(SUM)(A, B)
    gc.collect()
    assert_array_equal(result, A + B)


@pytest.fixture(scope="module")
def layers():
    """Needs a workspace, and takes a while. Its sums are of small integers, so exact."""
    weights = np.eye(128, dtype=np.float32)[::-1]
    x = lw.input("x", (None, 128))
    return lw.compile(lw.Graph(x, (x @ weights + 1) @ weights))


def test_threads_call_one_model_at_once(layers):
    def check(rows):
        x = np.random.default_rng(rows).integers(99, size=(rows, 128)).astype(np.float32)
        return all((layers(x) == x + 1).all() for _ in range(10))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(check, range(100, 900, 100)))


def test_releases_the_gil(layers):
    """With the GIL held, no other thread could see the output half written."""
    x, out = np.ones((2, 20_000, 128), np.float32)
    seen = threading.Event()

    def call():
        deadline = time.monotonic() + 20
        while not seen.is_set() and time.monotonic() < deadline:
            out[0, 0] = out[-1, -1] = 0
            layers(x, out=out)

    thread = threading.Thread(target=call)
    thread.start()
    while thread.is_alive():
        first, last = out.reshape(-1)[:: out.size - 1].tolist()
        if (first, last) == (2, 0):
            seen.set()
        time.sleep(0.0005)
    assert seen.is_set()


@pytest.mark.parametrize("strided", [False, True, {"x": 1}])
def test_views_leave_their_padding_alone(strided):
    x = lw.input("x", (4, 3))
    model = lw.compile(lw.Graph(x, x * x), strided=strided)
    frame, canvas = np.pad(A, 2), np.full((8, 7), -1, np.float32)
    model(frame[2:-2, 2:-2], out=canvas[2:-2, 2:-2])
    assert_array_equal(canvas, np.pad(B, 2, constant_values=-1))
    assert ("strided" in model.emit("kernels")) == bool(strided)


def test_works_in_place():
    a = A.copy()
    lw.compile(SUM, in_place=True)(a, B, out=a)
    assert_array_equal(a, A + B)


def test_a_pool_gives_the_same_results_also_after_a_fork():
    def count_threads():
        return len(list(Path("/proc/self/task").iterdir()))

    x = lw.input("x", (500, 500))
    data = np.arange(250_000, dtype=np.float32).reshape(500, 500)
    before = count_threads()
    model = lw.compile(lw.Graph(x, lw.sqrt(x)), threads=3)
    assert_array_equal(model(data), np.sqrt(data))
    assert count_threads() == before + 2
    if (child := os.fork()) == 0:
        signal.alarm(30)
        good = (model(data) == np.sqrt(data)).all() and count_threads() == 3
        del model
        os._exit(not good)
    assert os.waitpid(child, 0)[1] == 0


def test_traces_kernels(add, tmp_path):
    model = lw.compile(SUM, profile=True)
    model(A, B)
    with model.trace(tmp_path / "trace.json"):
        model(A, B)
        with pytest.raises(ValueError, match="already"), model.trace(tmp_path / "again.json"):
            pass
    model(A, B)
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert [event["ph"] for event in events if "add" in event["name"]] == ["B", "E"]
    for path in (tmp_path / "absent/trace.json", "/dev/full"):
        with pytest.raises(OSError, match=str(path)), model.trace(path):
            model(A, B)
    with pytest.raises(ValueError, match="profile=True"), add.trace(tmp_path / "no.json"):
        pass


def test_a_rounding_mode_changes_no_result(add):
    libm, upward = (
        ctypes.CDLL("libm.so.6"),
        {"x86_64": 0x800, "aarch64": 0x400000}[platform.machine()],
    )
    one, tiny = np.ones((1, 3), np.float32), np.full((1, 3), 1e-20, np.float32)
    libm.fesetround(upward)
    try:
        ours, numpys = add(one, tiny), one + tiny
    finally:
        libm.fesetround(0)
    assert (ours == 1).all()
    assert (numpys > 1).all()


def test_a_call_costs_little_more_than_numpys(add):
    def microseconds(call):
        return min(timeit.repeat(call, timer=time.thread_time, number=1000, repeat=20)) * 1e3

    ours, numpys = microseconds(lambda: add(A, B)), microseconds(lambda: np.add(A, B))
    print(f"{ours:.2f} us, and NumPy {numpys:.2f} us")
    assert ours - numpys < 5


def test_state_is_kept_copied_and_renewed():
    text = """!t = tensor<2xi32>
        func.func @main(%x: !t, %old: !t {lw.state = dense<[10, 20]> : !t}) -> (!t, !t {lw.state}) {
          %new = lw.add %x, %old : (!t, !t) -> !t
          return %new, %new : !t, !t
        }"""
    model, x = lw.compile(text), np.int32([1, 2])
    assert model(x).tolist() == [11, 22]
    saved, other = model.state.copy(), model.make_state()
    assert model(x).tolist() == model(x, state=saved).tolist() == [12, 24]
    assert model(x, state=other).tolist() == [11, 22]
    assert pickle.loads(pickle.dumps(model))(x).tolist() == [13, 26]
    model.reset()
    assert model(x).tolist() == [11, 22]
    with pytest.raises(lw.CallError, match="the state has 4 bytes, but needs"):
        model(x, state=other[:4])
    with pytest.raises(TypeError, match="a state must be a writable and dense vector"):
        model(x, state=bytes(other))


def test_size_beyond_its_range_is_refused():
    x = lw.input("x", [None])
    model = lw.compile(lw.Graph(x, -x), shapes={"x": [range(1, 4)]})
    assert model(np.ones(3, "f")).tolist() == [-1] * 3
    with pytest.raises(lw.CallError, match=r"break the condition x\.shape\[0\] <= 3"):
        model(np.ones(4, "f"))
