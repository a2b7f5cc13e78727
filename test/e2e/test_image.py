"""--image against the contract's formula, and against OpenCV."""

import cv2
import numpy as np
import pytest
from frames import (
    FORMATS,
    YUV,
    draw_frame,
    expect_levels,
    format_flag,
    make_frame,
    pad_rows,
    write_identity,
)
from harness import TARGETS, run_model

# The element type, its scale and zero point if it has any, and a mean and a deviation that suit it.
ELEMENTS = [
    ("ui8", (1, 0), 0, 1),
    ("i8", (1, 0), 128, 1),
    ("i32", (1, 0), 0, 1),
    ("!quant.uniform<i8:f32, 1.0:-128>", (1, -128), 0, 1),
    ("!quant.uniform<u8:f32, 0.0078125:128>", (0.0078125, 128), 127.5, 127.5),
    (
        "!quant.uniform<i8:f32, 0.0187:-14>",
        (0.0187, -14),
        [123.7, 116.3, 103.5],
        [58.4, 57.1, 57.4],
    ),
    ("!quant.uniform<i16:f32, 0.0001>", (0.0001, 0), 0, -255),
    ("f32", None, 0, 255),
    ("f32", None, [123.7, 116.3, 103.5], [58.4, 57.1, 57.4]),
    ("f16", None, 127.5, 127.5),
]
CPUS = ["generic", "cortex-a55", "cortex-a76", "neoverse-v2"]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def draw_settings(rng, format):
    settings = {"order": pick(rng, ["rgb", "bgr"]), "matrix": pick(rng, ["bt601", "bt709"])}
    if format in YUV:
        settings["range"] = pick(rng, ["limited", "full"])
    settings["region"] = pick(rng, ["none"] * 6 + ["box", "box", "affine"])
    if settings["region"] == "affine":
        return settings
    settings["fit"] = pick(rng, ["stretch", "letterbox", "crop"])
    settings["rotate"] = pick(rng, [0, 0, 90, 180, 270])
    if rng.random() < 0.3:
        settings["mirror"] = True
    if settings["fit"] == "letterbox":
        settings["pad"] = pick(rng, [0, 114, 255])
    if settings["region"] == "none":
        settings["filter"] = pick(rng, ["bilinear", "bilinear", "area"])
    return settings


def draw_region(rng, kind, width, height):
    """Regions often reach outside the frame."""
    if kind == "affine":
        return (rng.uniform(-1, 1, (2, 3)) * [2, 2, width / 2] + [0, 0, 20]).astype(np.float32)
    corner = rng.uniform(-0.2, 0.7, 2) * [width, height]
    box = np.concatenate([corner, corner + rng.uniform(0.1, 0.8, 2) * [width, height]])
    return box.astype(np.float32) if kind == "box" else None


def check_draw(seed, folder, targets):
    """Gives the largest error, in levels."""
    rng = np.random.default_rng(seed)
    format = FORMATS[seed % len(FORMATS)]
    rows, columns = (int(side) for side in rng.integers(4, [24, 72]))
    width, height = (int(side) for side in rng.integers(1, [330, 90]))
    if rng.random() < 0.3:
        width, height = columns * pick(rng, [1, 2, 3, 4]), rows * pick(rng, [1, 2])
    if format in YUV:
        width, height = width + width % 2, height + height % 2 * (format != "yuyv")
    settings, frame = draw_settings(rng, format), draw_frame(rng, format, width, height)
    channels, is_planar = pick(rng, [3, 3, 3, 1]), rng.random() < 0.5
    element, quantization, mean, deviation = pick(rng, ELEMENTS)
    if channels == 1:
        mean, deviation = np.mean(mean), np.mean(deviation)
    settings |= {"mean": mean, "std": deviation}
    size, inputs, flags = f"{width}x{height}", frame.planes, []
    match rng.integers(8):
        case 0:
            size = f"1..{width + 9}x1..{height + 9}"
        case 1 if settings.get("filter") != "area":
            size = "?x?"
        case 2:
            settings["stride"] = inputs[0][0].size + 2 * int(rng.integers(40))
            inputs = pad_rows(frame, settings["stride"])
        case 3:
            flags = ["--strided"]
    region = draw_region(rng, settings["region"], width, height)
    inputs = inputs if region is None else [*inputs, region]
    shape = [1, channels, rows, columns] if is_planar else [1, rows, columns, channels]
    model = write_identity(folder / "model.mlir", shape, element)
    flags += ["--image", format_flag(format, size, settings), "--guard", "both"]

    results = []
    for target in targets:
        cpu = ["--cpu", pick(rng, CPUS)] if target.startswith("aarch64") else []
        results += run_model(model, inputs, 1, target, *flags, *cpu)
        assert np.array_equal(results[0], results[-1]), (target, cpu, flags)
    got = results[0][0].astype(np.float64)
    scale, zero_point = quantization or (1, 0)
    levels = (np.moveaxis(got, 0, 2) if is_planar else got) - zero_point
    levels = levels * scale * np.array(deviation) + mean
    error = abs(levels - expect_levels(frame, rows, columns, channels, settings, region)).max()
    assert error <= 2, (shape, element, flags)
    return error


@pytest.mark.parametrize("seed", range(72))
def test_frames_are_within_two_levels_and_alike_on_all_targets(seed, tmp_path):
    check_draw(seed, tmp_path, TARGETS)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(72, 2000))
def test_many_frames(seed, tmp_path):
    check_draw(seed, tmp_path, TARGETS)


def draw_photo(rng, height, width):
    """Has edges and gradients, but no luma outside the limited range, which OpenCV clamps."""
    coarse = rng.integers(16, 236, (height // 6, width // 6, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_LINEAR)


@pytest.mark.parametrize(
    ("format", "size", "settings"),
    [
        ("nv12", (224, 224), {}),
        ("nv21", (320, 240), {"order": "bgr"}),
        ("i420", (96, 96), {"filter": "area"}),
        ("yuyv", (120, 160), {"rotate": 90}),
        ("bgra", (700, 500), {}),
    ],
)
def test_agrees_with_opencv(format, size, settings, tmp_path):
    frame = make_frame(format, draw_photo(np.random.default_rng(3), 480, 640))
    packed = frame.planes[0]
    if len(frame.planes) > 1:
        packed = np.concatenate([plane.reshape(-1, 640) for plane in frame.planes])
    order = settings.get("order", "rgb").upper()
    code = f"YUV2{order}_{format.upper()}" if format in YUV else f"{format.upper()}2{order}"
    picture = cv2.cvtColor(packed, getattr(cv2, f"COLOR_{code}"))
    if "rotate" in settings:
        picture = cv2.rotate(picture, cv2.ROTATE_90_CLOCKWISE)
    filter = cv2.INTER_AREA if "filter" in settings else cv2.INTER_LINEAR
    want = cv2.resize(picture, size, interpolation=filter)
    model = write_identity(tmp_path / "model.mlir", want.shape, "ui8")
    flag = format_flag(format, "640x480", settings)
    (got,) = run_model(model, frame.planes, 1, "aarch64-linux-gnu", "--image", flag)
    assert abs(got.astype(int) - want).max() <= 2


def test_an_affine_region_is_opencvs_inverse_map(tmp_path):
    photo = draw_photo(np.random.default_rng(4), 120, 160)
    matrix = cv2.getRotationMatrix2D((70, 50), 25, 1.7).astype(np.float32)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    want = cv2.warpAffine(photo, matrix, (64, 48), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    model = write_identity(tmp_path / "model.mlir", want.shape, "ui8")
    (got,) = run_model(model, [photo, matrix], 1, "host", "--image", "x=rgb:160x120,region=affine")
    assert abs(got.astype(int) - want).max() <= 2


@pytest.mark.parametrize("fit", ["stretch", "letterbox", "crop", "affine"])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 3e38, -1e9, 0, 70])
def test_any_region_gives_pixels_of_the_frame(fit, value, tmp_path):
    frame = make_frame("nv12", np.full((20, 30, 3), [126, 128, 128], np.uint8))
    model = write_identity(tmp_path / "model.mlir", [9, 17, 3], "ui8")
    region = np.array([[value, 1, 2], [-value, value, value]], np.float32)
    settings = "region=affine"
    if fit != "affine":
        region = np.array([value, 5, 9, -value], np.float32)
        settings = f"region=box,fit={fit}" + ",pad=128" * (fit == "letterbox")
    flags = ["--image", f"x=nv12:30x20,{settings}", "--guard", "both"]
    (got,) = run_model(model, [*frame.planes, region], 1, "aarch64-linux-gnu", *flags)
    assert (got == 128).all()


@pytest.mark.parametrize("format", ["rgb", "bgra", "grey"])
def test_bytes_pass_unchanged_if_nothing_is_resized(format, target, tmp_path):
    frame = make_frame(format, np.arange(768, dtype=np.int64).reshape(8, 32, 3).astype(np.uint8))
    model = write_identity(tmp_path / "model.mlir", [1, 8, 32, 3], "ui8")
    (got,) = run_model(model, frame.planes, 1, target, "--image", f"x={format}:32x8")
    assert np.array_equal(got[0], frame.components)
