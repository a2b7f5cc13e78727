"""How the time and memory of a compile grow with the number of ops."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

from .markdown import format_table
from .tools import LANEWISE, Fault

IMAGE = "tensor<1x4x4x8xf32>"


class Function:
    """The text of `@main`, an op at a time."""

    def __init__(self) -> None:
        self.types: dict[str, str] = {}
        self.inputs: list[str] = []
        self.lines: list[str] = []

    def name(self, tensor: str) -> str:
        value = f"%{len(self.types)}"
        self.types[value] = tensor
        return value

    def input(self, tensor: str) -> str:
        self.inputs.append(self.name(tensor))
        return self.inputs[-1]

    def op(self, text: str, *operands: str, result: str = IMAGE) -> str:
        """`{}` in `text` stands for the operands."""
        value, types = self.name(result), ", ".join(self.types[v] for v in operands)
        self.lines.append(f"{value} = {text.format(', '.join(operands))} : ({types}) -> {result}")
        return value

    def returning(self, value: str) -> str:
        inputs = ", ".join(f"{v}: {self.types[v]}" for v in self.inputs)
        head = f"func.func @main({inputs}) -> {self.types[value]} {{"
        return "\n".join([head, *self.lines, f"return {value} : {self.types[value]}", "}\n"])


def chain(count: int) -> str:
    """Elementwise ops, which fuse, and all read one input."""
    f = Function()
    x, y = f.input(IMAGE), f.input(IMAGE)
    for op in islice(cycle(["add", "mul", "sub", "max"]), count):
        x = f.op(f"lw.{op} {{}}", x, y)
    return f.returning(x)


def quantized(count: int) -> str:
    """Adds of int8 tensors whose scales change, so that each needs a search and a proof."""
    f = Function()
    types = [IMAGE.replace("f32", f"!quant.uniform<i8:f32, 0.0{500 + i}:3>") for i in range(97)]
    x, y = f.input(types[1]), f.input(types[2])
    for result in islice(cycle(types), count):
        x = f.op("lw.add {}", x, y, result=result)
    return f.returning(x)


def layers(count: int) -> str:
    """Residual blocks of a pool and an add, all alike."""
    f = Function()
    x = f.input(IMAGE)
    for _ in range(count // 2):
        x = f.op("lw.add {}", x, f.op("lw.pool max {} window = [1, 3] pads = [0, 1, 0, 1]", x))
    return f.returning(x)


def wide(count: int) -> str:
    """A tree of products that are all alive at once, and then their sum."""
    f = Function()
    x, weights = f.input(IMAGE), f.input("tensor<8x8xf32>")
    branches = [f.op("lw.matmul {}", x, weights)]
    for i in range(count // 2 - 1):
        branches.append(f.op("lw.matmul {}", branches[i // 2], weights))
    total = x
    for branch in branches:
        total = f.op("lw.add {}", total, branch)
    return f.returning(total)


def distinct(count: int) -> str:
    """Blocks of a sum, a clamp and two broadcast ops, no two with the same bounds."""
    f = Function()
    row = "tensor<16xf32>"
    x = f.input(row)
    for i in range(count // 4):
        total = f.op("lw.reduce sum {} axes = [0]", x, result="tensor<f32>")
        total = f.op(f"lw.clamp {{}} max = {i}.5", total, result="tensor<f32>")
        x = f.op("lw.mul {}", f.op("lw.sub {}", x, total, result=row), x, result=row)
    return f.returning(x)


def stack(count: int) -> str:
    """One stack of so many inputs."""
    f = Function()
    inputs = [f.input(IMAGE) for _ in range(count)]
    stacked = IMAGE.replace("<", f"<{len(inputs)}x")
    return f.returning(f.op("lw.stack {} axis = 0", *inputs, result=stacked))


FORMS: dict[str, Callable[[int], str]] = {
    form.__name__: form for form in (chain, quantized, layers, wide, distinct, stack)
}


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int
    object_bytes: int

    def __str__(self) -> str:
        memory, size = self.peak_bytes / 2**20, self.object_bytes / 2**10
        return f"{self.seconds:.2f} s, {memory:.0f} MiB, {size:.0f} KiB"


def measure(text: str) -> Cost:
    """The CPU time and the peak resident memory of `lanewise compile`."""
    with tempfile.TemporaryDirectory() as folder:
        model, output = Path(folder, "model.mlir"), Path(folder, "model.o")
        model.write_text(text)
        process = subprocess.Popen([LANEWISE, "compile", model, "-o", output])
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise Fault(f"the compiler ended with status {process.returncode}")
        return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, output.stat().st_size)


def tabulate_scaling(forms: Sequence[str], counts: Sequence[int]) -> str:
    rows = [[f"`{form}`", *(str(measure(FORMS[form](n))) for n in counts)] for form in forms]
    return format_table(["Graph", *(f"N = {count:,}" for count in counts)], rows)
