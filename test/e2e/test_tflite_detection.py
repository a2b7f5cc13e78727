"""TFLite's ops that pick by value, against LiteRT."""

import numpy as np
import pytest
from detectors import add_detection
from harness import TARGETS, difference, refuse, run_model
from tflite_builder import Graph, run_litert


def run(folder, graph, inputs, target):
    path = folder / "model.tflite"
    path.write_bytes(graph.serialize())
    return run_model(path, inputs, len(graph.subgraph.outputs), target, "--guard", "both")


def compare(folder, graph, inputs):
    want = run_litert(graph.serialize(), inputs)
    for target in TARGETS:
        for index, pair in enumerate(zip(run(folder, graph, inputs, target), want, strict=True)):
            assert difference(*pair) is None, (target, index)


def make_detector(rng, dtype, anchors=200, columns=6, **settings):
    """Its scores take few values, so that ties are many."""
    graph = Graph()
    places = np.concatenate(
        [rng.integers(0, 256, (anchors, 2)), rng.integers(20, 99, (anchors, 2))], 1
    )
    encodings = rng.integers(100, 156, (1, anchors, 4))
    scores = rng.integers(0, 12, (1, anchors, columns)) * 16
    if settings.get("max_classes_per_detection", 1) > 1:
        # LiteRT leaves the order of one box's equal classes to `std::partial_sort`.
        scores += np.arange(columns)
    scales = [{"scale": 0.1, "zero_point": 128}, {"scale": 1 / 256}, {"scale": 1 / 256}]
    arrays = [encodings, scores, places]
    if dtype == "float32":
        arrays = [
            (x - q.get("zero_point", 0)) * q["scale"] for x, q in zip(arrays, scales, strict=True)
        ]
        scales = [{}] * 3
    arrays = [array.astype(dtype) for array in arrays]
    tensors = [graph.input(dtype, arrays[i].shape, **scales[i]) for i in (0, 1)]
    add_detection(graph, [*tensors, graph.constant(arrays[2], **scales[2])], **settings)
    return graph, arrays[:2]


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize(
    "settings",
    [
        {"num_classes": 5},
        {"num_classes": 6, "max_detections": 150, "nms_score_threshold": 0.6875},
        {"num_classes": 5, "nms_score_threshold": 0.9},
        {"num_classes": 5, "nms_score_threshold": -1.0, "nms_iou_threshold": 0.05},
        {"num_classes": 5, "use_regular_nms": True},
        {
            "num_classes": 6,
            "use_regular_nms": True,
            "max_detections": 40,
            "detections_per_class": 3,
        },
        {"num_classes": 5, "use_regular_nms": True, "nms_score_threshold": 0.9},
        {"num_classes": 5, "max_classes_per_detection": 2},
        {"num_classes": 5, "max_classes_per_detection": 3},
        {"num_classes": 5, "max_classes_per_detection": 7},
    ],
    ids=str,
)
def test_detection_gives_litert_results_with_its_ties(settings, dtype, tmp_path):
    graph, inputs = make_detector(np.random.default_rng(1), dtype, **settings)
    *want, count = run_litert(graph.serialize(), inputs)
    each = settings.get("max_classes_per_detection", 1)
    places = np.arange(want[1].shape[1])
    # LiteRT leaves the other places as it finds them.
    is_used = (places // each < count) & (places % each < settings["num_classes"])
    for target in TARGETS:
        *got, got_count = run(tmp_path, graph, inputs, target)
        assert got_count == count
        for own, theirs, tolerance in zip(got, want, [1e-6, 0, 0], strict=True):
            assert difference(own[0, is_used], theirs[0, is_used], tolerance) is None
            assert not own[0, ~is_used].any()


@pytest.mark.parametrize("is_regular", [False, True])
def test_nan_scores_detect_nothing(is_regular, target, tmp_path):
    rng = np.random.default_rng(2)
    graph, inputs = make_detector(rng, "float32", num_classes=5, use_regular_nms=is_regular)
    inputs[1][:] = np.nan
    assert not any(output.any() for output in run(tmp_path, graph, inputs, target))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"num_classes": 3}, "its num_classes is 3, but there are 6 scores"),
        ({"num_classes": 5, "max_detections": 0}, "must be positive"),
        ({"num_classes": 5, "max_detections": 2**31 - 1, "max_classes_per_detection": 9}, "many"),
        ({"num_classes": 5, "damaged": True}, "its options are damaged"),
    ],
)
def test_a_detection_that_makes_no_sense_is_refused(settings, cause, tmp_path):
    graph, _ = make_detector(np.random.default_rng(3), "uint8", **settings)
    if "damaged" in settings:
        graph.subgraph.operators[0].customOptions = [200, 36, 1]
    (tmp_path / "model.tflite").write_bytes(graph.serialize())
    assert cause in refuse("check", tmp_path / "model.tflite")


def make_top_k(shape, dtype, details):
    graph = Graph()
    inputs = [graph.input(dtype, shape, **details), graph.constant(5, "int32")]
    graph.op("TOPK_V2", inputs, [graph.tensor(dtype, **details), graph.tensor("int32")])
    return graph


@pytest.mark.parametrize(
    ("dtype", "details"),
    [("float32", {}), ("int32", {}), ("int8", {"scale": 0.5}), ("uint8", {"scale": 0.1})],
)
@pytest.mark.parametrize("shape", [(1, 1001), (7, 3, 12)])
def test_top_k(shape, dtype, details, tmp_path):
    graph = make_top_k(shape, dtype, details)
    compare(tmp_path, graph, [np.random.default_rng(4).integers(-128, 128, shape).astype(dtype)])


def make_where(dtype):
    graph = Graph()
    graph.op("WHERE", [graph.input(dtype, (9, 31))], [graph.tensor("int64")])
    return graph


@pytest.mark.parametrize("dtype", ["bool", "float32"])
def test_where(dtype, tmp_path):
    flags = np.random.default_rng(5).random((9, 31)) < 0.2
    compare(tmp_path, make_where(dtype), [flags.astype(dtype)])


def make_suppression(version, most, sigma=0.0):
    graph = Graph()
    inputs = [graph.input("float32", (60, 4)), graph.input("float32", (60,))]
    inputs += [graph.constant(most, "int32"), *(graph.constant(x, "float32") for x in (0.25, 0.3))]
    outputs = [graph.tensor("int32"), graph.tensor("int32")]
    if version == 5:
        inputs.append(graph.constant(sigma, "float32"))
        outputs.insert(1, graph.tensor("float32"))
    graph.op(f"NON_MAX_SUPPRESSION_V{version}", inputs, outputs)
    return graph


@pytest.mark.parametrize("most", [4, 80])
@pytest.mark.parametrize("version", [4, 5])
def test_suppression(version, most, tmp_path):
    rng = np.random.default_rng(6)
    # Each box has an area. LiteRT would keep one that has none again and again.
    boxes = (2 * rng.integers(0, 5, (60, 4)) + [0, 0, 1, 1]) / 8
    inputs = [boxes, rng.permutation(60) / 60]
    compare(tmp_path, make_suppression(version, most), [x.astype(np.float32) for x in inputs])


def test_soft_suppression_is_refused(tmp_path):
    (tmp_path / "model.tflite").write_bytes(make_suppression(5, 4, sigma=0.5).serialize())
    assert "soft suppression is not supported" in refuse("check", tmp_path / "model.tflite")
