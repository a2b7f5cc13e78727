"""Wall-clock time on the host for tensors far larger than a cache, which the model cannot see."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .tools import BENCH, CLANG, LANEWISE, call

HEIGHT, WIDTH = 3120, 4160
PLANE = f"{HEIGHT}x{WIDTH}"
# The op, its result's shape and how many planes that has.
OPS = {
    "add": ("lw.add %a, %b", PLANE, 1),
    "stack, first axis": ("lw.stack %a, %b axis = 0", f"2x{PLANE}", 2),
    "stack, last axis": ("lw.stack %a, %b axis = 2", f"{PLANE}x2", 2),
}
ELEMENT_BYTES = {"f32": 4, "ui8": 1}


@dataclass(frozen=True)
class Bandwidth:
    name: str
    bytes_moved: int
    seconds: float
    memcpy_seconds: float


def describe_host() -> str:
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return names[0] if names else call("uname", "-m").strip()


def _measure(op: str, element: str, folder: Path) -> Bandwidth:
    text, shape, planes = OPS[op]
    operand, result = f"tensor<{PLANE}x{element}>", f"tensor<{shape}x{element}>"
    model, code, program = folder / "model.mlir", folder / "bench.o", folder / "program"
    model.write_text(
        f"func.func @main(%a: {operand}, %b: {operand}) -> {result} {{\n"
        f"  %r = {text} : ({operand}, {operand}) -> {result}\n"
        f"  return %r : {result}\n}}\n"
    )
    call(LANEWISE, "compile", model, "--target", "host", "-o", code)
    call(CLANG, "-O1", "-fno-builtin", BENCH / "bandwidth.c", code, "-lm", "-o", program)
    plane = HEIGHT * WIDTH * ELEMENT_BYTES[element]
    seconds, memcpy_seconds = map(float, call(program, plane, planes * plane).split())
    return Bandwidth(f"{op}, `{element}`", (2 + planes) * plane, seconds, memcpy_seconds)


def measure_bandwidth() -> list[Bandwidth]:
    with tempfile.TemporaryDirectory() as folder:
        return [_measure(op, element, Path(folder)) for op in OPS for element in ELEMENT_BYTES]
