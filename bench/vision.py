"""Camera frames as inputs, and the ops that follow a detector. The reference gives the results."""

from pathlib import Path

import numpy as np
import onnx
from numpy.typing import ArrayLike

from .tools import LANEWISE, SCRATCH, call
from .workload import Array, Workload

BYTES, FLOATS = "tensor<1x224x224x3xui8>", "tensor<1x3x384x640xf32>"
NV12 = [(720, 1280), (360, 640, 2)]
# The model's input, the flag, the planes' shapes, and the region if there is one.
FRAMES: dict[str, tuple[str, str, list[tuple[int, ...]], ArrayLike]] = {
    "nv12-224": (BYTES, "nv12:1280x720", NV12, []),
    "nv12-640x384-f32": (FLOATS, "nv12:1280x720,std=255", NV12, []),
    "nv12-224-rotated": (BYTES, "nv12:1280x720,rotate=90", NV12, []),
    "nv12-224-area": (BYTES, "nv12:1280x720,filter=area", NV12, []),
    "nv12-224-open": (BYTES, "nv12", NV12, []),
    "nv12-224-box": (BYTES, "nv12:1280x720,region=box", NV12, [300, 100, 800, 600]),
    "nv12-224-affine": (BYTES, "nv12:1280x720,region=affine", NV12, [[2, 1, 300], [-1, 2, 250]]),
    "rgb-224": (BYTES, "rgb:1280x720", [(720, 1280, 3)], []),
}
# A graph in ONNX's text form, whose inputs are drawn from 0 to 1.
GRAPHS = {
    "top-5-of-1000": "(float[1, 1000] x) => (y) <int64[1] k = {5}> { y, i = TopK(x, k) }",
    "top-100-of-8400": "(float[1, 8400] x) => (y) <int64[1] k = {100}> { y, i = TopK(x, k) }",
    "non-zero": """(float[256, 256] x) => (y) <float t = {0.99}>
        { m = Greater(x, t) y = NonZero(m) }""",
    "suppression": """(float[1, 2000, 4] b, float[1, 8, 2000] s) => (y)
        <int64[1] m = {20}, float[1] o = {0.5}, float[1] t = {0.9}>
        { y = NonMaxSuppression(b, s, m, o, t) }""",
    "grid-sample": """(float[1, 32, 40, 40] x, float[1, 40, 40, 2] g) => (y)
        { y = GridSample(x, g) }""",
    "roi-align": """(float[1, 64, 50, 50] x, float[8, 4] r) => (y)
        <int64[8] i = {0, 0, 0, 0, 0, 0, 0, 0}> { y = RoiAlign<output_height = 7, output_width = 7,
        sampling_ratio = 2, spatial_scale = 50.0>(x, r, i) }""",
    "resize-antialias": """(float[1, 3, 240, 320] x) => (y) <int64[4] s = {1, 3, 96, 96}>
        { y = Resize<antialias = 1, mode = "linear">(x, "", "", s) }""",
}


def _make_folder(name: str) -> Path:
    folder = SCRATCH / "vision" / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _add_tensors(folder: Path, inputs: list[Array]) -> Workload:
    workload = Workload(folder)
    command: list[object] = [LANEWISE, "run", workload.model, "--target", "reference"]
    for i, array in enumerate(inputs):
        np.save(folder / f"input{i}.npy", array)
        command += ["-i", folder / f"input{i}.npy"]
    call(*command, *workload.flags, "-o", folder / "output0.npy")
    return workload


def write_vision() -> list[Workload]:
    generator = np.random.default_rng(1)
    workloads = []
    for name, (kind, flag, planes, region) in FRAMES.items():
        folder = _make_folder(name)
        source = f"func.func @main(%x: {kind}) -> {kind} {{ return %x : {kind} }}"
        (folder / "model.mlir").write_text(source)
        (folder / "flags").write_text(f"--image x={flag}")
        inputs: list[Array] = [generator.integers(256, size=size, dtype="u1") for size in planes]
        workloads.append(_add_tensors(folder, inputs + [np.array(region, "f4")] * bool(region)))
    for name, graph in GRAPHS.items():
        folder = _make_folder(name)
        model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21]> main {graph}')
        onnx.save(model, folder / "model.onnx")
        shapes = [port.type.tensor_type.shape.dim for port in model.graph.input]
        inputs = [generator.random([axis.dim_value for axis in shape], "f4") for shape in shapes]
        workloads.append(_add_tensors(folder, inputs))
    return workloads
