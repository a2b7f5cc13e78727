"""The programs that the benchmarks call."""

import os
import subprocess
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

BENCH = Path(__file__).resolve().parent
ROOT = BENCH.parent
BUILD = Path(os.environ.get("LANEWISE_BUILD", ROOT / "build")).resolve()
LANEWISE = BUILD / "bin" / "lanewise"
SCRATCH = BUILD / "bench"
CLANG = "clang-22"
CROSS_CLANG = (CLANG, "--target=aarch64-linux-gnu")
# Code is built for each of these, and modelled on it.
CORES = ("cortex-a55", "cortex-a76", "neoverse-v2")
# The default build, for any Armv8.0 core, is modelled on this one.
OLDEST_CORE = "cortex-a53"

Item = TypeVar("Item")
Result = TypeVar("Result")


class Fault(Exception):
    """Something could not be measured, or gave a wrong result."""


def call(*command: object, **options: Any) -> str:
    """Runs a program, which must succeed, and returns what it printed."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(words, capture_output=True, errors="replace", **options)
    except FileNotFoundError:
        raise Fault(f"{words[0]} is missing") from None
    if done.returncode:
        raise Fault(f"{Path(words[0]).name} failed: {done.stderr.strip()[:500]}")
    return str(done.stdout)


def in_parallel(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(function, items))
