"""Compiles each format from Python, and saves objects."""

import pickle

import lanewise as lw
import numpy as np
import onnx
import onnx_models
import pytest
from harness import ROOT, difference, succeed
from numpy.testing import assert_array_equal
from test_litert import make_model

DEMO = ROOT / "examples/demo/model.mlir"
X = np.arange(-3, 3, dtype=np.float32).reshape(2, 3)


@pytest.fixture(scope="module")
def demo():
    return lw.compile(DEMO)


@pytest.mark.parametrize("seed", [1, 21, 45, 77])
def test_tflite_matches_litert(seed):
    source = make_model(seed)
    expected = source.finish()
    model = lw.compile(source.graph.serialize(), match="litert-2")
    results = model(*(value.data for value in source.inputs))
    for got, want in zip(results if len(expected) > 1 else [results], expected, strict=True):
        assert difference(got, want.data, want.tolerance) is None


def test_onnx_takes_shapes_constants_and_cuts():
    nodes = "r = Relu(x) m = ReduceMax<keepdims = 0>(r, axes) y = Neg(m)"
    source = onnx_models.build(nodes, "float[N, 3] x, int64[1] axes").SerializeToString()
    model = lw.compile(source, shapes={"x": (2, 3)}, constants={"axes": [1]}, outputs="m")
    assert_array_equal(model(X), np.maximum(X, 0).max(axis=1))


def test_onnx_keeps_a_size_open():
    source = onnx_models.build("y = Neg(x)", "float[N, 3] x").SerializeToString()
    model = lw.compile(source, shapes={"x": (None, 3)})
    for rows in (1, 2):
        assert_array_equal(model(X[:rows]), -X[:rows])


def test_finds_external_data_again_from_another_folder(tmp_path, monkeypatch):
    source = onnx_models.build("y = Mul(x, w)", {"x": X}, {"w": X})
    onnx.save(source, tmp_path / "m.onnx", save_as_external_data=True, size_threshold=0)
    monkeypatch.chdir(tmp_path)
    model = lw.compile("m.onnx")
    assert_array_equal(model(X), X * X)
    monkeypatch.chdir("/")
    with pytest.raises(ValueError, match="is the model"):
        model.save(tmp_path / "m.onnx")
    assert model.save(tmp_path / "m.o") == (tmp_path / "m.o", tmp_path / "m.h")


def test_describes_its_ports(demo):
    quantization = lw.Quantized("uint8", 0.03, 100)
    assert demo.inputs[1] == lw.Port("right", (1, 16, 16, 8), np.dtype("uint8"), quantization)
    assert [port.name for port in demo.outputs] == ["pooled"]
    assert "right: uint8[1, 16, 16, 8]" in repr(demo)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("1-é.o", {}),
        ("m.o", {"target": "arm64-apple-macos"}),
        ("m.a", {"cpu": "cortex-a55", "name": "Blend"}),
        ("m.so", {}),
    ],
)
def test_saves_what_the_command_writes(demo, tmp_path, name, options):
    (tmp_path / "command").mkdir()
    flags = [f"--{flag}={value}" for flag, value in options.items()]
    succeed("compile", DEMO, "-o", tmp_path / "command" / name, *flags)
    for path in demo.save(tmp_path / name, **options):
        assert path.read_bytes() == (tmp_path / "command" / path.name).read_bytes()


def test_takes_a_list_of_cpus(demo, tmp_path):
    succeed("compile", DEMO, "-o", tmp_path / "m.o", "--cpu", "generic,cortex-a55")
    path, _ = demo.save(tmp_path / "saved.o", cpu=["generic", "cortex-a55"], name="m")
    assert path.read_bytes() == (tmp_path / "m.o").read_bytes()
    assert "_cortex_a55_run:" in demo.emit("asm", cpu=("generic", "cortex-a55"))


def test_half_precision():
    x = lw.input("x", (9,))
    graph, data = lw.Graph(x, x * 3), np.linspace(0.1, 0.9, 9, dtype=np.float32)
    got = lw.compile(graph, precision="f16")(data)
    assert got.dtype == np.float32 and got.tolist() == (data.astype(np.float16) * 3).tolist()
    with pytest.raises(lw.CompileError, match="f32"):
        lw.compile(graph, precision="f8")


def test_options_reach_the_compiler(demo):
    assert "fast" not in demo.emit("linalg").replace("fast = false", "")
    kernels = lw.compile(DEMO, numerics="fast", fusion=False).emit("kernels")
    assert "fast = true" in kernels
    assert kernels.count("lwk.nest") > demo.emit("kernels").count("lwk.nest")


def test_a_failed_save_damages_nothing(demo, tmp_path):
    (tmp_path / "m.h").write_text("old")
    with pytest.raises(lw.CompileError, match="target 'mips' is not supported"):
        demo.save(tmp_path / "m.o", target="mips")
    with pytest.raises(ValueError, match="header's path"):
        demo.save(tmp_path / "m.h")
    (tmp_path / "m.o").mkdir()
    with pytest.raises(OSError, match="not a regular file"):
        demo.save(tmp_path / "m.o")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.h", "m.o"]
    assert (tmp_path / "m.h").read_text() == "old"


def test_an_error_carries_its_diagnostic():
    with pytest.raises(lw.CompileError) as caught:
        lw.compile("func.func @main() {\n  lw.nothing\n}")
    (diagnostic,) = pickle.loads(pickle.dumps(caught.value)).diagnostics
    assert (diagnostic.severity, diagnostic.line, diagnostic.column) == ("error", 2, 3)
    assert str(caught.value) == f"model.mlir:2:3: error: {diagnostic.message}"


def test_names_every_unsupported_op():
    source = onnx_models.build("d = Det(x) y = Unique(d)", "float[2, 2] x")
    with pytest.raises(lw.CompileError, match=r"(?s)Det.*Unique"):
        lw.compile(source.SerializeToString())


def test_refuses_bad_arguments():
    with pytest.raises(FileNotFoundError):
        lw.compile("absent.tflite")
    with pytest.raises(lw.CompileError, match="'loose' is not one of exact, fast"):
        lw.compile(DEMO, numerics="loose")
    with pytest.raises(ValueError, match="threads must be"):
        lw.compile(DEMO, threads=-1)
    with pytest.raises(ValueError, match="null byte"):
        lw.compile(DEMO, entry="main\0")
