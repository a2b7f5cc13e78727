"""Several models as one graph."""

import re

import numpy as np
import pytest
from frames import draw_frame, expect_levels, write_identity
from harness import refuse, run_model, succeed
from onnx_models import build, run_onnxruntime
from tflite_builder import Graph, run_litert

SCALING = """
  func.func @main(%raw: tensor<2x9xui8>) -> (tensor<2x9xf32> {lw.name = "scaled"}) {
    %x = lw.cast %raw : (tensor<2x9xui8>) -> tensor<2x9xf32>
    %k = lw.constant dense<100.0> : tensor<f32>
    %y = lw.sub %x, %k : (tensor<2x9xf32>, tensor<f32>) -> tensor<2x9xf32>
    return %y : tensor<2x9xf32>
  }"""
RAW = np.random.default_rng(1).integers(256, size=(2, 9), dtype=np.uint8)


def write(folder, name, model):
    if isinstance(model, Graph):
        model = model.serialize()
    elif not isinstance(model, str):
        model = model.SerializeToString()
    (folder / name).write_bytes(model.encode() if isinstance(model, str) else model)
    return folder / name


def make_absolute(dtype="float32", shape=(2, 9), **details):
    graph = Graph()
    x = graph.input(dtype, shape, name="value", **details)
    graph.op("ABS", [x], [graph.tensor(dtype, shape, name="size", **details)])
    return graph


def test_three_formats_make_one_graph(target, tmp_path):
    middle, last = make_absolute(), build("y, i = TopK(x, k)", "float[n, m] x", {"k": [3]}, "y, i")
    paths = [
        write(tmp_path, *pair)
        for pair in [("a.mlir", SCALING), ("b.tflite", middle), ("c.onnx", last)]
    ]
    (between,) = run_litert(middle.serialize(), [RAW.astype(np.float32) - 100])
    got = run_model(paths[0], [RAW], 2, target, *paths[1:])
    assert all(map(np.array_equal, got, run_onnxruntime(last, {"x": between})))


def test_kernels_are_fused_across_the_seams(tmp_path):
    last = build("y = Neg(x)", "float[2, 9] x")
    paths = [
        write(tmp_path, *pair)
        for pair in [("a.mlir", SCALING), ("b.tflite", make_absolute()), ("c.onnx", last)]
    ]
    kernels = succeed("compile", *paths, "--emit", "kernels")
    assert re.findall(r"private @(\w+)", kernels) == ["model_0_cast_sub_abs_neg"]
    assert "input      raw: uint8[2, 9]\noutput     y: float32[2, 9]" in succeed("check", *paths)
    assert "identical" in succeed("verify", *paths)
    assert "cast, sub, abs, neg" in succeed("bench", *paths)
    assert "it is the model" in refuse("compile", *paths, "--emit", "lw", "-o", paths[2])


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ("float[2, 8] x", "is float32[2, 9], but input 'x' of b.onnx is float32[2, 8]"),
        ("float[18] x", "is float32[2, 9], but input 'x' of b.onnx is float32[18]"),
        (
            "int32[2, 9] x",
            "output 'scaled' of a.mlir is float32[2, 9], but input 'x' of b.onnx is int32",
        ),
        ("float[2, 9] x, float z", "a.mlir gives 1 ('scaled'), but b.onnx takes 2 ('x', 'z')"),
    ],
)
def test_a_seam_that_does_not_fit_names_both_sides(inputs, cause, tmp_path):
    write(tmp_path, "a.mlir", SCALING)
    write(tmp_path, "b.onnx", build("y = Neg(x)", inputs))
    assert cause in refuse("compile", "a.mlir", "b.onnx", "-o", "m.o", cwd=tmp_path)
    assert not (tmp_path / "m.o").exists()


def test_a_later_file_is_named_in_its_own_errors(tmp_path):
    write(tmp_path, "a.mlir", SCALING)
    write(tmp_path, "b.onnx", build("y = Det(x)", "float[2, 9] x"))
    assert refuse("check", "a.mlir", "b.onnx", cwd=tmp_path).startswith("b.onnx: error:")
    assert refuse("check", "a.mlir", "c.onnx", cwd=tmp_path).startswith("c.onnx: error:")


def test_plain_integers_are_stored_values_but_scales_must_agree(target, tmp_path):
    quantized = write(tmp_path, "q.tflite", make_absolute("int8", scale=0.5, zero_point=3))
    plain = write_identity(tmp_path / "plain.mlir", [2, 9], "i8")
    x = RAW.view(np.int8)
    (got,) = run_model(plain, [x], 1, target, quantized, plain)
    assert np.array_equal(got, run_litert(quantized.read_bytes(), [x])[0])
    other = write(tmp_path, "r.tflite", make_absolute("int8", scale=0.25, zero_point=3))
    assert re.search("scale 0.5.*, but .*scale 0.25", refuse("check", quantized, other))


@pytest.mark.parametrize("length", [0, 1, 40])
def test_an_open_size_passes_the_seam(length, target, tmp_path):
    first = write(tmp_path, "a.onnx", build("y = Concat<axis = 0>(x, x)", "float[n] x"))
    last = write(
        tmp_path,
        "b.onnx",
        build("r = Reshape(x, s) y = Transpose(r)", "float[m] x", {"s": [2, -1]}),
    )
    x = np.arange(length, dtype=np.float32)
    (got,) = run_model(first, [x], 1, target, last, "--shape", "x=?")
    assert np.array_equal(got, np.stack([x, x], 1))


@pytest.mark.parametrize("threshold", [100, 300])
def test_a_count_passes_the_seam(threshold, target, tmp_path):
    first = build("m = Greater(x, t) y = Compress(x, m)", "int32[18] x", {"t": np.int32(threshold)})
    last = build("y = ReduceSum(kept) n = Shape(kept)", "int32[n] kept", outputs="y, n")
    x = RAW.ravel().astype(np.int32)
    paths = [write(tmp_path, "a.onnx", first), write(tmp_path, "b.onnx", last)]
    total, count = run_model(paths[0], [x], 2, target, paths[1])
    assert (total, count) == (x[x > threshold].sum(), (x > threshold).sum())


@pytest.mark.parametrize("threshold", [100, 300])
def test_a_count_from_before_the_seam_reaches_the_caller(threshold, target, tmp_path):
    first = build("m = Greater(x, t) y = Compress(x, m)", "int32[18] x", {"t": np.int32(threshold)})
    last = build("y = Concat<axis = 0>(kept, kept)", "int32[n] kept")
    x = RAW.ravel().astype(np.int32)
    paths = [write(tmp_path, "a.onnx", first), write(tmp_path, "b.onnx", last)]
    (got,) = run_model(paths[0], [x], 1, target, paths[1])
    assert np.array_equal(got, np.tile(x[x > threshold], 2))


def test_flags_go_to_the_model_that_has_the_input(target, tmp_path):
    first = build("y = Add(x, a) next = Identity(y)", "float[2] x, float[2] a", outputs="y, next")
    last = build(
        "y = Mul(x, k) s = Add(y, b) z = Neg(s)", "float[2] b, float[2] x, float k", outputs="z"
    )
    paths = [write(tmp_path, "a.onnx", first), write(tmp_path, "b.onnx", last)]
    flags = ["--state", "a=next", "--state", "b=s", "--constant", "k=10", "--outputs", "s,z"]
    x = np.float32([[1, 2], [3, 4], [5, 6]])
    (got,) = run_model(paths[0], [x], 1, target, paths[1], *flags, "--calls")
    assert np.array_equal(got, -(10 * x.cumsum(0)).cumsum(0))


def test_a_shape_gives_an_input_its_rank(tmp_path):
    first = build("y = Neg(x)", "float[4] x")
    first.graph.input[0].type.tensor_type.ClearField("shape")
    last = build("y = Relu(x)", "float[4] x")
    paths = [write(tmp_path, "a.onnx", first), write(tmp_path, "b.onnx", last)]
    x = np.float32([1, -2, 3, -4])
    (got,) = run_model(paths[0], [x], 1, "host", paths[1], "--shape", "x=4")
    assert np.array_equal(got, [0, 2, 0, 4])


def test_a_self_test_overwrites_no_model(tmp_path):
    paths = [write(tmp_path, "a.mlir", SCALING), write(tmp_path, "b.tflite", make_absolute())]
    before = paths[1].read_bytes()
    refuse("verify", *paths, "--self-test", paths[1])
    assert paths[1].read_bytes() == before


def test_a_frame_feeds_the_first_model(target, tmp_path):
    frame = draw_frame(np.random.default_rng(2), "yuyv", 30, 7)
    first = write(tmp_path, "a.tflite", make_absolute(shape=(1, 5, 6, 3)))
    last = write(tmp_path, "b.onnx", build("y = Neg(x)", "float[1, h, w, 3] x"))
    (got,) = run_model(first, frame.planes, 1, target, last, "--image", "value=yuyv:30x7")
    assert abs(got[0] + expect_levels(frame, 5, 6, 3, {})).max() <= 2
