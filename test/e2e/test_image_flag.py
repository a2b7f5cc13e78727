"""What --image refuses, takes from a model, and writes into the header; and pictures for `run`."""

import io
import re

import flatbuffers
import numpy as np
import pytest
from frames import draw_frame, expect_levels, format_flag, make_frame, pad_rows, write_identity
from harness import ROOT, call, lanewise, refuse, run_model, succeed
from onnx_models import build, run_onnxruntime, save
from PIL import Image
from tflite_builder import Graph, schema


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("x", "must have the form NAME=FORMAT:WIDTHxHEIGHT, where the format is one of: nv12"),
        ("x=nv16:8x8", "must have the form"),
        ("y=nv12:8x8", "--image names 'y', but the inputs are: x"),
        ("x=nv12:8", "the size must have the form 1280x720"),
        ("x=nv12:0x8", "a side must be from 1 to 32768"),
        ("x=rgb:9..3x8", "a range must begin with its smaller end"),
        ("x=rgb:99999999999999999999x8", "the size must have the form"),
        ("x=nv12:8x7", "its width and its height must be even"),
        ("x=yuyv:7x8", "its width must be even"),
        ("x=rgb:8x8,", "'' is not one of: filter, fit"),
        ("x=rgb:8x8,fit=fill", "fit must be one of: stretch, letterbox, crop"),
        ("x=rgb:8x8,rotate=45", "rotate must be one of: 0, 90, 180, 270"),
        ("x=rgb:8x8,mean=1,mean=2", "it sets mean twice"),
        ("x=rgb:8x8,mean=1/2", "mean must be one number, or three joined by /"),
        ("x=rgb:8x8,std=nan", "std must be one number"),
        ("x=rgb:8x8,std=1/0/1", "std must not be 0"),
        ("x=rgb:8x8,range=full", "range is for the YUV formats"),
        ("x=rgb:8x8,pad=1", "pad is for fit=letterbox"),
        ("x=rgb:8x8,fit=letterbox,pad=256", "pad must be a level from 0 to 255"),
        ("x=rgb:8x8,stride=x", "stride must be the bytes from one row to the next"),
        ("x=rgb:8x8,stride=23", "the stride is less than the 24 bytes of a row"),
        ("x=nv12:8x8,stride=9", "the stride of nv12 must be even"),
        ("x=rgb:?x8,stride=99", "a stride needs a fixed width"),
        ("x=rgb:8x8,region=affine,mirror", "an affine region takes no fit, rotate or mirror"),
        ("x=rgb:8x8,region=box,filter=area", "filter=area takes no region"),
        ("x=rgb:900x8,filter=area", "shrinks a frame at most 64 times"),
        ("x=rgb,filter=area", "give each open side a range"),
        ("x=rgb:8x8,layout=nchw", "which is not one picture of 1 or 3 channels"),
    ],
)
def test_a_wrong_flag_is_refused(flag, cause, tmp_path):
    model = write_identity(tmp_path / "model.mlir", [1, 4, 6, 3], "f32")
    assert cause in refuse("check", model, "--image", flag)


@pytest.mark.parametrize(
    ("shape", "element", "flags", "cause"),
    [
        ([2, 4, 4, 3], "f32", [], "has shape [2, 4, 4, 3], which is not one picture"),
        ([1, 0, 4, 3], "f32", [], "which is not one picture"),
        ([1, "?", 4, 3], "f32", [], "has open sizes; pin them with --shape"),
        ([4, 4, 3], "i1", [], "holds booleans"),
        ([4, 4, 3], "f32", ["--image", "x=rgb"], "--image names 'x' twice"),
        ([4, 4], "f32", [], "has one channel, and so one mean and one std"),
    ],
)
def test_an_input_that_is_no_picture_is_refused(shape, element, flags, cause, tmp_path):
    model = write_identity(tmp_path / "model.mlir", shape, element)
    assert cause in refuse("check", model, "--image", "x=rgb:8x8,mean=1/2/3", *flags)


def test_a_plane_cannot_take_another_inputs_name(tmp_path):
    model = save(build("y = Add(x, x_y)", "float[4, 4, 3] x, float x_y"), tmp_path)
    assert "--image needs the name 'x_y'" in refuse("check", model, "--image", "x=nv12:8x8")


def test_an_odd_size_is_refused_at_run_time(tmp_path):
    model = write_identity(tmp_path / "model.mlir", [4, 4, 3], "ui8")
    np.save(tmp_path / "y.npy", np.zeros((7, 8), np.uint8))
    np.save(tmp_path / "uv.npy", np.zeros((3, 4, 2), np.uint8))
    files = ["-i", "y.npy", "-i", "uv.npy", "-o", "out.npy"]
    assert "x_y.shape[0]" in refuse("run", model, "--image", "x=nv12", *files, cwd=tmp_path)


def test_an_open_frame_is_sized_by_its_own_flag(tmp_path):
    model = save(build("y = Neg(x)", "float[1, 3, 8, 8] x"), tmp_path)
    for command in ("verify", "bench"):
        assert "size with --image" in refuse(command, model, "--image", "x=nv12")


def test_levels_that_saturate_get_a_warning(tmp_path):
    element = "!quant.uniform<i8:f32, 0.0078125>"
    model = write_identity(tmp_path / "model.mlir", [4, 4, 3], element)
    assert "only 0% of the levels" in lanewise("check", model, "--image", "x=rgb:8x8").stderr
    assert not lanewise("check", model, "--image", "x=rgb:8x8,mean=128,std=128").stderr


def test_the_frame_takes_its_inputs_place_and_an_open_batch_is_one(target, tmp_path):
    model = build("s = Mul(a, x) y = Add(s, b)", "float a, float[n, 3, 5, 7] x, float b")
    frame = draw_frame(np.random.default_rng(1), "i420", 20, 10)
    a, b = np.float32(2), np.float32(1000)
    flags = ["--image", "x=i420:20x10"]
    (got,) = run_model(save(model, tmp_path), [a, *frame.planes, b], 1, target, *flags)
    x = expect_levels(frame, 5, 7, 3, {}).transpose(2, 0, 1)[None].astype(np.float32)
    (want,) = run_onnxruntime(model, {"a": np.array(a), "x": x, "b": np.array(b)})
    assert abs(got - want).max() <= 2 * a


def make_metadata(means, deviations):
    """Tables by the numbers of their fields, down to the first input's normalization."""
    builder = flatbuffers.Builder()

    def table(**fields):
        builder.StartObject(5)
        for slot, value in fields.items():
            add = builder.PrependUOffsetTRelativeSlot
            (builder.PrependUint8Slot if slot == "kind0" else add)(int(slot[-1]), value, 0)
        return builder.EndObject()

    def listed(entry):
        builder.StartVector(4, 1, 4)
        builder.PrependUOffsetTRelative(entry)
        return builder.EndVector()

    lists = [builder.CreateNumpyVector(np.float32(numbers)) for numbers in (means, deviations)]
    step = table(kind0=1, options1=table(means0=lists[0], deviations1=lists[1]))
    subgraph = table(inputs2=listed(table(steps4=listed(step))))
    builder.Finish(table(subgraphs3=listed(subgraph)), b"M001")
    return bytes(builder.Output())


@pytest.mark.parametrize(
    ("metadata", "settings", "want"),
    [
        (make_metadata([10, 20, 30], [2]), "", [45, 40, 35]),
        (make_metadata([10, 20, 30], [2]), ",mean=0,std=4", [25, 25, 25]),
        (make_metadata([10], [0]), "", [90, 90, 90]),
        (make_metadata([10], [2])[:-9], "", [100, 100, 100]),
    ],
    ids=["taken", "overridden", "zero", "damaged"],
)
def test_mean_and_deviation_come_from_the_metadata(metadata, settings, want, tmp_path):
    graph = Graph()
    graph.op("ABS", [graph.input("float32", (1, 2, 2, 3), name="x")], [graph.tensor()])
    graph.model.metadata = [schema.MetadataT("TFLITE_METADATA", len(graph.model.buffers))]
    graph.model.buffers.append(schema.BufferT(data=np.frombuffer(metadata, np.uint8)))
    model = tmp_path / "model.tflite"
    model.write_bytes(graph.serialize())
    frame = np.full((4, 4, 3), 100, np.uint8)
    (got,) = run_model(model, [frame], 1, "reference", "--image", f"x=rgb:4x4{settings}")
    assert np.allclose(got, want)


def test_a_frame_is_one_kernel_that_feeds_the_first_layer_in_strips(tmp_path):
    weights = np.ones((32, 3, 3, 3), np.float32)
    nodes = """c = Conv<strides = [2, 2], pads = [1, 1, 1, 1]>(x, w)
        y = MaxPool<kernel_shape = [4, 4], strides = [4, 4]>(c)"""
    model = save(build(nodes, "float[1, 3, 224, 224] x", {"w": weights}), tmp_path)
    flags = ["--cpu", "cortex-a55", "--image", "x=nv12:1280x720"]
    workspaces = [
        int(re.search(r"workspace +(\d+)", succeed("check", model, *own))[1])
        for own in (flags[:2], flags)
    ]
    assert workspaces[1] <= workspaces[0] + 65536
    kernels = succeed("compile", model, *flags, "--emit", "kernels")
    assert len(re.findall(r"func.func private @\w*gather", kernels)) == 1


MAPPER = """
    #include "model.h"
    #include <stdio.h>
    int main(void) {
      static const float region[6] = {REGION};
      float box[4] = {0.375f, 0.375f, 0.625f, 0.5f};
      (void)region;
      model_box_to_frame(box ARGUMENTS);
      return printf("%f %f %f %f", (double)box[0], (double)box[1],
                    (double)box[2], (double)box[3]) < 0;
    }"""


@pytest.mark.parametrize(
    ("size", "settings", "region"),
    [
        *(
            (size, {"fit": fit, "rotate": rotate, "mirror": mirror}, None)
            for fit in ("stretch", "letterbox", "crop")
            for size, rotate, mirror in [
                ("251x143", 0, "false"),
                ("?x?", 90, "false"),
                ("251x?", 180, "true"),
                ("251x143", 270, "true"),
            ]
        ),
        ("?x?", {"region": "box", "fit": "letterbox", "rotate": 90}, [30.5, 20, 200, 120]),
        ("251x143", {"region": "box", "fit": "crop", "mirror": "true"}, [30.5, 20, 200, 120]),
        ("251x143", {"region": "affine"}, [[2, -1, 60], [0.5, 1.5, 10]]),
    ],
    ids=str,
)
def test_the_header_maps_a_box_to_where_its_pixels_came_from(size, settings, region, tmp_path):
    """The frame's red and green are its own coordinates."""
    rows, columns = np.mgrid[:143, :251]
    inputs = [np.dstack([columns, rows, rows]).astype(np.uint8)]
    inputs += [np.float32(region)] if region else []
    model = write_identity(tmp_path / "model.mlir", [48, 64, 3], "f32")
    flags = ["--image", format_flag("rgb", size, settings)]
    (seen,) = run_model(model, inputs, 1, "reference", *flags)
    # A corner lies amid four pixels, and a pixel's centre half a pixel beyond its number.
    corners = [
        seen[y - 1 : y + 1, x - 1 : x + 1, :2].mean((0, 1)) for y in (18, 24) for x in (24, 40)
    ]
    want = np.concatenate([np.min(corners, 0), np.max(corners, 0)]) + 0.5

    succeed("compile", model, *flags, "-o", tmp_path / "model.o")
    sides = [
        side for side, given in zip(["251", "143"], size.split("x"), strict=True) if given == "?"
    ]
    arguments = "".join(f", {word}" for word in (["region"] if region else sides))
    numbers = ", ".join(map(str, np.ravel(region or 0)))
    (tmp_path / "main.c").write_text(
        MAPPER.replace("REGION", numbers).replace("ARGUMENTS", arguments)
    )
    strict = ["-Wall", "-Wextra", "-Wconversion", "-Wdouble-promotion", "-pedantic", "-Werror"]
    call("g++", "-fsyntax-only", *strict, "-x", "c++", "main.c", cwd=tmp_path)
    call("gcc", "-std=c99", *strict, "main.c", "-o", "main", cwd=tmp_path)
    assert np.allclose(np.float32(call(tmp_path / "main").split()), want, atol=0.03)


def test_the_graph_as_text_keeps_its_framing(tmp_path):
    model = write_identity(tmp_path / "model.mlir", [8, 8, 3], "f32")
    flags = ["--image", "x=nv12:?x?,fit=crop"]
    text = succeed("compile", model, *flags, "--emit", "lw")
    succeed("compile", model, *flags, "-o", tmp_path / "m.o")
    header = (tmp_path / "m.h").read_text()
    model.write_text(text)
    succeed("compile", model, "-o", tmp_path / "m.o")
    assert (tmp_path / "m.h").read_text() == header
    model.write_text(text.replace('"crop"', '"*/ crop"'))
    assert "an lw.framing that --image cannot have written" in refuse("check", model)


VIEWS = """
    #include "lanewise/runtime.h"
    #include "model.h"
    #include <stdio.h>
    static uint8_t y[40][160], uv[20][160], out[model_OUTPUT0_BYTES];
    static _Alignas(64) char workspace[model_WORKSPACE_BYTES + 1];
    int main(void) {
      lanewise_tensor t[3];
      lanewise_context context = lanewise_make_context(workspace, sizeof workspace);
      if (!fread(y, sizeof y, 1, stdin) || !fread(uv, sizeof uv, 1, stdin)) return 2;
      lanewise_model_describe_input(&model_descriptor, 0, &t[0]);
      lanewise_model_describe_input(&model_descriptor, 1, &t[1]);
      lanewise_model_describe_output(&model_descriptor, 0, t, &t[2]);
      t[0].data = y, t[1].data = uv, t[2].data = out;
      t[0].strides[0] = t[1].strides[0] = 160;
      if (lanewise_invoke(&model_descriptor, t, 2, &t[2], 1, &context)) return 3;
      return !fwrite(out, sizeof out, 1, fopen("out", "wb"));
    }"""


def test_each_call_may_give_its_own_stride(tmp_path):
    frame = draw_frame(np.random.default_rng(2), "nv12", 130, 40)
    model = write_identity(tmp_path / "model.mlir", [9, 37, 3], "ui8")
    flags = ["--image", "x=nv12:130x40"]
    (want,) = run_model(model, frame.planes, 1, "reference", *flags)
    succeed("compile", model, *flags, "--strided", "-o", tmp_path / "model.o")
    (tmp_path / "main.c").write_text(VIEWS)
    sources = ["main.c", "model.o", *ROOT.glob("lib/Runtime/*.c"), f"-I{ROOT}/include"]
    call("aarch64-linux-gnu-gcc", "-static", *sources, "-o", "main", cwd=tmp_path)
    (tmp_path / "frame").write_bytes(b"".join(plane.tobytes() for plane in pad_rows(frame, 160)))
    with (tmp_path / "frame").open("rb") as stream:
        call("qemu-aarch64", "main", stdin=stream, cwd=tmp_path)
    assert (tmp_path / "out").read_bytes() == want.tobytes()


def encode(picture, format, **options):
    file = io.BytesIO()
    picture.save(file, format, **options)
    return file.getvalue()


PHOTO = Image.fromarray(np.random.default_rng(3).integers(256, size=(6, 8, 4), dtype="u1")).resize(
    (40, 30)
)


def run_on_picture(folder, contents, shape, *flags, element="ui8"):
    (folder / "picture").write_bytes(contents)
    model = write_identity(folder / "model.mlir", shape, element)
    return ["run", model, "--target=host", "-i", folder / "picture", "-o", folder / "y.npy", *flags]


@pytest.mark.parametrize(
    ("mode", "format", "options"),
    [
        ("RGB", "PNG", {}),
        ("RGBA", "PNG", {}),
        ("P", "PNG", {}),
        ("L", "PNG", {}),
        ("RGB", "JPEG", {}),
        ("RGB", "JPEG", {"progressive": True}),
        ("L", "JPEG", {}),
    ],
)
@pytest.mark.parametrize("frame", ["", "rgb", "bgra:40x30"])
def test_run_takes_pictures(mode, format, options, frame, tmp_path):
    contents = encode(
        (PHOTO if mode == "RGBA" else PHOTO.convert("RGB")).convert(mode), format, **options
    )
    flags = ["--image", f"x={frame}"] if frame else []
    succeed(*run_on_picture(tmp_path, contents, [1, 30, 40, 3], *flags))
    want = np.asarray(Image.open(io.BytesIO(contents)).convert("RGB"))
    assert np.array_equal(np.load(tmp_path / "y.npy")[0], want)


def test_a_picture_becomes_grey_for_one_channel(tmp_path):
    succeed(*run_on_picture(tmp_path, encode(PHOTO, "PNG"), [30, 40]))
    frame = make_frame("rgb", np.asarray(PHOTO)[..., :3])
    assert (
        abs(np.load(tmp_path / "y.npy") - expect_levels(frame, 30, 40, 1, {})[..., 0]).max() < 0.51
    )


@pytest.mark.parametrize("format", ["PNG", "JPEG"])
def test_a_picture_that_does_not_fit_is_refused(format, tmp_path):
    contents, shape = encode(PHOTO.convert("RGB"), format), [30, 40, 3]
    for length in (5, 40, len(contents) - 200):
        assert "cannot read the picture" in refuse(
            *run_on_picture(tmp_path, contents[:length], shape)
        )
    assert "--image x=rgb takes any size" in refuse(*run_on_picture(tmp_path, contents, [8, 8, 3]))
    floats = run_on_picture(tmp_path, contents, shape, element="f32")
    assert "--image x=rgb converts and resizes it" in refuse(*floats)


def test_a_picture_that_claims_a_huge_size_is_refused(tmp_path):
    contents = encode(PHOTO.convert("RGB"), "JPEG").replace(
        b"\x08\x00\x1e\x00\x28", b"\x08\xfd\0\xfd\0"
    )
    assert "more than 2^28 pixels" in refuse(*run_on_picture(tmp_path, contents, [30, 40, 3]))
