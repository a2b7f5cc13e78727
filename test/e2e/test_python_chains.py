"""Frames, counts and chains in the Python package."""

import pickle

import lanewise as lw
import numpy as np
import pytest
from frames import draw_frame, expect_levels
from onnx_models import build, run_onnxruntime, save
from tflite_builder import Graph, run_litert

X = np.random.default_rng(1).normal(size=(2, 9)).astype(np.float32)
RANKING = build("y, i = TopK(x, k)", "float[n, m] x", {"k": [3]}, "y, i")


def make_doubler():
    x = lw.input("x", X.shape, "float32")
    return lw.Graph(x, x * 2)


def test_a_chain_is_several_models_or_a_list(tmp_path):
    path, want = save(RANKING, tmp_path), run_onnxruntime(RANKING, {"x": 2 * X})
    chain = lw.compile(make_doubler(), path)
    listed = lw.compile([make_doubler(), path.read_bytes()])
    for model in (chain, listed, pickle.loads(pickle.dumps(chain))):
        assert all(map(np.array_equal, model(X), want))
    with pytest.raises(ValueError, match="is the model"):
        chain.save(path)
    with pytest.raises(lw.CompileError, match=r"model\.onnx gives 2"):
        lw.compile(make_doubler(), path, make_doubler())
    with pytest.raises(ValueError, match="no model"):
        lw.compile([])


def test_a_frame_is_an_option():
    frame = draw_frame(np.random.default_rng(2), "nv12", 40, 22)
    x = lw.input("x", (3, 5, 8), "float32")
    model = lw.compile(lw.Graph(x, x), images={"x": "nv12:40x22,fit=crop"})
    assert [port.name for port in model.inputs] == ["x_y", "x_uv"]
    want = expect_levels(frame, 5, 8, 3, {"fit": "crop"}).transpose(2, 0, 1)
    assert abs(model(*frame.planes) - want).max() <= 2


def test_outputs_are_cut_to_their_counts():
    source = build("y = NonZero(x) z = Neg(x)", "float[2, 9] x", outputs="y, z")
    model, x = lw.compile(source.SerializeToString()), np.maximum(X, 0)
    places, negated = model(x)
    assert np.array_equal(places, np.nonzero(x))
    assert np.array_equal(negated, -x)
    whole = model(x, out=[np.empty(port.shape, port.dtype) for port in model.outputs])
    assert (whole[0].shape, whole[2]) == ((2, 18), places.shape[1])


def test_a_model_is_called_inside_a_graph():
    ranking = lw.compile(RANKING.SerializeToString(), shapes={"x": (None, 9)})
    doubler = lw.compile(make_doubler())
    x = lw.input("x", X.shape, "float32")
    values, indices = ranking(x=doubler(doubler(-x)))
    assert values.shape == (2, 3)
    got = lw.compile(lw.Graph(x, [values + 1, indices]))(X)
    want = run_onnxruntime(RANKING, {"x": -4 * X})
    assert all(map(np.array_equal, got, [want[0] + 1, want[1]]))


def test_two_models_keep_their_own_weights_and_types():
    rng, x, layers = np.random.default_rng(3), lw.input("x", (1, 80), "int8"), []
    for _ in range(2):
        graph = Graph()
        weights = graph.constant(rng.integers(-127, 128, (80, 80)), "int8", scale=0.002)
        inputs = [graph.input("int8", (1, 80), scale=0.5), weights]
        graph.op("FULLY_CONNECTED", inputs, [graph.tensor("int8", (1, 80), scale=0.5)])
        layers.append(graph.serialize())
    first, second = (lw.compile(layer, match="litert-2") for layer in layers)
    data = rng.integers(-128, 128, (1, 80), np.int8)
    (want,) = run_litert(layers[1], run_litert(layers[0], [data]))
    assert np.array_equal(lw.compile(lw.Graph(x, second(first(x))))(data), want)


def test_a_call_that_does_not_fit_says_why():
    doubler, x = lw.compile(make_doubler()), lw.input("x", X.shape, "float32")
    with pytest.raises(ValueError, match="input 'x' is tensor<2x9xf32>"):
        doubler(lw.input("x", (9,), "float32"))
    with pytest.raises(TypeError, match="one tensor for each input"):
        doubler(x, x)
    adder = build("y = Add(x, s)", "float[2, 9] x, float[2, 9] s").SerializeToString()
    with pytest.raises(TypeError, match="each input is a tensor"):
        lw.compile(adder)(x, X)
    with pytest.raises(ValueError, match="a model with state"):
        lw.compile(adder, states={"s": "y"})(x)
