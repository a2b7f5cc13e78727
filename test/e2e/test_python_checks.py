"""`check` and `verify`, and the forms in which other libraries give models and inputs."""

import subprocess
import sys

import lanewise as lw
import numpy as np
import onnx_models
import pytest
from harness import ROOT, call
from numpy.testing import assert_array_equal
from tflite_builder import Graph

X = np.arange(-4, 5, dtype=np.float32).reshape(3, 3)
DIFFERENCE = onnx_models.build("y = Sub (out, state)", {"out": X, "state": X})


@pytest.fixture(scope="module")
def model():
    return lw.compile(DIFFERENCE)


def test_a_dictionary_of_inputs(model):
    result = np.zeros_like(X)
    assert model({"state": X.T, "out": X}, out=result) is result
    assert_array_equal(result, X - X.T)
    with pytest.raises(TypeError, match="input 'state' is missing"):
        model({"out": X})
    with pytest.raises(TypeError, match="has no input 'x'"):
        model({"out": X, "state": X, "x": X})
    with pytest.raises(TypeError, match="'x' cannot be a keyword"):
        model({"out": X}, x=X)


def test_any_mapping_of_inputs(model, tmp_path):
    np.savez(tmp_path / "inputs.npz", state=X.T, out=X)
    assert_array_equal(model(np.load(tmp_path / "inputs.npz")), X - X.T)


def compile_with_names(*names: str) -> lw.Model:
    left, right = (lw.input(name, X.shape) for name in names)
    return lw.compile(lw.Graph([left, right], left - right))


def test_a_dictionary_cannot_feed_two_inputs_of_one_name():
    with pytest.raises(TypeError, match="share a name"):
        compile_with_names("a\0left", "a\0right")({"a": X})


def test_check_a_supported_model():
    report = lw.check(DIFFERENCE, cpu="cortex-a55")
    assert report and report.nodes == (lw.Node("y", "Sub", "supported", ""),)
    assert str(lw.check(ROOT / "examples/demo/model.mlir")) == "every op is supported"
    assert "is no CPU" in str(lw.check(DIFFERENCE, cpu="abacus"))


def test_check_takes_the_arguments_of_compile(tmp_path):
    assert lw.check(DIFFERENCE, threads=True, cache=tmp_path) and not any(tmp_path.iterdir())
    with pytest.raises(ValueError, match="threads must be from 0"):
        lw.check(DIFFERENCE, threads=-4)
    with pytest.raises(TypeError, match=r"^got an unexpected keyword argument 'shape'"):
        lw.check(DIFFERENCE, shape={})


@pytest.mark.parametrize("function", [lw.compile, lw.check])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": None}, "a model is a path, .* not NoneType"),
        ({"threads": 2.5}, "threads must be an integer"),
        ({"match": None}, "match takes text, not None"),
        ({"shapes": [(3, 3)]}, "shapes must be a dictionary"),
        ({"shapes": {"out": "3x3"}}, "the shape of 'out' must be a tuple"),
        ({"shapes": {"out": 9}}, "the shape of 'out' must be a tuple"),
        ({"constants": {"out": "x.npy"}}, "the constant 'out' must be numbers"),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(function, arguments, message):
    with pytest.raises(TypeError, match=message):
        function(**{"model": DIFFERENCE} | arguments)


def test_check_onnx():
    nodes = "r = Reshape (x, s) a = Abs (x) d = Det (a) y = Add (d, r)"
    source = onnx_models.build(nodes, "float[3, 3] x, int64[1] s")
    report = lw.check(source)
    assert not report and [node.op for node in report.unsupported] == ["Reshape", "Det"]
    assert "not known at compile time" in report.nodes[0].reason
    assert report.nodes[3].support == "undecided"
    assert [node.op for node in lw.check(source, constants={"s": [9]}).unsupported] == ["Det"]


def test_check_goes_on_after_an_input_of_another_type():
    source = onnx_models.build("u = Neg (d) y = Neg (x)", "double[2] d, float[N] x", outputs="u, y")
    assert [node.support for node in lw.check(source).nodes] == ["undecided", "supported"]


def test_check_tflite():
    g = Graph()
    text, x = g.input("string", [3], name="text"), g.input(shape=[3])
    kept, diagonal, y = g.tensor("string", [3]), g.tensor(shape=[3, 3]), g.tensor(shape=[3, 3])
    g.op("RESHAPE", [text, g.constant([3], "int32")], [kept])
    g.op("MATRIX_DIAG", [x], [diagonal])
    g.op("NEG", [diagonal], [y])
    g.subgraph.outputs.append(kept)
    reshape, matrix, negation = lw.check(g.serialize()).nodes
    assert "STRING" in reshape.reason
    assert (matrix.name, matrix.op, matrix.support) == ("t3", "MATRIX_DIAG", "unsupported")
    assert negation.support == "supported"


def test_verify(model):
    assert lw.verify(model) == "y: identical to the reference interpreter"
    inputs, near = {"state": X.T, "out": X}, X - X.T + np.float32(0.01)
    assert "identical" in lw.verify(model, inputs, X - X.T, target="aarch64-linux-gnu")
    assert lw.verify(model, [X, X.T], {"y": near}, tolerance=0.02).startswith("y: ")
    with pytest.raises(lw.VerifyError, match=r"'y'.*\[0, 0\]"):
        lw.verify(model, inputs, [near])
    with pytest.raises(TypeError, match="3 arrays for 2 tensors"):
        lw.verify(model, [X] * 3)
    with pytest.raises(TypeError, match="takes a Model"):
        lw.verify(DIFFERENCE)


def test_verify_takes_any_names_and_a_scalar():
    model = compile_with_names("a", "a=b")
    assert "identical" in lw.verify(model, {"a=b": X.T, "a": X}, X - X.T)
    with pytest.raises(TypeError, match="no tensor 'b'"):
        lw.verify(model, {"a": X, "b": X})
    with pytest.raises(ValueError, match="tolerance must be 0 or more"):
        lw.verify(model, tolerance=-1)
    x = lw.input("x", ())
    assert "identical" in lw.verify(lw.compile(lw.Graph(x, -x)), np.float32(2), np.float32(-2))


def test_verify_compiles_the_code_that_the_model_has(monkeypatch):
    commands, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda c, **rest: commands.append(c) or run(c, **rest))
    assert "identical" in lw.verify(lw.compile(DIFFERENCE, in_place=True, strided={"out": 1}))
    assert {"--in-place=true", "--strided-axes=out=1"} <= set(commands[0])


def test_verify_keeps_the_options_of_the_model():
    assert "identical" not in lw.verify(lw.compile(DIFFERENCE, precision="f16"))


@pytest.mark.long
def test_the_pytorch_example(tmp_path):
    for package in ("torch", "onnxscript"):
        pytest.importorskip(package)
    printed = call(sys.executable, ROOT / "examples/python/from_torch.py", cwd=tmp_path)
    assert "(1, 4)" in printed and (tmp_path / "classifier.h").exists()
