#!/usr/bin/env python3
"""Counts the arithmetic that the compiler chooses for ops with random scales."""

import argparse
import random
import re
import subprocess
from collections import Counter
from collections.abc import Callable
from pathlib import Path

OPT = Path(__file__).resolve().parents[1] / "build" / "bin" / "lanewise-opt"
PASSES = ["--lw-to-linalg", "--lw-form-kernels", "--lw-fuse-kernels", "--lw-select-arithmetic"]
IMAGE, CHANNELS = "64x32", "32"

Signature = tuple[str, list[str], str]


def tensor(shape: str, scale: float, zero_point: int) -> str:
    return f"tensor<{shape}x!quant.uniform<i8:f32, {scale:.9e}:{zero_point}>>"


def near(rng: random.Random, shape: str, scale: float) -> str:
    """Within a factor of three of `scale`, with any zero point."""
    return tensor(shape, scale * 3 ** rng.uniform(-1, 1), rng.randint(-128, 127))


def add(rng: random.Random, shape: str) -> Signature:
    return "add", [near(rng, IMAGE, 0.05), near(rng, shape, 0.05)], near(rng, IMAGE, 0.08)


def gate(rng: random.Random) -> Signature:
    operands = [near(rng, IMAGE, 0.05), tensor(CHANNELS, 1 / 256, -128)]
    return "mul", operands, near(rng, IMAGE, 0.04)


KINDS: dict[str, Callable[[random.Random], Signature]] = {
    "add": lambda rng: add(rng, IMAGE),
    "broadcast add": lambda rng: add(rng, CHANNELS),
    "broadcast mul": gate,
    "requantize": lambda rng: ("requantize", [near(rng, IMAGE, 0.05)], near(rng, IMAGE, 0.05)),
    "sigmoid": lambda rng: ("sigmoid", [near(rng, IMAGE, 0.05)], tensor(IMAGE, 1 / 256, -128)),
    "quantize": lambda rng: ("quantize", [f"tensor<{IMAGE}xf32>"], near(rng, IMAGE, 0.05)),
}


def function(number: int, op: str, operands: list[str], result: str) -> str:
    names = [f"%x{i}" for i in range(len(operands))]
    parameters = ", ".join(f"{name}: {kind}" for name, kind in zip(names, operands, strict=True))
    return f"""func.func @f{number}({parameters}) -> {result} {{
      %y = lw.{op} {", ".join(names)} : ({", ".join(operands)}) -> {result}
      return %y : {result}
    }}\n"""


def count_choices(kind: str, count: int, fast: bool) -> Counter[str]:
    rng = random.Random(kind)
    functions = "".join(function(i, *KINDS[kind](rng)) for i in range(count))
    module = f"module attributes {{lwk.options = {{fast = {str(fast).lower()}}}}} {{{functions}}}"
    done = subprocess.run(
        [OPT, *PASSES], input=module, stdout=subprocess.PIPE, text=True, check=True
    )
    choices = re.findall(
        r'lwk\.nest \[.*?\](?: attributes \{lwk\.arithmetic = "(.*?)")?', done.stdout
    )
    return Counter("general" if c == "" or c.startswith("rescale") else c for c in choices)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1000, help="sets of scales for each op")
    parser.add_argument("--numerics", choices=["exact", "fast"], default="exact")
    arguments = parser.parse_args()
    for kind in KINDS:
        choices = count_choices(kind, arguments.count, arguments.numerics == "fast")
        general = choices.pop("general", 0)
        found = "; ".join(f"{name} {count}" for name, count in choices.most_common())
        print(f"| {kind} | {general} | {found} |", flush=True)


if __name__ == "__main__":
    main()
