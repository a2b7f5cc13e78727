"""Writes a detector of red, green and blue squares, and one scene as a picture and as a frame."""

from pathlib import Path

import numpy as np
import onnx
from PIL import Image, ImageDraw

SIDE, SQUARE, STEP = 160, 20, 2

# A window scores by how far one colour exceeds the other two. The outputs are an SSD detector's.
GRAPH = """
<ir_version: 10, opset_import: ["": 21]>
detector (float[1, 3, 160, 160] image) => (boxes, classes, scores, count)
<float[3, 3, 1, 1] contrast = {1, -0.5, -0.5, -0.5, 1, -0.5, -0.5, -0.5, 1},
 int64[3] lists = {1, 3, -1}, int64[1] each = {4}, int64[1] all = {12},
 int64[1] zero = {0}, int64 second = {1}, int64 third = {2},
 float[1] overlap = {0.0}, float[1] threshold = {0.5}>
{
    contrasts = Conv(image, contrast)
    windows = AveragePool<kernel_shape = [20, 20], strides = [2, 2]>(contrasts)
    candidates = Reshape(windows, lists)
    kept = NonMaxSuppression(anchors, candidates, each, overlap, threshold)

    found = Shape<end = 1>(kept)
    unused = Sub(all, found)
    pads = Concat<axis = 0>(zero, zero, unused, zero)
    rows = Pad(kept, pads)
    places = Gather<axis = 1>(rows, third)
    colours = Gather<axis = 1>(rows, second)
    boxes = Gather<axis = 1>(anchors, places)
    classes = Cast<to = 1>(colours)
    scores = GatherND(candidates, rows)
    count = Cast<to = 1>(found)
}
"""


def write_detector(path: str) -> None:
    corners = np.mgrid[0 : SIDE - SQUARE + 1 : STEP, 0 : SIDE - SQUARE + 1 : STEP].reshape(2, -1).T
    anchors = np.hstack([corners, corners + SQUARE])[None] / SIDE
    model = onnx.parser.parse_model(GRAPH)
    model.graph.initializer.append(onnx.numpy_helper.from_array(anchors.astype("f4"), "anchors"))
    onnx.save(model, path)


def write_scene(picture_path: str, frame_path: str) -> None:
    picture = Image.new("RGB", (1280, 720), "grey")
    for x, y, colour in [(160, 104, "#f01010"), (560, 440, "#10e010"), (960, 216, "#1010d0")]:
        ImageDraw.Draw(picture).rectangle((x, y, x + 159, y + 159), colour)
    picture.save(picture_path)

    # Pillow's YCbCr has the full range, and a camera's the limited one.
    yuv = (np.asarray(picture.convert("YCbCr")) - [0, 128, 128]) * [219, 224, 224] / 255
    frame = np.rint(yuv + np.array([16, 128, 128])).astype(np.uint8)
    Path(frame_path).write_bytes(frame[..., 0].tobytes() + frame[::2, ::2, 1:].tobytes())


if __name__ == "__main__":
    write_detector("detector.onnx")
    write_scene("scene.png", "scene.nv12")
