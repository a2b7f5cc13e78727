"""What the searches through random TFLite and ONNX models share."""

import argparse
import contextlib
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from harness import TARGETS


class Unsuitable(Exception):
    """The op does not fit the operand that was drawn, so another is drawn."""


def require(condition) -> None:
    if not condition:
        raise Unsuitable


class Draws:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def chance(self, probability: float = 0.5) -> bool:
        return bool(self.rng.random() < probability)

    def between(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, high + 1))

    def choice(self, items):
        return items[self.between(0, len(items) - 1)]

    def factor(self, low: float, high: float) -> float:
        return float(np.exp(self.rng.uniform(np.log(low), np.log(high))))

    def axis(self, rank: int) -> int:
        return self.between(-rank, rank - 1)

    def shape(self, rank: int) -> list[int]:
        """Small, but often with an axis that is longer than a vector."""
        shape = [self.between(1, 5) for _ in range(rank)]
        if rank and self.chance(0.7):
            shape[-1 if self.chance(0.7) else self.axis(rank)] = self.between(6, 40)
        return shape


def search(compare: Callable[[int, str, Path], str | None], description: str, count: int) -> int:
    """A command that calls `compare` with each seed, a target and an empty folder."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--count", type=int, default=count)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--target", choices=TARGETS, default="aarch64-linux-gnu")
    parser.add_argument("--keep", type=Path, help="a folder for the models that differ")
    arguments = parser.parse_args()

    faults = compared = 0
    with contextlib.suppress(KeyboardInterrupt):
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.count):
            with tempfile.TemporaryDirectory() as folder:
                if fault := compare(seed, arguments.target, Path(folder)):
                    faults += 1
                    print(fault, flush=True)
                    if arguments.keep:
                        shutil.copytree(folder, arguments.keep / str(seed), dirs_exist_ok=True)
            compared += 1
    print(f"{faults} of {compared} models differ on {arguments.target}")
    return 1 if faults or compared < arguments.count else 0
