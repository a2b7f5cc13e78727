"""Runs an object under the cycle model, and checks what it computed."""

import functools
import json
import os
import re
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from .tools import BENCH, BUILD, CROSS_CLANG, CYCLES, LANEWISE, Fault, call
from .workload import Array, Workload

# For each `--cpu`, the cores that its code is modelled on.
BUILDS = {
    "generic": ["cortex-a53"],
    "cortex-a55": ["cortex-a55"],
    "neoverse-n1": ["neoverse-n1", "neoverse-v2"],
}
CORES = [core for cores in BUILDS.values() for core in cores]
ARMV82_BUILDS = ("cortex-a55", "neoverse-n1")
ARMV82_CORES = [core for cpu in ARMV82_BUILDS for core in BUILDS[cpu]]
FLOAT_TOLERANCE = 1e-5

Cycles = dict[str, int]

_harness_lock = threading.Lock()


@functools.cache
def _compile_harness() -> Path:
    harness = BUILD / "bench" / "harness.o"
    harness.parent.mkdir(exist_ok=True)
    call(*CROSS_CLANG, "-O1", "-c", BENCH / "harness.c", "-o", harness)
    return harness


def count_steps(got: Array, want: Array) -> float:
    """How far integers are off at most. Floats are either close, 0, or not, infinity."""
    if want.dtype.kind == "f":
        close = np.allclose(got, want, rtol=FLOAT_TOLERANCE, atol=FLOAT_TOLERANCE)
        return 0 if close else np.inf
    return float(abs(got.astype(np.int64) - want.astype(np.int64)).max())


class Trial:
    """One workload's tensors, for any number of contestants."""

    def __init__(self, workload: Workload, scratch: Path) -> None:
        self.scratch = scratch
        self.inputs, self.outputs = workload.load_tensors(scratch)

    def run(
        self, link: Sequence[object], cores: Sequence[str], workspace_bytes: int = 0
    ) -> tuple[Cycles, float]:
        """Links `bench_run`, and returns its cycles and by how many steps it was off."""
        program = self.scratch / "program"
        with _harness_lock:
            harness = _compile_harness()
        call(*CROSS_CLANG, "-fuse-ld=lld", harness, *link, "-o", program)

        contents = [array.tobytes() for array in self.inputs]
        contents += [b"\x55" * array.nbytes for array in self.outputs] + [bytes(workspace_bytes)]
        files = [self.scratch / f"buffer{i}" for i in range(len(contents))]
        arguments = [f"{f.write_bytes(c)}:{f}" for f, c in zip(files, contents, strict=True)]
        environment = os.environ | {"QEMU_LD_PREFIX": "/usr/aarch64-linux-gnu"}
        region = call(CYCLES, "--core", ",".join(cores), program, *arguments, env=environment)

        steps = max(
            count_steps(np.fromfile(file, want.dtype), want.ravel())
            for file, want in zip(files[len(self.inputs) : -1], self.outputs, strict=True)
        )
        return {core: json.loads(region)[core] for core in cores}, steps


@dataclass
class Measurement:
    """Sizes and the compile time are the largest of any build."""

    name: str
    elements: int
    cycles: Cycles = field(default_factory=dict)
    code_bytes: int = 0
    constant_bytes: int = 0
    workspace_bytes: int = 0
    compile_seconds: float = 0

    def add_sizes(self, code: Path) -> None:
        def count(section: str) -> int:
            return sum(map(int, re.findall(rf"^\.{section}\S*\s+(\d+)", sections, re.MULTILINE)))

        sections = call("llvm-size-22", "-A", code)
        workspace = re.findall(r"_WORKSPACE_BYTES (\d+)", code.with_suffix(".h").read_text())
        self.code_bytes = max(self.code_bytes, count("text"))
        self.constant_bytes = max(self.constant_bytes, count("rodata"))
        self.workspace_bytes = max(self.workspace_bytes, int(workspace[0]))


def measure(
    workload: Workload,
    builds: Sequence[str],
    numerics: str = "exact",
    more_flags: Sequence[str] = (),
) -> Measurement:
    """Compiles with Lanewise. No figure comes from code that computed something wrong."""
    # A step that one op is off by may grow in the next.
    allowed_steps = 0 if numerics == "exact" else 2 if workload.name.startswith("graph") else 1
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(workload, Path(folder))
        result = Measurement(workload.name, sum(array.size for array in trial.inputs))
        code = Path(folder) / "bench.o"
        for cpu in builds:
            flags = ["--cpu", cpu, "--numerics", numerics, *more_flags]
            start = time.perf_counter()
            call(LANEWISE, "compile", workload.model, "-o", code, *flags)
            result.compile_seconds = max(result.compile_seconds, time.perf_counter() - start)
            result.add_sizes(code)
            cycles, steps = trial.run([code, "-static"], BUILDS[cpu], result.workspace_bytes)
            if steps > allowed_steps:
                raise Fault(f"{workload.model} gives a wrong result with {' '.join(flags)}")
            result.cycles |= cycles
    return result
