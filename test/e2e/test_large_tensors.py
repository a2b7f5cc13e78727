"""Tensors of more than 2^31 elements, in memory that is only there where it is touched."""

import math
import mmap
import os
from dataclasses import dataclass

import numpy as np
import pytest
from graph import dtype_of
from harness import call, succeed

AARCH64 = "aarch64-linux-gnu"
MAIN = """
#include "m.h"
#include <sys/mman.h>
#define MAP(file, bytes) mmap(0, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
int main(void) { m_run(%s); }
"""


@dataclass
class Tensor:
    """Memory that the test shares with the program."""

    element: str
    shape: tuple[int, ...]
    is_open: bool = False

    def __post_init__(self):
        self.bytes = math.prod(self.shape) * dtype_of(self.element).itemsize
        self.file = os.fdopen(os.memfd_create("tensor"))
        os.ftruncate(self.file.fileno(), self.bytes)
        memory = mmap.mmap(self.file.fileno(), self.bytes)
        self.data = np.frombuffer(memory, dtype_of(self.element)).reshape(self.shape)

    def __str__(self) -> str:
        extents = ("?", *self.shape[1:]) if self.is_open else self.shape
        return f"tensor<{''.join(f'{n}x' for n in extents)}{self.element}>"


def run(folder, target: str, op: str, inputs: list[Tensor], result: Tensor) -> np.ndarray:
    names = [f"%in{i}" for i in range(len(inputs))]
    parameters = ", ".join(f"{name}: {t}" for name, t in zip(names, inputs, strict=True))
    (folder / "m.mlir").write_text(
        f"""func.func @main({parameters}) -> {result} {{
          %r = {op.replace("{}", ", ".join(names))} : ({", ".join(map(str, inputs))}) -> {result}
          return %r : {result}
        }}"""
    )
    succeed("compile", "m.mlir", "-o", "m.o", "--target", target, cwd=folder)
    assert "#define m_WORKSPACE_BYTES 0\n" in (folder / "m.h").read_text()
    tensors = [*inputs, result]
    arguments = [f"MAP({t.file.fileno()}, {t.bytes})" for t in tensors]
    arguments += ["0", *[str(result.shape[0])] * result.is_open]
    (folder / "main.c").write_text(MAIN % ", ".join(arguments))
    emulated = target == AARCH64 and os.uname().machine != "aarch64"
    compiler = ["aarch64-linux-gnu-gcc", "-static"] if emulated else ["clang-22"]
    call(*compiler, "main.c", "m.o", "-lm", cwd=folder)
    files = [t.file.fileno() for t in tensors]
    call(*["qemu-aarch64"] * emulated, folder / "a.out", pass_fds=files)
    return result.data


# Rows of a length that is no power of two, so that an index that wraps lands elsewhere.
ROWS, WIDTH = 5, 2**31 - 19
FAR = [0, 2**31 - 1, 2**31, 2**32 + 5, ROWS * WIDTH - 1]


def indices(element: str, values) -> Tensor:
    tensor = Tensor(element, np.shape(values))
    tensor.data[...] = values
    return tensor


# The op, the input's shape, further inputs, and the elements that make the result.
SPARSE = {
    "slice": (
        f"lw.slice {{}} starts = [0, {WIDTH - 40}] sizes = [{ROWS}, 40]",
        (ROWS, WIDTH),
        [],
        np.s_[:, -40:],
    ),
    "reversed": (
        f"lw.slice {{}} starts = [{ROWS * WIDTH - 1}] sizes = [{ROWS}] strides = [{-WIDTH}]",
        (ROWS * WIDTH,),
        [],
        np.s_[::-WIDTH],
    ),
    "gather": ("lw.gather {} axis = 0", (ROWS * WIDTH,), [("i64", FAR)], np.s_[FAR]),
    "gather-unsigned": (
        "lw.gather {} axis = 0",
        (ROWS * WIDTH,),
        [("ui32", [*FAR[:3], 2**32 - 1])],
        np.s_[[*FAR[:3], 2**32 - 1]],
    ),
    "gather-from-end": (
        "lw.gather {} axis = 0",
        (ROWS * WIDTH,),
        [("i32", [-1, -(2**31), 7])],
        np.s_[[-1, -(2**31), 7]],
    ),
    "gather-rows": (
        "lw.gather {} axis = 0",
        (WIDTH, ROWS),
        [("i32", [3, 2**30, WIDTH - 1])],
        np.s_[[3, 2**30, WIDTH - 1]],
    ),
    "gather-nd": (
        "lw.gather_nd {}",
        (ROWS, WIDTH),
        [("i32", [[1, 99], [4, WIDTH - 1]])],
        np.s_[[1, 4], [99, WIDTH - 1]],
    ),
    "pool": (
        f"lw.pool max {{}} window = [1] strides = [{2**28}]",
        (1, WIDTH, ROWS),
        [],
        np.s_[:, :: 2**28],
    ),
    "crop": (f"lw.pad {{}} pads = [0, {9 - WIDTH}, 0, 0]", (ROWS, WIDTH), [], np.s_[:, -9:]),
}


@pytest.mark.parametrize("target", ["host", AARCH64])
@pytest.mark.parametrize("name", SPARSE)
def test_reading_far_elements(tmp_path, name, target):
    op, shape, others, where = SPARSE[name]
    x = Tensor("i8", shape)
    expected = np.random.default_rng(0).integers(1, 128, x.data[where].shape, np.int8)
    x.data[where] = expected
    inputs = [x, *(indices(*other) for other in others)]
    got = run(tmp_path, target, op, inputs, Tensor("i8", expected.shape))
    np.testing.assert_array_equal(got, expected)


N = 50_021
HALF = N // 2


def window(x, row):
    rows = x[0, max(row - 1, 0) : row + 2, :, 0].max(0)
    return np.lib.stride_tricks.sliding_window_view(np.pad(rows, 1, "edge"), 3).max(1)


# The op, its inputs' shapes, the result's element and shape, and a row of the result.
DENSE = {
    "neg": ("lw.neg {}", [(N, N)], "i8", (N, N), lambda r, x: -x[r]),
    "open": ("lw.abs {}", [(N, N)], "i8", (N, N), lambda r, x: abs(x[r])),
    "outer": ("lw.xor {}", [(2 * N, 1), (N,)], "i8", (2 * N, N), lambda r, x, y: x[r] ^ y),
    "transpose": (
        "lw.transpose {} permutation = [1, 0]",
        [(N, N)],
        "i8",
        (N, N),
        lambda r, x: x[:, r],
    ),
    "stack": (
        "lw.stack {} axis = 2",
        [(N, HALF)] * 2,
        "i8",
        (N, HALF, 2),
        lambda r, x, y: np.stack([x[r], y[r]], 1),
    ),
    "pad": (
        "lw.pad {} pads = [1, 2, 0, 0] mode = reflect",
        [(N - 1, N - 2)],
        "i8",
        (N, N),
        lambda r, x: np.pad(x[abs(r - 1)], (2, 0), "reflect"),
    ),
    "pool": (
        "lw.pool max {} window = [3, 3] pads = [1, 1, 1, 1]",
        [(1, N, N, 1)],
        "i8",
        (1, N, N, 1),
        lambda r, x: window(x, r),
    ),
    "sum": (
        "lw.reduce sum {} axes = [0]",
        [(N, N)],
        "i8",
        (N,),
        lambda r, x: x[:, r].sum(dtype=np.int8),
    ),
    "total": (
        "lw.reduce sum {} axes = [1]",
        [(1, N * N)],
        "i8",
        (1,),
        lambda r, x: x.sum(dtype=np.int8),
    ),
    "matmul": (
        "lw.matmul {}",
        [(N, N), (N, 1)],
        "i32",
        (N, 1),
        lambda r, x, y: x[r].astype(np.int32) @ y,
    ),
}


@pytest.mark.long
@pytest.mark.parametrize("name", DENSE)
def test_whole_tensors(tmp_path, name):
    """Takes 5 GB. The inputs repeat with a prime period, and a sample of the rows is compared."""
    op, shapes, element, shape, expect_row = DENSE[name]
    rng = np.random.default_rng(0)
    inputs = [Tensor("i8", extents, name == "open") for extents in shapes]
    for tensor in inputs:
        flat, period = tensor.data.reshape(-1), rng.integers(-128, 128, 1_000_003, np.int8)
        for start in range(0, flat.size, period.size):
            flat[start : start + period.size] = period[: flat.size - start]
    got = run(tmp_path, "host", op, inputs, Tensor(element, shape, name == "open"))
    got = got[0, ..., 0] if name == "pool" else got
    ends = [0, 2**31 // N, 2**32 // N, len(got) - 1]
    for row in {r for r in [*ends, *rng.integers(len(got), size=200)] if r < len(got)}:
        np.testing.assert_array_equal(got[row], expect_row(row, *(t.data for t in inputs)))
