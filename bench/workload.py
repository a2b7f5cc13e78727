"""The models that are measured, their variants, and their inputs and expected outputs."""

import math
import random
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .tools import BENCH, LANEWISE, SCRATCH, Fault, call

Array = NDArray[Any]

DTYPES = {"f32": "f4", "f16": "f2", "i1": "?", "i8": "i1", "u8": "u1", "ui8": "u1"}
DTYPES |= {"i16": "i2", "i32": "i4"}
QUANTIZED = re.compile(r"uniform<(\w+):f32, ([\d.]+)(?::(-?\d+))?>")
TENSOR = re.compile(r"tensor<((?:\d+x)*)(?:!quant\.uniform<)?(!?\w+)")
# In a type, or with two digits or more in a slice's list.
DIMENSION = re.compile(r"(?<=[<x])\d+(?=x)|\b\d\d+(?=[\d, ]*\] (?:sizes|strides|:))")


@dataclass(frozen=True)
class Tensors:
    """The `.npy` files of a model's inputs, and of the outputs that they must give."""

    inputs: list[Path]
    outputs: list[Path]

    @staticmethod
    def find(folder: Path) -> "Tensors":
        def numbered(stem: str) -> list[Path]:
            return [folder / f"{stem}{i}.npy" for i, _ in enumerate(folder.glob(f"{stem}*.npy"))]

        if not numbered("output"):
            raise Fault(f"{folder} holds no output0.npy")
        return Tensors(numbered("input"), numbered("output"))


@dataclass(frozen=True)
class Workload:
    """A `.mlir` file with one result, or a folder of `model.*`, `input*.npy` and `output*.npy`.

    A folder may also hold a `tolerance`, and `flags` for the compiler.
    """

    path: Path
    # A float x may be off by tolerance * (1 + |x|), and an integer by tolerance.
    tolerance: float = 1e-5

    @staticmethod
    def from_folder(folder: Path) -> "Workload":
        file = folder / "tolerance"
        return Workload(folder, float(file.read_text()) if file.exists() else 0)

    @property
    def name(self) -> str:
        return self.path.name.removesuffix(".mlir")

    @property
    def model(self) -> Path:
        if not self.path.is_dir():
            return self.path
        for model in self.path.glob("model.*"):
            return model
        raise Fault(f"{self.path} holds no model")

    @property
    def flags(self) -> list[str]:
        file = self.path / "flags"
        return file.read_text().split() if self.path.is_dir() and file.exists() else []

    def prepare_tensors(self, scratch: Path) -> Tensors:
        """A `.mlir` file gets random inputs, and the reference interpreter's output."""
        if self.path.is_dir():
            return Tensors.find(self.path)
        command: list[object] = [LANEWISE, "run", self.path, "--target", "reference"]
        for i, array in enumerate(draw_inputs(self.path.read_text())):
            np.save(scratch / f"input{i}.npy", array)
            command += ["-i", scratch / f"input{i}.npy"]
        call(*command, "-o", scratch / "output0.npy")
        return Tensors.find(scratch)


def agrees(got: Array, want: Array, tolerance: float, steps: float) -> bool:
    """Floats may be off by `tolerance`, as a workload's, and integers by `steps`."""
    if want.dtype == np.float16:
        tolerance = max(tolerance, float(np.finfo(np.float16).eps))
    bounds = (tolerance, tolerance) if want.dtype.kind == "f" else (0, steps)
    return np.allclose(got.ravel().astype(float), want.ravel().astype(float), *bounds)


def draw_inputs(source: str) -> list[Array]:
    """State is no input. A line such as `// sizes: 28 30` gives the open sizes."""
    storage = dict(re.findall(r"(!\w+) = !quant.uniform<(\w+):", source))
    parameters = re.findall(r"@main\(([^)]*)\)", source)[0]
    for alias, tensor in re.findall(r"(!\w+) = (tensor<.*)", source):
        parameters = re.sub(rf"{alias}\b", tensor, parameters)
    parameters = re.sub(r"%\w+: [^%]*\{lw\.state[^}]*\}", "", parameters)
    for size in " ".join(re.findall(r"// sizes: (.*)", source)).split():
        parameters = parameters.replace("?", size, 1)
    generator = np.random.default_rng(1)
    inputs: list[Array] = []
    for extents, element in re.findall(TENSOR, parameters):
        shape = [int(extent) for extent in extents.split("x")[:-1]]
        dtype = np.dtype(DTYPES[storage.get(element, element)])
        if dtype.kind == "f":
            inputs.append(generator.normal(0, 2, shape).astype(dtype))
        else:
            # 32-bit integers serve as indices, so they stay small.
            end = {"b": 2}.get(dtype.kind, 2**8 if dtype.itemsize == 4 else 2**16)
            inputs.append(generator.integers(0, end, shape).astype(dtype))
    return inputs


def list_suite(folder: str) -> list[Workload]:
    workloads = [Workload(path) for path in (BENCH / folder).glob("*.mlir")]
    return sorted(workloads, key=lambda workload: workload.name)


def vary(source: str, replacements: str, seed: str) -> str:
    """Replaces extents as in "28=27 32=24", and draws other scales and zero points."""
    extents = dict(pair.split("=") for pair in replacements.split())
    generator = random.Random(seed)

    def requantize(match: re.Match[str]) -> str:
        storage, scale, zero_point = match[1], float(match[2]), int(match[3] or 0)
        if math.log2(scale).is_integer():  # An op such as sigmoid prescribes it.
            return match[0]
        if storage != "i16":
            limits = np.iinfo(DTYPES[storage])
            zero_point = min(max(zero_point + generator.randint(-20, 20), limits.min), limits.max)
        return f"uniform<{storage}:f32, {scale * 2 ** generator.uniform(-1, 1):.9f}:{zero_point}>"

    return QUANTIZED.sub(requantize, DIMENSION.sub(lambda m: extents.get(m[0], m[0]), source))


def write_variants(workload: Workload) -> list[Workload]:
    """Writes NAME.1.mlir and so on, one for each entry of the file's `// variants:` line."""
    source = workload.path.read_text()
    folder = SCRATCH / "variants"
    folder.mkdir(parents=True, exist_ok=True)
    variants = []
    for number, entry in enumerate(re.findall(r"// variants: (.*)", source)[0].split("|"), 1):
        path = folder / f"{workload.name}.{number}.mlir"
        path.write_text(vary(source, entry, seed=path.name))
        variants.append(Workload(path))
    return variants
