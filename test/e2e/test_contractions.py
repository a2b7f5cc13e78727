"""Each tile of the compiler's table is chosen where it should be, and sums what NumPy does."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from cases.contraction import Layer, constant, convolve, real
from graph import Element, Graph, Quant, Value
from harness import ROOT, difference, run_model, succeed

from bench.contractions import write_contractions

AARCH64 = "aarch64-linux-gnu"
BASELINE, A55, V2 = "generic", "cortex-a55", "neoverse-v2"
BUILDS = [[AARCH64, "--cpu", cpu] for cpu in (BASELINE, A55, V2)] + [["host"]]
each_build = pytest.mark.parametrize("build", BUILDS, ids=lambda build: build[-1])

I8, U8 = Quant("i8", 1), Quant("ui8", 1)
SHIFTED_I8, SHIFTED_U8 = Quant("i8", 1, -7), Quant("ui8", 1, 121)


def add_weights(g: Graph, element: Element, shape, is_constant=True, span=None) -> Value:
    data = g.random(element, shape)
    if span:
        data = g.rng.integers(*span, shape, endpoint=True).astype(data.dtype)
    return constant(g, element, data) if is_constant else g.input(element, data)


def multiply(g: Graph, x: Value, weights: Value, transposed=True, bias=False) -> Value:
    """The sums of bytes stay in `i32`, so that no rounding can hide a wrong one."""
    is_float = x.data.dtype.kind == "f"
    sums = real(x) @ (real(weights).swapaxes(-1, -2) if transposed else real(weights))
    operands, result = [x, weights], x.element if is_float else "i32"
    if bias:
        operands.append(add_weights(g, result, sums.shape[-1:], span=(-999, 999)))
        sums += operands[2].data
    text = "lw.matmul {}" + " transpose_rhs" * transposed
    return g.op(text, operands, result, sums, open_axes=x.open_axes)


@dataclass(frozen=True)
class Product:
    rows: tuple[int, ...]
    depth: int
    columns: int
    is_constant: bool = True
    transposed: bool = True
    open_axes: tuple[int, ...] = ()
    batch: tuple[int, ...] = ()

    def add(self, g: Graph, data: Element, weights: Element, span=None) -> Value:
        x = g.input(data, (*self.batch, *self.rows, self.depth), self.open_axes)
        shape = (self.columns, self.depth)[:: 1 if self.transposed else -1]
        w = add_weights(g, weights, (*self.batch, *shape), self.is_constant, span)
        return multiply(g, x, w, self.transposed, bias=self.columns % 2 == 1)


@dataclass(frozen=True)
class Window:
    """A convolution whose input is padded by one."""

    input: tuple[int, ...]
    weights: tuple[int, ...]
    is_constant: bool = True
    stride: int = 1

    def add(self, g: Graph, data: Element, weights: Element, span=None) -> Value:
        x = g.input(data, self.input)
        return self.apply(g, x, add_weights(g, weights, self.weights, self.is_constant, span))

    def apply(self, g: Graph, x: Value, w: Value) -> Value:
        groups = self.input[-1] // self.weights[-1]
        layer = Layer(self.input, self.weights, [self.stride] * 2, [1, 1], [1] * 4, groups)
        text = f"lw.conv {{}} strides = {layer.strides} pads = {layer.pads} groups = {groups}"
        result = x.element if x.data.dtype.kind == "f" else "i32"
        return g.op(text, [x, w], result, convolve(real(x), real(w), layer, False))


def emit(g: Graph, folder: Path, stage: str, *flags: str) -> str:
    return succeed("compile", g.write(folder), "--emit", stage, *flags)


def list_tiles(kernels: str) -> list[str]:
    return re.findall(r'lwk\.tile = "(.+?)"', kernels)


def count_constant_bytes(kernels: str) -> int:
    types = re.findall(r"lwk\.data .* : tensor<((?:\d+x)*)[if](\d+)>", kernels)
    return sum(int(np.prod([*map(int, s.split("x")[:-1]), int(bits)])) // 8 for s, bits in types)


def check(g: Graph, folder: Path, *build: str) -> None:
    g.check(folder, *build, "--guard", "both")


ONE_ROW = [Product((1,), 257, 33), Product((1,), 36, 1001), Product((1,), 27, 40, transposed=False)]
MANY_ROWS = [
    Product((5,), 130, 33),
    Product((2,), 64, 1001, transposed=False),
    Product((7,), 257, 48, open_axes=(0,)),
    Product((3,), 16, 32, batch=(2,)),
    Window((1, 4, 3, 16), (32, 3, 3, 16)),
]
AT_RUN_TIME = [
    Product((17,), 130, 33, is_constant=False),
    Product((16,), 64, 48, is_constant=False, transposed=False, batch=(2,)),
]
# For each row of the table: a core, the types of the data and the weights, and contractions.
BYTE_TILES = {
    "smmla": (V2, SHIFTED_I8, I8, MANY_ROWS + AT_RUN_TIME),
    "usmmla": (V2, SHIFTED_U8, I8, MANY_ROWS + AT_RUN_TIME),
    "ummla": (V2, SHIFTED_U8, U8, MANY_ROWS + AT_RUN_TIME),
    "sdot": (A55, SHIFTED_I8, I8, ONE_ROW + MANY_ROWS + AT_RUN_TIME),
    "usdot": (V2, SHIFTED_U8, I8, [*ONE_ROW, Product((5,), 36, 17), Product((4,), 27, 24)]),
    "udot": (A55, SHIFTED_U8, U8, ONE_ROW + MANY_ROWS + AT_RUN_TIME),
    "smull": (BASELINE, SHIFTED_I8, I8, ONE_ROW),
    "smlal": (BASELINE, SHIFTED_U8, SHIFTED_I8, MANY_ROWS + AT_RUN_TIME),
}
FLOAT_TILES = {"fmla": ("4s", []), "fmla.f16": ("8h", ["--precision", "f16"])}


def test_every_tile_is_tested():
    table = (ROOT / "lib/Codegen/Kernels/Contractions/Tiles.cpp").read_text()
    assert set(re.findall(r'\.name = "(.+?)"', table)) == {*BYTE_TILES, *FLOAT_TILES}


def test_every_tile_has_a_benchmark():
    found = set()
    for trial in write_contractions("contractions"):
        if trial.workload.name.startswith(("conv-1x1", "fully-connected")):
            for cpu in [BASELINE] if trial.for_any_core else [A55, V2]:
                flags = ["--emit", "kernels", "--cpu", cpu, *trial.flags]
                found.update(list_tiles(succeed("compile", trial.workload.model, *flags)))
    assert found == {*BYTE_TILES, *FLOAT_TILES}


@pytest.mark.parametrize("tile", BYTE_TILES)
def test_byte_tile(tile, tmp_path):
    g = Graph()
    cpu, data, weights, contractions = BYTE_TILES[tile]
    for contraction in contractions:
        g.output(contraction.add(g, data, weights))
    tiles = list_tiles(emit(g, tmp_path, "kernels", "--cpu", cpu))
    assert set(tiles) == {tile}
    assert len(tiles) >= len(contractions)
    check(g, tmp_path, AARCH64, "--cpu", cpu)

    alone = Graph()
    alone.output(contractions[0].add(alone, data, weights))
    assert f"\t{tile}\tv" in emit(alone, tmp_path, "asm", "--cpu", cpu)


@pytest.mark.parametrize("tile", FLOAT_TILES)
def test_float_tile(tile, tmp_path):
    """All sums are small integers, which even `f16` holds exactly."""
    g = Graph()
    lanes, flags = FLOAT_TILES[tile]
    g.random = lambda _, shape: g.rng.integers(-2, 3, shape).astype(np.float32)
    for contraction in [ONE_ROW[0], *MANY_ROWS, *AT_RUN_TIME]:
        g.output(contraction.add(g, "f32", "f32"))
    assert set(list_tiles(emit(g, tmp_path, "kernels", "--cpu", A55, *flags))) == {tile}
    assert re.search(rf"\tfmla\tv\d+\.{lanes}", emit(g, tmp_path, "asm", "--cpu", A55, *flags))
    check(g, tmp_path, AARCH64, "--cpu", A55, *flags)


# Below 16 columns, the weights' zero point costs a second dot product instead of a nest.
AWKWARD = [
    Product((1,), 130, 17, is_constant=False),
    Product((3,), 257, 24),
    Product((17,), 61, 9, is_constant=False, transposed=False),
    Product((16,), 27, 33, is_constant=False, open_axes=(0,)),
    Window((1, 5, 4, 3), (17, 3, 3, 3), stride=2),
    Window((1, 3, 3, 16), (10, 2, 2, 8)),
    Window((1, 4, 5, 20), (20, 3, 3, 1)),
]


@each_build
@pytest.mark.parametrize("types", [(SHIFTED_I8, SHIFTED_U8), (SHIFTED_U8, SHIFTED_I8)], ids=str)
def test_zero_points_on_both_sides(types, build, tmp_path):
    g = Graph()
    for contraction in AWKWARD:
        g.output(contraction.add(g, *types))
    check(g, tmp_path, *build)


@pytest.mark.parametrize("cpu", [A55, V2])
def test_padding_of_the_image_adds_nothing_in_the_padding_of_the_depth(cpu, tmp_path):
    g = Graph()
    for columns, is_constant in [(8, True), (8, False), (32, False)]:
        window = Window((1, 4, 4, 61), (columns, 3, 3, 61), is_constant)
        g.output(window.add(g, SHIFTED_I8, SHIFTED_U8))

    def add_padded(element: Quant) -> Value:
        x, zero = g.input(element, (30, 61)), element.zero_point
        padded = np.pad(x.data, [(1, 1), (0, 0)], constant_values=zero)
        return g.op("lw.pad {} pads = [1, 0, 1, 0]", [x], element, padded)

    g.output(multiply(g, add_padded(SHIFTED_I8), add_padded(SHIFTED_U8)))
    check(g, tmp_path, AARCH64, "--cpu", cpu)


@each_build
@pytest.mark.parametrize("data", [SHIFTED_I8, SHIFTED_U8], ids=str)
def test_a_few_weights_beyond_a_signed_byte(data, build, tmp_path):
    g = Graph()
    for image, shape, outliers in [
        ((1, 6, 7, 20), (20, 3, 3, 1), [(19, 0, 0, 0)]),
        ((1, 7, 6, 24), (24, 5, 5, 1), [(0, 4, 4, 0), (3, 4, 4, 0), (5, 0, 2, 0)]),
        ((1, 5, 9, 3), (17, 3, 3, 3), [(16, 2, 0, 1), (0, 1, 2, 2)]),
    ]:
        for zero_point, extreme in [(3, 255), (250, 0)]:
            low, high = max(zero_point - 128, 0), min(zero_point + 127, 255)
            stored = g.rng.integers(low, high, shape, endpoint=True).astype(np.uint8)
            stored[tuple(zip(*outliers, strict=True))] = extreme
            weights = constant(g, Quant("ui8", 1, zero_point), stored)
            g.output(Window(image, shape).apply(g, g.input(data, image), weights))
    check(g, tmp_path, *build)


@pytest.mark.parametrize("flags", [[], ["--threads"], ["--strided"]], ids=str)
def test_depthwise_rows_in_pairs(flags, tmp_path):
    g = Graph()
    for image, width in [((1, 2, 3, 8), 3), ((2, 6, 11, 21), 3), ((1, 4, 9, 16), 5)]:
        g.output(Window(image, (image[-1], 3, width, 1)).add(g, SHIFTED_U8, I8))
    assert "lwk.nest [2, 3, 2, 11, 21]" in emit(g, tmp_path, "kernels", "--cpu", V2)
    check(g, tmp_path, AARCH64, "--cpu", V2, *flags)


@each_build
@pytest.mark.parametrize("types", [(SHIFTED_I8, I8), (SHIFTED_U8, SHIFTED_I8)], ids=str)
def test_products_of_rows(types, build, tmp_path):
    g = Graph()
    for contraction in [
        Product((37,), 100, 1),
        Product((1,), 16, 1),
        Product((5,), 64, 1, open_axes=(0,)),
        Product((1,), 48, 1, is_constant=False, batch=(7,)),
        Window((1, 4, 5, 20), (1, 3, 3, 20)),
    ]:
        g.output(contraction.add(g, *types))
    if A55 in build:
        assert list_tiles(emit(g, tmp_path, "kernels", "--cpu", A55)) == ["sdot"] * 5
    check(g, tmp_path, *build)


@pytest.mark.parametrize("flag", ["--threads", "--strided", "--no-fusion"])
def test_flags(flag, tmp_path):
    g = Graph()
    for contraction in [Product((33,), 257, 200), AT_RUN_TIME[0], AWKWARD[3]]:
        g.output(contraction.add(g, SHIFTED_U8, SHIFTED_I8))
    check(g, tmp_path, AARCH64, "--cpu", V2, flag)
    if flag == "--threads":
        check(g, tmp_path, "host", flag)


@each_build
def test_weights_of_four_bits_take_half_a_byte(build, tmp_path):
    g = Graph()
    g.output(Product((1,), 256, 48).add(g, SHIFTED_I8, I8, span=(-8, 7)))
    g.output(Product((19,), 128, 96).add(g, SHIFTED_U8, I8, span=(-8, 7)))
    g.output(Product((3,), 192, 64).add(g, SHIFTED_I8, Quant("ui8", 1, 8), span=(0, 15)))
    stored = count_constant_bytes(emit(g, tmp_path, "kernels", "--target", *build))
    assert 0.5 <= stored / (3 * 256 * 48) < 0.55
    # One value more at either end must keep its byte.
    for span in [(-9, 7), (-8, 8)]:
        g.output(Product((2,), 128, 32).add(g, SHIFTED_I8, I8, span))
    check(g, tmp_path, *build)


def test_the_largest_sums_of_four_bits_do_not_overflow(tmp_path):
    """Nibbles are multiplied as 16 times their value, which only a sum so deep cannot hold."""
    g = Graph()
    for depth in (2**16 - 16, 2**16 + 512):
        x = g.input(U8, np.full((1, depth), 255))
        data = np.full((4, depth), -8, np.int8)
        data[0, 0] = 7
        g.output(multiply(g, x, constant(g, I8, data)))
    check(g, tmp_path, AARCH64, "--cpu", V2)


def dequantize(g: Graph, columns: int, depth: int, block: int, span) -> Value:
    """Weights with a scale for each block of a row."""
    stored = add_weights(g, "i8", (columns, depth // block, block), span=span)
    scales = g.rng.uniform(0.5, 1, (columns, depth // block, 1)) / span[1] / depth
    factors = constant(g, "f32", scales.astype(np.float32))
    wide = g.op("lw.cast {}", [stored], "f32", stored.data)
    scaled = g.op("lw.mul {}", [wide, factors], "f32", wide.data * factors.data)
    return g.op("lw.reshape {}", [scaled], "f32", scaled.data.reshape(columns, depth))


def add_dequantized(g: Graph) -> None:
    """The weights hold 4 * 8192 bytes, if nibbles share one."""
    for rows, columns, depth, block, span in [
        (1, 64, 128, 128, (-127, 127)),
        (17, 64, 128, 32, (-127, 127)),
        (3, 64, 256, 32, (-8, 7)),
        (20, 64, 256, 256, (0, 15)),
    ]:
        x = g.input("f32", (rows, depth))
        g.output(multiply(g, x, dequantize(g, columns, depth, block, span)), 1e-5)


def test_dequantized_weights_stay_small(tmp_path):
    g = Graph()
    add_dequantized(g)
    assert 1 <= count_constant_bytes(emit(g, tmp_path, "kernels")) / (4 * 8192) < 1.15


def add_tied_table(g: Graph, element: Element, shape, tokens: int) -> None:
    """Looks rows up in a table, and multiplies them by it."""
    table = add_weights(g, element, shape)
    if element == "f32":
        table = constant(g, element, table.data / 32)
    indices = g.input("i32", g.rng.integers(0, shape[0], tokens))
    rows = g.op("lw.gather {} axis = 0", [table, indices], element, table.data[indices.data])
    g.output(multiply(g, rows, table), 1e-5 if element == "f32" else 0)


@each_build
def test_a_table_that_is_gathered_and_multiplied_is_stored_once(build, tmp_path):
    g = Graph()
    add_tied_table(g, SHIFTED_I8, (601, 64), tokens=1)
    add_tied_table(g, SHIFTED_U8, (601, 64), tokens=17)
    add_tied_table(g, "f32", (601, 16), tokens=18)
    assert count_constant_bytes(emit(g, tmp_path, "kernels", "--target", *build)) == 3 * 601 * 64
    check(g, tmp_path, *build)


@pytest.mark.parametrize("span", [(-8, 7), (0, 15)], ids=str)
def test_gathered_rows_of_four_bits(span, tmp_path):
    g = Graph()
    table = add_weights(g, "i8", (100, 42), span=span)
    indices = g.input("i32", np.array([99, 0, 41]))
    g.output(g.op("lw.gather {} axis = 0", [table, indices], "i8", table.data[indices.data]))
    assert count_constant_bytes(emit(g, tmp_path, "kernels")) == 100 * 21
    check(g, tmp_path, AARCH64)


def add_float_layouts(g: Graph) -> None:
    for contraction in [Product((3,), 130, 77), *AT_RUN_TIME, AWKWARD[3]]:
        g.output(contraction.add(g, "f32", "f32"), 2e-4)


def add_float_tables(g: Graph) -> None:
    for tokens in (1, 18):
        add_tied_table(g, "f32", (301, 64), tokens)
    # Fusion moves this table's other reader into a sum.
    table = add_weights(g, "f32", (301, 64))
    x = g.input("f32", (64,))
    rows = g.op("lw.add {}", [table, x], "f32", table.data + x.data)
    g.output(g.op("lw.reduce sum {} axes = [1]", [rows], "f32", real(rows).sum(axis=1)), 2e-4)
    g.output(multiply(g, g.input("f32", (1, 64)), table), 2e-4)


def compare_builds(g: Graph, folder: Path, *flags: str) -> None:
    model, inputs = g.write(folder), [value.data for value in g.inputs]
    expected = run_model(model, inputs, len(g.outputs), "host", *flags)
    for build in [*BUILDS[:3], [AARCH64, "--no-fusion"]]:
        results = run_model(model, inputs, len(expected), *build, *flags, "--guard", "both")
        for got, want, (value, _) in zip(results, expected, g.outputs, strict=True):
            assert not difference(got, want), f"{build} {value.origin}"


@pytest.mark.parametrize("fill", [add_dequantized, add_float_layouts, add_float_tables])
def test_floats_have_the_same_bits_everywhere(fill, tmp_path):
    g = Graph()
    fill(g)
    check(g, tmp_path, "host")
    compare_builds(g, tmp_path)


def test_half_precision_has_the_same_bits_everywhere(tmp_path):
    g = Graph()
    for contraction in [Product((2,), 36, 8), Product((1,), 130, 3, is_constant=False)]:
        g.output(contraction.add(g, "f32", "f32"))
    compare_builds(g, tmp_path, "--precision", "f16")
