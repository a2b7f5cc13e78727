"""Winograd's convolutions keep the bounds that docs/numerics.md states."""

import re
from dataclasses import dataclass

import numpy as np
import pytest
from cases.contraction import constant
from graph import Graph
from harness import BUILD, ROOT, call, run_model, succeed
from numpy.lib.stride_tricks import sliding_window_view

FAST = ["--numerics", "fast"]
UNIT = 2.0**-24
# By the side of a tile: the factor of the proven bound, and that for normally distributed data.
BOUNDS = {
    int(side): (int(proven), int(normal))
    for side, proven, normal in re.findall(
        r"(?m)^\| (\d).\d \| \d.\d \| (\d+) \| (\d+) \|", (ROOT / "docs/numerics.md").read_text()
    )
}


@dataclass
class Layer:
    tile: int
    shape: tuple[int, int, int, int]
    outputs: int
    pads: tuple[int, int, int, int] = (1, 1, 1, 1)
    has_bias: bool = True
    is_open: bool = False


LAYERS = [
    Layer(4, (1, 16, 16, 32), 32),
    Layer(4, (2, 13, 17, 19), 23, (0, 0, 0, 0), has_bias=False),
    Layer(4, (3, 9, 14, 24), 17, (2, 0, 1, 4), is_open=True),
    Layer(2, (1, 6, 6, 40), 48),
    Layer(2, (3, 3, 9, 67), 37, (0, 1, 1, 1)),
    Layer(2, (2, 2, 21, 40), 41, has_bias=False, is_open=True),
]


def slide(x: np.ndarray, side: int) -> np.ndarray:
    return sliding_window_view(x, (side, side), (1, 2))


class Convolution:
    """A layer with its data, and its results in float64."""

    def __init__(self, g: Graph, layer: Layer, x: np.ndarray, weights: np.ndarray):
        self.layer, axes = layer, [0] * layer.is_open
        operands = [g.input("f32", x, axes), constant(g, "f32", weights.astype(np.float32))]
        self.bias = np.zeros(layer.outputs, np.float32)
        if layer.has_bias:
            self.bias = g.random("f32", [layer.outputs])
            operands.append(constant(g, "f32", self.bias))
        top, left, bottom, right = layer.pads
        self.x = np.pad(
            operands[0].data.astype(float), [(0, 0), (top, bottom), (left, right), (0, 0)]
        )
        self.weights = operands[1].data.astype(float)
        self.want = np.einsum("nhwcij,oijc->nhwo", slide(self.x, 3), self.weights) + self.bias
        text = f"lw.conv {{}} pads = {list(layer.pads)}"
        g.output(g.op(text, operands, "f32", self.want, open_axes=axes))

    def get_largest_of_patch(self) -> np.ndarray:
        """For each result, the largest input that its tile reads."""
        tile, (_, height, width, _) = self.layer.tile, self.want.shape
        sizes = np.pad(abs(self.x).max(-1), [(0, 0), (0, tile), (0, tile)])
        largest = slide(sizes, tile + 2).max((-2, -1))
        rows, columns = (np.arange(n) // tile * tile for n in (height, width))
        return largest[:, rows][:, :, columns][..., None]

    def check(self, got: np.ndarray, is_normal: bool) -> None:
        proven, normal = BOUNDS[self.layer.tile]
        scale = self.get_largest_of_patch() * abs(self.weights).sum((1, 2, 3))
        bound = (self.x.shape[-1] + 20) * UNIT * (proven * scale + abs(self.bias))
        if is_normal:
            bound = np.minimum(bound, normal * UNIT * (scale + abs(self.bias)))
        assert got.shape == self.want.shape
        assert (abs(got - self.want) <= bound).all(), self.layer


def draw(kind: str, rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    values = rng.normal(0, 1, shape)
    if kind == "positive":
        return 1 + abs(values) / 16
    if kind == "alternating":
        # The transforms add up the most when neighbours have opposite signs.
        _, row, column, _ = np.indices(shape)
        return (1 + abs(values) / 16) * (-1.0) ** (row // 2 + column // 2)
    if kind == "spikes":
        return values * 10.0 ** np.where(rng.random((*shape[:3], 1)) < 0.03, 12, -3)
    if kind == "wild":
        return values * 10.0 ** rng.uniform(-12, 12, shape)
    return values


def list_tiles(model) -> list[int]:
    """The side of a tile in each convolution, from the count of its groups."""
    opt = [BUILD / "bin/lanewise-opt", "--lw-winograd"]
    text = call(*opt, input=f"module attributes {{lwk.options = {{fast = true}}}} {{ {model} }}")
    return [{"16": 2, "36": 4}[groups] for groups in re.findall(r"groups = (\d+)", text)]


def run(g: Graph, folder, target: str, *flags: str) -> list[np.ndarray]:
    inputs = [value.data for value in g.inputs]
    return run_model(g.write(folder), inputs, len(g.outputs), target, *flags)


def build(kind: str, layers: list[Layer]) -> tuple[Graph, list[Convolution]]:
    g, convolutions = Graph(), []
    for layer in layers:
        shapes = [layer.shape, (layer.outputs, 3, 3, layer.shape[-1])]
        convolutions.append(Convolution(g, layer, *(draw(kind, g.rng, s) for s in shapes)))
    assert list_tiles(g.text()) == [layer.tile for layer in layers]
    return g, convolutions


@pytest.mark.parametrize("target", ["host", "aarch64-linux-gnu"])
def test_sizes_pads_and_batches(target, tmp_path):
    g, convolutions = build("normal", LAYERS)
    for convolution, got in zip(convolutions, run(g, tmp_path, target, *FAST), strict=True):
        convolution.check(got, is_normal=True)


@pytest.mark.parametrize("kind", ["positive", "alternating", "spikes", "wild"])
def test_hard_magnitudes(kind, tmp_path):
    g, convolutions = build(kind, [LAYERS[1], LAYERS[3]])
    for convolution, got in zip(convolutions, run(g, tmp_path, "host", *FAST), strict=True):
        convolution.check(got, is_normal=False)


def test_the_proven_factors():
    """They are the most that the transforms, taken without signs, make of one weight."""
    for tile, points in ((2, [0, 1, -1]), (4, [0, 1, -1, 2, -2])):
        results = np.column_stack([np.vander(points, tile, True).T, np.eye(tile)[-1]])
        weights = np.vstack([np.vander(points, 3, True), np.eye(3)[-1]])
        data = np.linalg.inv(np.vstack([np.vander(points, tile + 2, True), np.eye(tile + 2)[-1]])).T
        growth = (abs(results) * abs(data).sum(1) @ abs(weights)).max()
        assert BOUNDS[tile][0] == np.ceil(growth**2 - 1e-9)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_what_is_not_finite_stays_in_its_tiles(value, tmp_path):
    """Cell 5 is in the patch of the second tile alone, and in the windows of results 4 to 6."""
    g, [convolution] = build("normal", LAYERS[:1])
    g.inputs[0].data[0, 5, 5, 3] = value
    [got] = run(g, tmp_path, "host", *FAST)
    assert not np.isfinite(got[0, 4:7, 4:7]).any()
    assert not np.isfinite(got[0, 7, 7]).any()
    got[0, 4:8, 4:8] = convolution.want[0, 4:8, 4:8]
    convolution.check(got, is_normal=True)


def test_constants_grow_four_times_and_only_under_fast(tmp_path):
    g, [convolution] = build("normal", LAYERS[:1])
    for flags, growth in (([], 1), (FAST, 4)):
        text = succeed("check", g.write(tmp_path), *flags)
        constants = int(re.findall(r"constants +(\d+)", text)[0])
        assert growth <= constants / (4 * convolution.weights.size) < 1.05 * growth
