"""Calls the `lanewise` tool as a user would, and compares tensors."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LANEWISE_BUILD", ROOT / "build"))
LANEWISE = BUILD / "bin" / "lanewise"
MUTATE = BUILD / "bin" / "lanewise-mutate"
SANITIZED = "LANEWISE_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()
LLVM = Path("/usr/lib/llvm-22/bin")
TARGETS = ["reference", "host", "aarch64-linux-gnu"]
# A child's peak starts from its parent's, so the parent must be small.
PRINT_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


def lanewise(*arguments: object, **options) -> subprocess.CompletedProcess[str]:
    """Runs the tool, whatever comes of it."""
    command = [str(word) for word in (LANEWISE, *arguments)]
    return subprocess.run(command, capture_output=True, errors="replace", timeout=300, **options)


def succeed(*arguments: object, **options) -> str:
    """Runs the tool, which must succeed, and returns what it printed."""
    done = lanewise(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def refuse(*arguments: object, **options) -> str:
    """Runs the tool, which must fail with status 1 and one error, and returns its message."""
    done = lanewise(*arguments, **options)
    assert (done.returncode, done.stderr.count("error: ")) == (1, 1), done.stderr
    return done.stderr


def call(*command: object, **options) -> str:
    """Runs another program, which must succeed, and returns what it printed."""
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, errors="replace", timeout=300, **options)
    assert done.returncode == 0, f"{' '.join(words)}\n{done.stdout}{done.stderr}"
    return done.stdout


def measure_peak(*command: object) -> int:
    """Runs a program, which must succeed, and returns the most bytes that it held in memory."""
    # AddressSanitizer would hold on to freed memory.
    options = os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0"
    environment = os.environ | {"ASAN_OPTIONS": options}
    return int(call(sys.executable, "-c", PRINT_PEAK, *command, env=environment))


def run_model(
    model: Path, inputs: Sequence[np.ndarray], output_count: int, target: str, *flags: object
) -> list[np.ndarray]:
    """Returns a model's outputs. The tensors' files are written beside the model."""
    arguments = ["run", model, "--target", target, *flags]
    for i, array in enumerate(inputs):
        np.save(model.parent / f"in{i}.npy", array)
        arguments += ["-i", model.parent / f"in{i}.npy"]
    outputs = [model.parent / f"out{i}.npy" for i in range(output_count)]
    succeed(*arguments, *(word for path in outputs for word in ("-o", path)))
    return [np.load(path) for path in outputs]


def difference(got: np.ndarray, want: np.ndarray, tolerance: float = 0) -> str | None:
    """Describes the first wrong element, if there is one.

    A float may be off by `tolerance * (1 + |want|)`, an integer by `tolerance` steps.
    """
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"got {got.dtype}{list(got.shape)}, expected {want.dtype}{list(want.shape)}"
    if want.dtype.kind == "f":
        same = np.isclose(got, want, rtol=tolerance, atol=tolerance, equal_nan=True)
    elif tolerance:
        same = abs(got.astype(np.int64) - want.astype(np.int64)) <= tolerance
    else:
        same = got == want
    if same.all():
        return None
    at = tuple(int(i) for i in np.argwhere(~same)[0])
    return f"{(~same).sum()} of {same.size} differ; at {at} got {got[at]}, expected {want[at]}"
