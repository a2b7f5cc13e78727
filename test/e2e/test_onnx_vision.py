"""ONNX's ops that pick by value or sample at given places, against ONNX Runtime."""

import numpy as np
import pytest
from harness import TARGETS, difference, refuse, run_model, succeed
from onnx_models import build, declare, run_onnxruntime, save


def compare(folder, model, inputs, *flags, tolerance=0, targets=TARGETS):
    want = run_onnxruntime(model, inputs)
    path = save(model, folder)
    for target in targets:
        got = run_model(path, list(inputs.values()), len(want), target, "--guard", "both", *flags)
        for index, pair in enumerate(zip(got, want, strict=True)):
            assert difference(*pair, tolerance) is None, (target, index)
    return want


def draw(rng, shape, dtype):
    """Few distinct values, with the ends of the type among them, so that ties are many."""
    if np.dtype(dtype).kind == "f":
        values = [-np.inf, np.inf, *rng.normal(size=30)]
    else:
        limits = np.iinfo(dtype)
        values = [limits.min] * 9 + [limits.min + 1, limits.max, *range(1, 20)]
    return np.array(values, dtype)[rng.integers(len(values), size=shape)]


@pytest.mark.parametrize(
    ("shape", "dtype", "axis", "count", "largest"),
    [
        ((1, 1000), "float32", -1, 5, 1),
        ((3, 200, 2), "float32", 1, 200, 0),
        ((40, 7), "float32", 1, 7, 1),
        ((5, 9), "float32", 0, 1, 0),
        ((2, 6), "float32", 1, 0, 1),
        ((5000,), "int32", 0, 5000, 1),
        ((2, 130), "int64", 1, 130, 1),
        ((2, 130), "int64", 1, 100, 0),
        ((4, 33), "float16", 1, 9, 1),
    ],
)
def test_top_k(shape, dtype, axis, count, largest, tmp_path):
    inputs = {"x": draw(np.random.default_rng(1), shape, dtype)}
    nodes = f"y, i = TopK<axis = {axis}, largest = {largest}>(x, k)"
    compare(tmp_path, build(nodes, inputs, {"k": [count]}, "y, i"), inputs)


@pytest.mark.parametrize("length", [3, 64, 700])
def test_top_k_of_an_open_axis(length, tmp_path):
    inputs = {"x": draw(np.random.default_rng(2), (2, length), "float32")}
    model = build("y, i = TopK(x, k)", "float[2, n] x", {"k": [3]}, "y, i")
    compare(tmp_path, model, inputs, "--shape", "x=2x?")


def test_nan_is_ranked_as_infinity(target, tmp_path):
    x = np.array([1, np.nan, -np.inf, np.inf, 2, np.nan], np.float32)
    path = save(build("y, i = TopK(x, k)", {"x": x}, {"k": [6]}, "y, i"), tmp_path)
    values, indices = run_model(path, [x], 2, target)
    assert indices.tolist() == [1, 3, 5, 4, 0, 2]
    assert np.array_equal(values, x[indices], equal_nan=True)


@pytest.mark.parametrize("share", [0, 0.02, 0.5, 1])
@pytest.mark.parametrize("shape", [(1,), (256,), (3, 5, 47), (70, 130)])
def test_non_zero(shape, share, tmp_path):
    rng = np.random.default_rng(3)
    inputs = {"x": (rng.normal(size=shape) * (rng.random(shape) < share)).astype(np.float32)}
    compare(tmp_path, build("y = NonZero(x)", inputs), inputs)


@pytest.mark.parametrize("length", [0, 1, 9, 300])
@pytest.mark.parametrize("size", ["?", "0..300"])
def test_non_zero_of_an_open_axis(length, size, tmp_path):
    inputs = {"x": np.random.default_rng(4).random(length) < 0.4}
    compare(tmp_path, build("y = NonZero(x)", "bool[n] x"), inputs, "--shape", f"x={size}")


@pytest.mark.parametrize(("axis", "length"), [("", 24), ("<axis = 0>", 4), ("<axis = -1>", 5)])
def test_compress(axis, length, tmp_path):
    rng = np.random.default_rng(5)
    inputs = {"x": draw(rng, (4, 6), "int16"), "c": rng.random(length) < 0.6}
    compare(tmp_path, build(f"y = Compress{axis}(x, c)", inputs), inputs)


# What follows a length that depends on the data. `a` and `b` are picked by one mask.
AFTER_A_COUNT = [
    "y = Add(a, b)",
    "y = Concat<axis = 0>(a, x, b)",
    "y = Concat<axis = 1>(a, b)",
    "y = Transpose(a)",
    "y = Reshape(a, flat)",
    "y = ReduceSum(a, first)",
    "y = ReduceMax(a, second)",
    "y = Shape(a)",
    "y = Slice(a, first, three)",
    "y = Slice(a, second, many)",
    "y = Slice(a, flat, many)",
    "y = Slice(a, second, many, first, three)",
    "y = Slice(a, three, first, first, flat)",
    "y = MatMul(a, square)",
    "y = Softmax(a)",
    "s = ReduceMin<keepdims = 0>(a, second) c = Less(s, half) y = Compress<axis = 0>(a, c)",
    "n = Shape<end = 1>(a) k = Min(n, three) y, i = TopK<axis = 0>(a, k)",
    "n = NonZero(m) t = Transpose(n) y = GatherND(x, t)",
]


@pytest.mark.parametrize("share", [0, 0.3])
@pytest.mark.parametrize("nodes", AFTER_A_COUNT)
def test_ops_after_a_count(nodes, share, tmp_path):
    rng = np.random.default_rng(6)
    x = rng.integers(-8, 8, (50, 4)).astype(np.float32)
    inputs = {"x": x, "z": x[::-1].copy(), "m": rng.random(50) < share}
    constants = {"flat": [-1], "first": [0], "second": [1], "three": [3], "half": -4.5}
    constants |= {"square": x[:4], "many": [1000]}
    nodes = f"a = Compress<axis = 0>(x, m) b = Compress<axis = 0>(z, m) {nodes}"
    compare(tmp_path, build(nodes, inputs, constants), inputs, tolerance=1e-6)


def test_a_bound_beyond_the_limits_is_refused(tmp_path):
    nodes = "n = NonZero(x) t = Transpose(n) y = Add(n, t)"
    assert "too large" in refuse("check", save(build(nodes, "float[2097152] x"), tmp_path))


def test_lengths_that_may_differ_are_refused(tmp_path):
    nodes = "a = Compress(x, m) b = Compress(x, n) y = Add(a, b)"
    path = save(build(nodes, "float[8] x, bool[8] m, bool[8] n"), tmp_path)
    assert "to be equal, which depends on the data" in refuse("check", path)


def test_squeeze_of_a_length_that_may_be_one_is_refused(tmp_path):
    path = save(build("a = Compress(x, m) y = Squeeze(a)", "float[8] x, bool[8] m"), tmp_path)
    assert "whether axis 0 has size 1 depends on the data" in refuse("check", path)


def test_squeeze_keeps_a_length_that_is_never_one(tmp_path):
    inputs = {"x": np.float32([[3], [4], [5]]), "m": np.array([False, True, False])}
    nodes = "a = Compress<axis = 0>(x, m) b = Concat<axis = 0>(a, x) y = Squeeze(b)"
    compare(tmp_path, build(nodes, inputs), inputs)


def draw_boxes(rng, images, count):
    """Corners in either order, on a grid, so that boxes coincide or have no area."""
    corners = rng.integers(0, 12, (images, count, 2))
    return np.concatenate([corners, corners + rng.integers(-5, 6, corners.shape)], 2) / np.float32(
        8
    )


def draw_detections(seed, images, classes, count):
    rng = np.random.default_rng(seed)
    scores = rng.integers(0, 40, (images, classes, count)) / 40
    return {"b": draw_boxes(rng, images, count).astype(np.float32), "s": scores.astype(np.float32)}


@pytest.mark.parametrize(
    ("shape", "arguments", "centred"),
    [
        ((1, 1, 300), [20, 0.5, 0.3], 0),
        ((2, 3, 70), [5, 0.25, 0.5], 0),
        ((2, 3, 70), [2**63 - 1, 0.5, 0.5], 1),
        ((1, 4, 9), [9, 0.0], 0),
        ((1, 2, 30), [4, 0.5, 2.0], 0),
        ((1, 2, 3000), [10, 0.5], 0),
        ((1, 2, 3000), [40, 0.0, 0.1], 0),
        ((1, 1, 1), [3], 0),
        ((1, 2, 30), [], 0),
    ],
)
def test_suppression(shape, arguments, centred, tmp_path):
    inputs = draw_detections(7, *shape)
    if centred:
        inputs["b"] = abs(inputs["b"])
    constants = {name: [value] for name, value in zip("mot", arguments, strict=False)}
    names = ", ".join([*inputs, *constants])
    nodes = f"y = NonMaxSuppression<center_point_box = {centred}>({names})"
    compare(tmp_path, build(nodes, inputs, constants), inputs)


def test_the_lesser_boxes_are_tried_if_the_best_all_overlap(tmp_path):
    scores = np.random.default_rng(7).random((1, 1, 2000), np.float32)
    boxes = np.float32([0, 0, 1, 1] + (scores[0, ..., None] < 0.01) * np.arange(2000)[:, None])
    inputs = {"b": boxes, "s": scores}
    model = build("y = NonMaxSuppression(b, s, m, o)", inputs, {"m": [5], "o": [0.5]})
    assert len(compare(tmp_path, model, inputs)[0]) == 5


# As exporters end a detector: the kept rows of boxes, scores and classes.
GATHERING = """
    kept = NonMaxSuppression(b, s, most, overlap, t)
    classes = Gather<axis = 1>(kept, one)
    rows = Gather<axis = 1>(kept, two)
    boxes = Gather<axis = 1>(b, rows)
    scores = GatherND(s, kept)
"""
GATHERING_CONSTANTS = {"most": [6], "overlap": [0.4], "one": 1, "two": 2}


@pytest.mark.parametrize("threshold", [0.6, 5])
@pytest.mark.parametrize("count", [40, "n"])
def test_a_detector_gathers_what_is_kept(threshold, count, tmp_path):
    inputs = draw_detections(8, 1, 3, 40) | {"t": np.array([threshold], np.float32)}
    declared = f"float[1, {count}, 4] b, float[1, 3, {count}] s, float[1] t"
    model = build(GATHERING, declared, GATHERING_CONSTANTS, "boxes, scores, classes")
    flags = ["--shape", "b=1x?x4", "--shape", "s=1x3x?"] if count == "n" else []
    want = compare(tmp_path, model, inputs, *flags)
    assert (len(want[1]) > 0) == (threshold < 1)

    for index, array in enumerate(want):
        np.save(tmp_path / f"want{index}.npy", array)
    flags += [f"-i={tmp_path}/in{index}.npy" for index in range(3)]
    flags += [f"--expect={tmp_path}/want{index}.npy" for index in range(3)]
    assert "boxes_count: identical" in succeed("verify", tmp_path / "model.onnx", *flags)


@pytest.mark.parametrize("threshold", [0.7, 5])
def test_a_detector_thresholds_before_it_suppresses(threshold, tmp_path):
    found = draw_detections(8, 1, 3, 40)
    inputs = {"all": found["b"], "each": found["s"], "t": np.array([threshold], np.float32)}
    nodes = f"""best = ReduceMax<keepdims = 0>(each, axes) passes = Greater(best, t)
        b = Compress<axis = 1>(all, passes) s = Compress<axis = 2>(each, passes) {GATHERING}"""
    model = build(nodes, inputs, GATHERING_CONSTANTS | {"axes": [0, 1]}, "boxes, scores, classes")
    compare(tmp_path, model, inputs)


def test_a_count_is_an_output_with_a_bound(tmp_path):
    inputs = draw_detections(8, 1, 3, 40) | {"t": np.array([0.97], np.float32)}
    model = build(GATHERING, inputs, GATHERING_CONSTANTS, "scores, classes")
    path = save(model, tmp_path)
    report = succeed("check", path)
    assert "classes: int64[18], of which scores_count are used along axis 0" in report
    succeed("compile", path, "-o", tmp_path / "m.o")
    header = (tmp_path / "m.h").read_text()
    assert "the first *scores_count entries" in header
    assert "#define m_WORKSPACE_BYTES" in header
    scores, _, count = run_model(path, list(inputs.values()), 3, "host")
    assert count == len(scores) == len(run_onnxruntime(model, inputs)[0])


def test_nan_scores_are_never_kept(target, tmp_path):
    boxes = np.array([[[0, 0, 1, 1], [0, 0, 1, 1], [np.nan] * 4, [2, 2, 3, 3]]], np.float32)
    inputs = {"b": boxes, "s": np.array([[[np.nan, 0.5, 0.4, np.nan]]], np.float32)}
    path = save(build("y = NonMaxSuppression(b, s, m)", inputs, {"m": [4]}), tmp_path)
    assert run_model(path, list(inputs.values()), 1, target)[0][:, 2].tolist() == [1, 2]


def test_quantized_scores_are_suppressed_as_stored(tmp_path):
    inputs = draw_detections(9, 1, 2, 60)
    inputs["s"] = (inputs["s"] * 250 - 125).astype(np.int8)
    constants = {"scale": 1 / 256, "zero": np.int8(-128), "m": [7], "o": [0.5], "t": [0.5]}
    nodes = "r = DequantizeLinear(s, scale, zero) y = NonMaxSuppression(b, r, m, o, t)"
    compare(tmp_path, build(nodes, inputs, constants), inputs)
    assert "lw.dequantize" not in succeed("check", tmp_path / "model.onnx")


@pytest.mark.parametrize("aligns", [0, 1])
@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize(
    ("mode", "shape"),
    [
        ("linear", (2, 3, 7, 9)),
        ("nearest", (1, 8, 5, 1)),
        ("cubic", (1, 9, 6, 5)),
        ("linear", (1, 2, 3, 4, 5)),
    ],
)
def test_grid_sample(mode, shape, padding, aligns, tmp_path):
    rng = np.random.default_rng(10)
    grid = rng.uniform(-2.5, 2.5, (shape[0], *[5] * (len(shape) - 2), len(shape) - 2))
    inputs = {"x": rng.normal(size=shape).astype(np.float32), "g": grid.astype(np.float32)}
    attributes = f'mode = "{mode}", padding_mode = "{padding}", align_corners = {aligns}'
    compare(tmp_path, build(f"y = GridSample<{attributes}>(x, g)", inputs), inputs, tolerance=1e-5)


@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
def test_a_wild_grid_stays_inside_the_image(padding, tmp_path):
    grid = np.array([np.nan, np.inf, -np.inf, 3e38, -1e10, 1e10] * 2, np.float32)
    inputs = {"x": np.ones((1, 1, 4, 4), np.float32), "g": grid.reshape(1, 2, 3, 2)}
    nodes = f'y = GridSample<mode = "nearest", padding_mode = "{padding}">(x, g)'
    path = save(build(nodes, inputs), tmp_path)
    (y,) = run_model(path, list(inputs.values()), 1, "aarch64-linux-gnu", "--guard", "both")
    assert (y == (padding != "zeros")).all()


@pytest.mark.parametrize("aligns", [0, 1])
@pytest.mark.parametrize("size", [[2, 3, 5, 7], [2, 1, 2, 3, 4]])
def test_affine_grid(size, aligns, tmp_path):
    theta = np.random.default_rng(11).normal(size=(2, len(size) - 2, len(size) - 1))
    inputs = {"t": theta.astype(np.float32)}
    model = build(f"y = AffineGrid<align_corners = {aligns}>(t, size)", inputs, {"size": size})
    compare(tmp_path, model, inputs, tolerance=1e-5)


@pytest.mark.parametrize("count", [0, 6])
@pytest.mark.parametrize(
    "attributes",
    [
        "sampling_ratio = 2",
        "spatial_scale = 0.5",
        'coordinate_transformation_mode = "output_half_pixel"',
        'mode = "max", sampling_ratio = 1',
    ],
)
def test_roi_align(attributes, count, tmp_path):
    rng = np.random.default_rng(12)
    corners = rng.uniform(-4, 12, (count, 2))
    regions = np.concatenate([corners, corners + rng.uniform(0.1, 14, (count, 2))], 1)
    inputs = {"x": rng.normal(size=(2, 5, 11, 13)).astype(np.float32)}
    inputs |= {"r": regions.astype(np.float32), "i": rng.integers(2, size=count)}
    nodes = f"y = RoiAlign<output_height = 3, output_width = 2, {attributes}>(x, r, i)"
    compare(tmp_path, build(nodes, inputs), inputs, tolerance=1e-5)


def test_roi_align_pools_what_suppression_keeps(tmp_path):
    inputs = draw_detections(13, 1, 1, 20)
    inputs["b"] = np.sort(inputs["b"].reshape(1, 20, 2, 2), 2).reshape(1, 20, 4) + np.float32(1)
    inputs["x"] = np.random.default_rng(13).normal(size=(1, 4, 9, 9)).astype(np.float32)
    nodes = """kept = NonMaxSuppression(b, s, most, overlap)
        images = Gather<axis = 1>(kept, zero) rows = Gather<axis = 1>(kept, two)
        all = Gather(b, zero) regions = Gather(all, rows)
        y = RoiAlign<output_height = 2, output_width = 2, spatial_scale = 3.0>
            (x, regions, images)"""
    model = build(nodes, inputs, GATHERING_CONSTANTS | {"zero": 0})
    compare(tmp_path, model, inputs, tolerance=1e-5)


def test_wild_regions_end_in_time(tmp_path):
    regions = np.array([[0, 0, 3e38, np.inf], [np.nan] * 4, [5, 5, -1e9, -1e9]], np.float32)
    inputs = {"x": np.ones((1, 2, 6, 6), np.float32), "r": regions, "i": np.array([7, -3, 0])}
    path = save(build("y = RoiAlign(x, r, i)", inputs), tmp_path)
    (y,) = run_model(path, list(inputs.values()), 1, "aarch64-linux-gnu", "--guard", "both")
    assert (y == 0).all()


@pytest.mark.parametrize(
    ("dtype", "sizes", "attributes"),
    [
        ("float32", [7, 9], 'mode = "linear"'),
        ("float32", [2, 3], 'mode = "linear", exclude_outside = 1'),
        ("float32", [11, 70], 'mode = "cubic"'),
        ("float32", [3, 5], 'mode = "cubic", cubic_coeff_a = -0.5, exclude_outside = 1'),
        ("float32", [9, 9], 'mode = "linear", coordinate_transformation_mode = "asymmetric"'),
        ("uint8", [13, 17], 'mode = "linear"'),
        ("uint8", [2, 60], 'mode = "linear", exclude_outside = 1'),
    ],
)
def test_resize_against_aliasing(dtype, sizes, attributes, tmp_path):
    inputs = {"x": np.random.default_rng(14).integers(0, 256, (1, 2, 37, 50)).astype(dtype)}
    nodes = f'y = Resize<antialias = 1, {attributes}>(x, "", "", sizes)'
    model = build(nodes, declare("x", inputs["x"]), {"sizes": [1, 2, *sizes]})
    compare(tmp_path, model, inputs, tolerance=1e-4 * (dtype == "float32"))
