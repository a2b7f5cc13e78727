"""Recipes for the ONNX ops that select by value, or sample at places that the data give."""

from dataclasses import replace

import numpy as np
from random_onnx_ops import maybe, recipe, some
from random_search import require


def sum_over_count(g, axis: int) -> None:
    """Other recipes take every size as fixed, so they get a sum of the last result."""
    g.results[-1] = replace(g.results[-1], has_count=True)
    g.emit("ReduceSum", g.results[-1], axes=[axis], keepdims=maybe(g, 0))


@recipe("TopK", "float32 int32 int64", (1, 4))
def top_k(g, name, x):
    require(not x.error)
    axis = g.axis(x.rank)
    most = [g.between(1, x.shape[axis])]
    g.emit(name, x, K=most, axis=axis, largest=maybe(g, 0, since=11), count=2, exact=True)


@recipe("NonZero", "float32 int32 uint8 bool", (1, 4))
def non_zero(g, name, x):
    require(not x.error)
    g.emit(name, x)
    sum_over_count(g, 1)


@recipe("Compress", "float32 int32 int64", (1, 4))
def compress(g, name, x):
    axis = g.between(0, x.rank - 1)
    mask = g.input(g.data("bool", [g.between(1, x.shape[axis])]))
    g.emit(name, x, mask, axis=axis, exact=True)
    sum_over_count(g, axis)


def boxes(g, shape, side: float) -> np.ndarray:
    corners = g.rng.uniform(0, side, (*shape, 2))
    return np.float32(
        np.concatenate([corners, corners + g.rng.uniform(1, side, corners.shape)], -1)
    )


@recipe("NonMaxSuppression", "float32", (3, 3))
def suppress(g, name, x):
    require(not x.error)
    g.emit(
        name,
        g.input(boxes(g, x.shape[::2], 8)),
        x,
        max_output_boxes_per_class=[g.between(1, 6)],
        iou_threshold=maybe(g, [g.choice([0.2, 0.5])]),
        score_threshold=maybe(g, [g.choice([-0.5, 0.0, 0.7])]),
        center_point_box=maybe(g, 1),
    )
    sum_over_count(g, 0)


@recipe("GridSample", "float32", (4, 4))
def sample_grid(g, name, x):
    grid = g.rng.uniform(-1.3, 1.3, (x.shape[0], *some(g, 2, 1, 6), 2))
    padding = maybe(g, g.choice(["border", "reflection"]))
    how = {"mode": maybe(g, "nearest"), "padding_mode": padding, "align_corners": maybe(g, 1)}
    g.emit(name, x, g.input(np.float32(grid)), **how)


@recipe("AffineGrid", "float32", (1, 2))
def make_grid(g, name, x):
    rows = g.emit("Reshape", x, [-1, 1, 1], exact=True)
    require(rows.shape[0] <= 40)
    matrices = g.emit("Mul", rows, g.operand(g.data("float32", [2, 3])))
    g.emit(name, matrices, [rows.shape[0], 1, *some(g, 2, 2, 6)], align_corners=maybe(g, 1))


@recipe("RoiAlign", "float32", (4, 4))
def align_regions(g, name, x):
    count, (height, width) = g.between(1, 4), some(g, 2, 1, 4)
    regions = g.input(boxes(g, [count], max(*x.shape[2:], 2)))
    images = g.input(g.rng.integers(x.shape[0], size=count))
    how = {"sampling_ratio": maybe(g, 2), "spatial_scale": maybe(g, 0.5)}
    g.emit(name, x, regions, images, output_height=height, output_width=width, **how)
